/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: guarded workers. A worker runs a function only while it
 * holds a TTL lock, which it prolongs in the background and which its process's
 * death frees at once. The work is never killed: it asks
 * shmcoord_worker_check() whether to go on.
 */

struct shmcoord_worker;

/* Flags of struct shmcoord_worker_options. */
#define SHMCOORD_WORKER_RETRY 0x1U  /* shmcoord_worker_run() repeats until the work is done */
#define SHMCOORD_WORKER_PAUSED 0x2U /* do not acquire; running work is asked to finish */

/* The work returned something other than 0. */
#define SHMCOORD_WORK_FAILED 1
/* The lock is safe, but the worker is paused: finish when it suits the work. */
#define SHMCOORD_PLEASE_FINISH 1

/* A zero field means its default. The interval and the margin must add up to less than the TTL. */
struct shmcoord_worker_options {
	size_t size; /* sizeof(struct shmcoord_worker_options) */
	uint64_t flags;
	int64_t ttl;              /* 1 s; at least 1 ms */
	int64_t prolong_interval; /* a tenth of the TTL */
	int64_t stop_margin;      /* a twentieth of the TTL: the time the work needs to stop */
	int64_t restart_delay;    /* 100 ms */
	/*
	 * For work that blocks: called once, on another thread, when a run must
	 * stop. The lock is not prolonged until it returns.
	 */
	void (*interrupt)(void *context);
};

struct shmcoord_worker_stats {
	size_t size;        /* set it to sizeof(struct shmcoord_worker_stats) */
	uint64_t token;     /* 0 unless the work is running, and the lock is not known lost */
	int64_t held_for;   /* since that grant */
	uint64_t grants;    /* times it won the lock */
	uint64_t prolongs;  /* that succeeded */
	uint64_t successes; /* runs that returned 0, and were not asked to stop */
	uint64_t failures;  /* runs that returned anything else, and were not asked to stop */
	uint64_t late;      /* prolongs that came with less than the margin left */
	uint64_t trips;     /* runs stopped for that, because another was waiting */
	uint64_t losses;    /* runs whose lock was taken over, released or deleted */
	uint64_t errors;    /* other failures to acquire the lock or to guard it */
	bool running;       /* it is started, or inside shmcoord_worker_run() */
};

/**
 * Make a worker for the TTL lock `name`, creating that if it is missing.
 *
 * Nothing runs yet. `work` gets the grant's fencing token, and returns 0 for
 * success. `options` may be NULL. Each worker has a locker id of its own.
 *
 * In a forked child the worker is idle and holds nothing, and may be started
 * anew. shmcoord_close() stops a segment's workers first, so the work must not
 * call that.
 *
 * Returns 0, an error of shmcoord_lock_open(), or:
 * -EINVAL: a bad option, such as a stop margin that does not fit the TTL.
 * -EROFS: the segment is read-only.
 * -ENOTSUP: the segment was opened with SHMCOORD_NO_THREAD.
 */
int shmcoord_worker_open(struct shmcoord *segment, const char *name, unsigned flags,
			 const struct shmcoord_worker_options *options,
			 int (*work)(struct shmcoord_worker *worker, uint64_t token, void *context),
			 void *context, struct shmcoord_worker **out);

/**
 * Stop a worker, and free it.
 *
 * Its own work must not call this. NULL is ignored.
 */
void shmcoord_worker_close(struct shmcoord_worker *worker);

/**
 * Run the work once, on this thread.
 *
 * It waits up to `wait` for the lock, runs the work, and releases. `status`,
 * unless NULL, receives what the work returned, if it ran. With
 * SHMCOORD_WORKER_RETRY, work that failed or lost the lock runs again after the
 * restart delay, and `wait` applies to each turn.
 *
 * Returns 0 if the work is done, SHMCOORD_WORK_FAILED, or:
 * -ETIMEDOUT: the lock was busy, and the work did not run.
 * -ESTALE: the lock was lost, or nearly, whatever the work returned.
 * -ECANCELED: shmcoord_worker_stop() was called.
 * -EBUSY: this worker is already running.
 * -EINTR: a signal was handled while it waited, and the segment is interruptible.
 * -EIDRM: the lock was deleted.
 * -EPERM: the work forked, and this is the child.
 * -EAGAIN: a thread could not be started.
 */
int shmcoord_worker_run(struct shmcoord_worker *worker, int64_t wait, int *status);

/**
 * Run the work again and again, in the background.
 *
 * A new thread, with all signals blocked, waits for the lock, runs the work,
 * releases, sleeps for the restart delay and competes again. Only
 * shmcoord_worker_stop() and the deletion of the lock end that.
 *
 * Returns 0, or:
 * -EBUSY: this worker is already running.
 * -EAGAIN: a thread could not be started.
 */
int shmcoord_worker_start(struct shmcoord_worker *worker);

/**
 * Ask the work to stop, wait until it has, and release the lock.
 *
 * The lock is prolonged meanwhile. Called from the work itself, it only asks.
 * An idle worker is left as it is, and a stopped one may be started again.
 *
 * Returns 0, or:
 * -EIDRM: it had stopped by itself, as the lock was deleted.
 */
int shmcoord_worker_stop(struct shmcoord_worker *worker);

/**
 * Ask whether the work may go on.
 *
 * 0 means that the lock is held for at least the stop margin more. It looks at
 * the lock itself, so it is right even in a process that has just been resumed.
 * If the margin has been reached and nobody else has had the lock or waits for
 * it, it prolongs instead. Once it has said to stop, it says so until the work
 * returns. Any thread may call it.
 *
 * Returns 0, SHMCOORD_PLEASE_FINISH, or:
 * -ESTALE: stop: the lock is lost, or the margin was reached.
 * -ECANCELED: stop: shmcoord_worker_stop() was called.
 * -EIDRM: stop: the lock was deleted.
 * -EPERM: the work is not running in this process.
 */
int shmcoord_worker_check(struct shmcoord_worker *worker);

/**
 * Sleep, unless the work should stop.
 *
 * It returns after `duration`, or as soon as the work must stop or is first
 * asked to finish.
 *
 * Returns what shmcoord_worker_check() then does.
 */
int shmcoord_worker_sleep(struct shmcoord_worker *worker, int64_t duration);

/**
 * Replace a worker's options.
 *
 * They apply at once, to a lock that is held too.
 *
 * Returns 0, or:
 * -EINVAL: a bad option. Nothing changes.
 */
int shmcoord_worker_configure(struct shmcoord_worker *worker,
			      const struct shmcoord_worker_options *options);

/**
 * Get a worker's state, and its totals in this process.
 *
 * Returns 0, or:
 * -EINVAL: `out->size` is not set.
 */
int shmcoord_worker_get_stats(struct shmcoord_worker *worker, struct shmcoord_worker_stats *out);
