// SPDX-License-Identifier: MIT
// The guarded worker. worker.c has its life and settings, and worker_turn.c one turn
// at the lock: the wait, the work, and the guard thread that prolongs meanwhile.
#ifndef SC_SERVICES_WORKER_H
#define SC_SERVICES_WORKER_H

#include "primitives/lock/lock.h"

#include <sys/queue.h>

// One grant of the lock, while the work has it.
struct sc_turn {
	uint64_t token; // 0 between turns
	int verdict;    // why the work must stop, or 0; the first reason stays
	bool lost;
	bool guarded; // the guard thread exists
	pthread_t guard;
	int64_t granted_at;
	int64_t prolonged_at;
	int64_t safe_until; // the margin begins
};

struct shmcoord_worker {
	struct shmcoord_lock *lock;
	int (*work)(struct shmcoord_worker *worker, uint64_t token, void *context);
	void *context;

	// Under sc_fork_lock(). Unless the tag is its attachment's, all below but the options
	// is a parent's, and even the mutex may not be touched.
	_Atomic uint64_t tag;
	LIST_ENTRY(shmcoord_worker) siblings;

	pthread_mutex_t mutex; // guards the rest, and is never held while the user's code runs
	pthread_cond_t changed;
	struct shmcoord_worker_options options; // with the defaults filled in
	struct shmcoord_worker_stats stats;
	struct sc_turn turn;
	pthread_t driver; // runs the work, while stats.running
	uint64_t starts;
	bool joinable; // the driver is a thread of our own
	bool stopping;
	int fate; // why that thread ended by itself
};

// Whether its threads, if it has any, are in this process.
static inline bool sc_worker_here(const struct shmcoord_worker *worker)
{
	return atomic_load(&worker->tag) == sc_peek(worker->lock->handle.attachment_tag);
}

// Times here are on this process's monotonic clock.
static inline int64_t sc_worker_now(void)
{
	return sc_clock_read(CLOCK_MONOTONIC);
}

// Not a result: the work forked, and this is the child, which does not have the mutex.
#define SC_WORKER_FORKED (SHMCOORD_WORK_FAILED + 1)

// These three need the mutex.

// Sleeps until something changes, or `deadline`.
void sc_worker_wait(struct shmcoord_worker *worker, int64_t deadline);

// Takes one turn, and returns as shmcoord_worker_run() does, or SC_WORKER_FORKED.
int sc_worker_take_turn(struct shmcoord_worker *worker, int64_t wait, int *status);

// Makes every thread of the worker look again at `options` and `stopping`.
void sc_worker_alert(struct shmcoord_worker *worker);

#define sc_fail_stopped() sc_fail_static(ECANCELED, "the worker was asked to stop")
#define sc_fail_no_work() sc_fail_static(EPERM, "the worker's work is not running in this process")

#endif
