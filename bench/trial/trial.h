/* SPDX-License-Identifier: MIT */
/*
 * What a row's code works with. A trial is one measurement of one side. It runs in a new process,
 * in an empty directory. When it returns or fails, all that it forked is killed and the directory
 * is emptied, so it frees and closes nothing.
 */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "trial/histogram.h"
#include "trial/row.h"

#include <semaphore.h>
#include <shmcoord.h>
#include <sys/types.h>

/* The segment of bench_segment(), as the tool's -s takes it. */
#define BENCH_SEGMENT "./segment"

/* It is in shared memory, so any process of the trial may fill in the results. */
struct bench_trial {
	int64_t param[BENCH_PARAMS];
	int64_t size;     /* the side's */
	int64_t duration; /* for which to measure */
	enum bench_unit unit;

	double figure; /* if it stays NAN, the row's percentile of `latency` is taken */
	struct bench_histogram latency;

	int64_t sampling_since;
	bool failed;
	char failure[512];
};

/* Checks. A failure, in any process or thread of the trial, ends it and fails the run. */

_Noreturn void bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void bench_fail_errno(const char *what);

#define BENCH_CHECK(condition)                                                                     \
	(__builtin_expect(!!(condition), 1) ? (void)0                                              \
					    : bench_fail("wrong result: not %s", #condition))
/* For a call of the library that must return 0. */
#define BENCH_OK(call)                                                                             \
	(__builtin_expect((call) == 0, 1) ? (void)0                                                \
					  : bench_fail("%s: %s", #call, shmcoord_last_error()))
/* For a call that sets errno and returns a negative number. */
#define BENCH_SYS(call) (__builtin_expect((call) >= 0, 1) ? (void)0 : bench_fail_errno(#call))

/* Makes the caller the process that a failure ends. */
void bench_trial_enter(struct bench_trial *trial);

/* Setting up. */

/* A new handle on the trial's segment, with default options. */
struct shmcoord *bench_segment(void);
struct shmcoord_sem *bench_sem(struct shmcoord *segment, const char *name, int64_t permits);
struct shmcoord_mutex *bench_mutex(struct shmcoord *segment, const char *name);
/* Zeroed pages that children share. */
void *bench_shared(size_t size);
/* A semaphore that children share. */
sem_t *bench_posix_sem(int64_t value);
void bench_posix_sem_wait(sem_t *sem);
/* The next of a fixed pseudo-random sequence, below `limit`. */
uint32_t bench_random(uint32_t limit);

#endif
