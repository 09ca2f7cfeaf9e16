/* SPDX-License-Identifier: MIT */
/* Timing one thread. The work is written inside the loop, so nothing comes between two calls. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "trial/trial.h"

int64_t bench_now(void);
void bench_sleep_until(int64_t time);
void bench_sleep(int64_t nanoseconds);

/* Sets the figure, as a time or a rate by the row's unit. */
void bench_report(struct bench_trial *trial, uint64_t operations, int64_t elapsed);

enum bench_phase {
	BENCH_WARMING,
	BENCH_COUNTING,
	BENCH_CLOCKING, /* each operation, for the percentiles */
	BENCH_DONE
};

/* How long a phase lasts. */
int64_t bench_phase_length(const struct bench_trial *trial, enum bench_phase phase);

struct bench_timer {
	struct bench_trial *trial;
	enum bench_phase phase;
	uint64_t batch, operations;
	int64_t batch_began, elapsed;
};

/* Ends a batch, and returns the size of the next, or 0. */
uint64_t bench_next_batch(struct bench_timer *timer);

/* Repeats the statement that follows, and sets the trial's figure and latencies. */
#define BENCH_TIMED(the_trial)                                                                     \
	for (struct bench_timer timer_ = {.trial = (the_trial)}; timer_.phase != BENCH_DONE;)      \
		for (uint64_t left_ = bench_next_batch(&timer_); left_; left_--)

/* For work of which only a part is timed: while (bench_wants_sample()) ... bench_sample(). */
bool bench_wants_sample(struct bench_trial *trial);
/* A negative time is a wrong result: something happened early. */
void bench_sample(struct bench_trial *trial, int64_t nanoseconds);

#endif
