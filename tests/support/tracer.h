/* SPDX-License-Identifier: MIT */
/*
 * Moves the first thread of a forked child through one function with ptrace.
 * The child is a copy of this process, so code has the same address in both.
 */
#ifndef TESTS_TRACER_H
#define TESTS_TRACER_H

#include "child.h"

struct tracer {
	struct child *child;
	uintptr_t pc;            /* where it stands */
	uintptr_t end;           /* the function's return address */
	bool made_call;          /* the last move included a system call */
	void (*on_sleep)(void);  /* called once, when it first sleeps on a shared futex */
	unsigned sleeps_to_skip; /* before that */
};

/* Skips the test, with the reason, where tracing cannot work. */
void need_tracing(void);

/* The child calls this, then `function`. */
void tracer_offer(void);
/* Takes a child that has made the offer to the first instruction of `function`. */
void tracer_begin(struct tracer *tracer, struct child *child, void (*function)(void));

/*
 * Moves by one instruction of this program or the library, or by one whole call
 * of anything else. Returns false if the function has returned.
 */
bool tracer_step(struct tracer *tracer);
/* Runs at full speed to the nth arrival at `pc`. Returns false if the function returned first. */
bool tracer_run_to(struct tracer *tracer, uintptr_t pc, size_t arrivals);

/* Lets go of the child and leaves all its threads stopped, as by SIGSTOP, where it stands. */
void tracer_leave_stopped(struct tracer *tracer);

#endif
