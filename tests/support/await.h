/* SPDX-License-Identifier: MIT */
/* Waiting for conditions. A deadline here only ends a test that has failed. */
#ifndef TESTS_AWAIT_H
#define TESTS_AWAIT_H

#include <sys/types.h>

#include "require.h"

/* The wait for anything that must happen, however loaded the machine is. */
#define PATIENCE SHMCOORD_SEC(30)

/* A deadline is rounded up, and the time left down, by less than this. */
#define DEADLINE_GRAIN INT64_C(10000)

/* Evaluates `condition` again and again, with growing pauses, until it is true. */
#define await(condition)                                                                           \
	for (int64_t await_start = now(); !(condition);)                                           \
	await_pause(__FILE__, __LINE__, #condition, await_start)

void await_pause(const char *file, int line, const char *text, int64_t start);

int64_t now(void); /* CLOCK_MONOTONIC in nanoseconds */
/* Only for when time itself is the condition, such as the end of a lease. */
void sleep_until(int64_t time);

/* Returns once a lease that was granted before the call has ended. */
void outlast(int64_t lease);

size_t count_waiters(struct shmcoord *segment, const char *name);
size_t count_holders(struct shmcoord *segment, const char *name);
/* The state letter of proc(5): 'R', 'S', 'T', 'Z' and so on, or 0 if it is gone. */
char process_state(pid_t pid);

#endif
