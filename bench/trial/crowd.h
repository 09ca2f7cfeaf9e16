/* SPDX-License-Identifier: MIT */
/* Timing several processes and threads that contend. */
#ifndef BENCH_CROWD_H
#define BENCH_CROWD_H

#include "trial/timing.h"

#include <stdatomic.h>

/* Processors fetch cache lines in pairs. */
#define BENCH_APART 128

/* The data that a hold guards. */
struct bench_guarded {
	_Atomic uint64_t count;
};

struct bench_worker {
	struct bench_trial *trial;
	void *context;
	uint32_t index; /* from 0, over all threads of all processes */

	/* The rest belongs to the loop. */
	const _Atomic int *phase;
	int last_phase, unclocked_phase;
	uint64_t operations, counted, holds;
	uint64_t permits, hold_turns, work_turns;
	struct bench_guarded *guarded;
	struct bench_crowd *crowd;
	int64_t began;
	struct bench_histogram *latency;
};

/*
 * Runs `work` in BENCH_PROCESSES processes of BENCH_THREADS threads, and sets the trial's figure
 * and latencies. `work` sets itself up, then does one operation for each bench_running().
 */
void bench_crowd(struct bench_trial *trial, void (*work)(struct bench_worker *worker),
		 void *context);

/* Measures the speed of bench_spin(), once, so that all sides do the same work. */
void bench_calibrate(void);

bool bench_running_slowly(struct bench_worker *worker);

/* The first call waits for all the other workers. */
static inline bool bench_running(struct bench_worker *worker)
{
	/* Relaxed: the phase publishes nothing, and may be seen an operation late. */
	int phase = atomic_load_explicit(worker->phase, memory_order_relaxed);

	if (__builtin_expect(phase != worker->unclocked_phase, 0))
		return bench_running_slowly(worker);
	worker->operations++;
	return true;
}

/* Out of line, because a copy for each side would run at the speed of its own alignment. */
void bench_spin(uint64_t turns);

/* What is done with a permit or a mutex. It fails the run if too many are inside at once. */
static inline void bench_hold(struct bench_worker *worker)
{
	_Atomic uint64_t *count = &worker->guarded->count;
	uint64_t seen;

	/* Relaxed throughout: the ordering is the job of the lock under test. */
	if (worker->permits > 1) {
		BENCH_CHECK(atomic_fetch_add_explicit(count, 1, memory_order_relaxed) <
			    worker->permits);
		bench_spin(worker->hold_turns);
		atomic_fetch_sub_explicit(count, 1, memory_order_relaxed);
		return;
	}
	/* Two holders at once would lose an increment, which bench_crowd() finds at the end. */
	seen = atomic_load_explicit(count, memory_order_relaxed);
	if (worker->hold_turns)
		bench_spin(worker->hold_turns);
	atomic_store_explicit(count, seen + 1, memory_order_relaxed);
	worker->holds++;
}

/* What is done between two holds. */
static inline void bench_work(const struct bench_worker *worker)
{
	if (worker->work_turns)
		bench_spin(worker->work_turns);
}

#endif
