/* SPDX-License-Identifier: MIT */
/* Child processes that are always reaped, and die with the test. */
#ifndef TESTS_CHILD_H
#define TESTS_CHILD_H

#include <sys/types.h>

#include "require.h"

struct child {
	pid_t pid; /* 0 once reaped */
	int channel;
};

/*
 * Forks and runs body(argument), which asserts with require(). When it returns
 * the child exits with 0, closing nothing. The child dies with the calling thread.
 */
struct child *child_start(void (*body)(void *argument), void *argument);
/* The same as PID 1 of a new PID namespace. Skips the test if that is not allowed. */
struct child *child_start_as_init(void (*body)(void *argument), void *argument);
/* Starts a child and joins it. */
void child_run(void (*body)(void *argument), void *argument);

/* Each returns once it has taken effect, and fails if the child ended otherwise. */
void child_join(struct child *child);
void child_kill(struct child *child);
void child_stop(struct child *child);
void child_resume(struct child *child);
/* The next status from waitpid(2). */
int child_wait(struct child *child, int options);

/* Numbers to and from a child, in order. */
void child_tell(struct child *child, int64_t value);
int64_t child_hear(struct child *child);
bool child_has_spoken(struct child *child);

/* The child's side. */
void tell_parent(int64_t value);
int64_t hear_parent(void);
_Noreturn void linger(void); /* until killed */
/* Drops root, with one group. The test first calls need_root(). */
void become_user(uid_t user, gid_t group);
void need_root(void);
/* Gives the child mounts of its own. The test first calls need_mounts(). */
void enter_private_mounts(void);
void need_mounts(void);

#endif
