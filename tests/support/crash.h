/* SPDX-License-Identifier: MIT */
/*
 * The stop-and-kill harness. It steps a victim through one operation to find
 * every point at which the segment changed or a system call was made. For each
 * point it then runs three trials on fresh segments: it kills the victim just
 * after the change, and stops and resumes it just before and just after.
 * shmcoord_check() must pass at every stage.
 */
#ifndef TESTS_CRASH_H
#define TESTS_CRASH_H

#include "fixture.h"

/*
 * The stages of a trial, in order. Only `operate` and `after_death` are needed.
 * They share the test file's static variables, of which the victim has a copy;
 * what it must report goes through shared_memory(), got in `arrange`.
 */
struct scenario {
	void (*arrange)(void); /* test: sets the scene in an empty directory */
	void (*prepare)(void); /* victim: opens its handles */
	void (*cue)(void);     /* test: last changes, now that the victim is ready */
	void (*operate)(void); /* victim: the operation, and require() of its result */
	/*
	 * Test: ends the victim's wait. It is called once in every trial: when the
	 * victim first sleeps on a futex, or else once it is stopped or killed.
	 */
	void (*unblock)(void);
	unsigned sleeps_to_skip;     /* before that, to reach the later stages of a long wait */
	void (*while_stopped)(void); /* test: others must go on */
	void (*finished)(void);      /* test: the victim was resumed, is done and still lives */
	/* Test: all or nothing happened (all, if `completed`), and nothing leaks. */
	void (*after_death)(bool completed);
};

void crash_test(const struct scenario *chosen);

/* An entry of a cmocka table for a `static const struct scenario`. */
#define SCENARIO(name)                                                                             \
	{                                                                                          \
#name, crash_entry, fixture_setup, fixture_teardown, (void *)&(name)               \
	}
void crash_entry(void **state);

#endif
