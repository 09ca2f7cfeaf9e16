/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: timing wheels of delayed tasks. A task names its handler
 * and carries a payload. It runs once, never early, in one process that has the
 * handler, and stays pending until there is one. It outlives whoever added it,
 * and runs again if its runner dies.
 */

struct shmcoord_wheel;

#define SHMCOORD_PAYLOAD_MAX 16384  /* bytes in a task's payload */
#define SHMCOORD_HANDLERS_MAX 65536 /* different handlers among a wheel's pending tasks */

/* A zero field means its default. They matter only to a creator. */
struct shmcoord_wheel_options {
	size_t size;           /* sizeof(struct shmcoord_wheel_options) */
	int64_t step;          /* a task falls due at most this late: 1 ms; at least 1 us */
	uint32_t slots;        /* in each level, rounded up to a power of two: 256; 64 to 4096 */
	uint32_t max_errors;   /* kept in the error queue: 1024; at most 1048576 */
	uint32_t max_attempts; /* at one task: 5; at most 65535 */
	uint32_t max_pending;  /* tasks: as many as fit the segment */
};

/* The library allocates this structure, and a later release may add fields at its end. */
struct shmcoord_task {
	struct shmcoord_id id;
	const char *handler;
	const void *data; /* aligned for any type, and followed by a NUL */
	size_t size;
	uint32_t attempt; /* those begun so far: from 1 in a handler */
	bool running;
	int64_t delay;  /* until it is due; negative once it is late */
	int64_t period; /* 0 unless it repeats */
};

/* The library allocates this structure, and a later release may add fields at its end. */
struct shmcoord_task_error {
	int64_t seq;  /* counts the wheel's errors from 0 */
	int64_t time; /* the wall clock, in nanoseconds */
	/*
	 * What the handler returned; -EOWNERDEAD if the process died in the last
	 * attempt; or -EIO if a power cut took the task's payload or handler.
	 */
	int32_t result;
	const struct shmcoord_task *task;
};

struct shmcoord_wheel_info {
	size_t size; /* sizeof(struct shmcoord_wheel_info) */
	char name[SHMCOORD_NAME_MAX + 1];
	int64_t started_at; /* the wall clock at its creation, in nanoseconds */
	int64_t step;
	uint32_t slots;
	uint32_t max_errors;
	uint32_t max_attempts;
	uint32_t max_pending; /* 0 if only the segment limits them */
	uint64_t pending;     /* tasks that have not ended, running ones included */
	uint64_t running;
	uint64_t completed;      /* runs that succeeded */
	uint64_t errors;         /* in the error queue */
	uint64_t errors_dropped; /* older ones that overflowed it */
};

/**
 * Open a wheel, creating it if it is missing.
 *
 * `options` may be NULL. An existing wheel keeps its own. The number of slots
 * limits no delay: it trades memory against how often a distant task is moved.
 *
 * Returns 0, an error of shmcoord_sem_open(), or:
 * -EINVAL: an option is out of range.
 */
int shmcoord_wheel_open(struct shmcoord *segment, const char *name, unsigned flags,
			const struct shmcoord_wheel_options *options, struct shmcoord_wheel **out);

/**
 * Close a wheel's handle.
 *
 * It quits first, as shmcoord_wheel_quit() does, so a handler must not call it.
 * No task is lost. NULL is ignored.
 */
void shmcoord_wheel_close(struct shmcoord_wheel *wheel);

/**
 * Add a task.
 *
 * It falls due after `delay`, or at once if that is 0 or less. `handler` is a
 * name of 1 to SHMCOORD_NAME_MAX bytes. `data` is copied. `out`, unless NULL,
 * receives the task's id. A failure changes nothing.
 *
 * Returns 0, or:
 * -EINVAL: `handler` is empty.
 * -ENAMETOOLONG: `handler` is too long.
 * -EMSGSIZE: `size` is above SHMCOORD_PAYLOAD_MAX.
 * -ENOSPC: the wheel, the segment or its file system is full.
 * -ETIMEDOUT: a stopped process, which the message names, is blocking the wheel.
 * -EIDRM: the wheel was deleted.
 */
int shmcoord_wheel_add(struct shmcoord_wheel *wheel, int64_t delay, const char *handler,
		       const void *data, size_t size, struct shmcoord_id *out) SHMCOORD_DIRECT;

/**
 * Add a task that repeats.
 *
 * It falls due after `delay`, and at every whole `period` after that, so it does
 * not drift. Runs never overlap, and times that pass before a run ends are
 * skipped. It keeps its id, and each run has its own attempts. It ends when it
 * is cancelled, fails, or calls shmcoord_task_end().
 *
 * Returns 0, an error of shmcoord_wheel_add(), or:
 * -EINVAL: `period` is 0 or less.
 */
int shmcoord_wheel_add_periodic(struct shmcoord_wheel *wheel, int64_t delay, int64_t period,
				const char *handler, const void *data, size_t size,
				struct shmcoord_id *out);

/**
 * Cancel a task.
 *
 * Any process that has the id may.
 *
 * Returns 0, or:
 * -EBUSY: it is running.
 * -ESTALE: it has ended, or was never in this wheel.
 * -ETIMEDOUT: a stopped process, which the message names, is blocking the wheel.
 * -EIDRM: the wheel was deleted.
 */
int shmcoord_wheel_cancel(struct shmcoord_wheel *wheel,
			  const struct shmcoord_id *id) SHMCOORD_DIRECT;

/**
 * Make a task fall due after `delay` from now instead.
 *
 * It keeps its id. A periodic task's later runs count from the new time.
 *
 * Returns 0, or an error of shmcoord_wheel_cancel().
 */
int shmcoord_wheel_reschedule(struct shmcoord_wheel *wheel, const struct shmcoord_id *id,
			      int64_t delay);

/**
 * Give this handle a handler.
 *
 * `run` replaces any that has the name; NULL removes it. Neither waits for a run
 * that has begun. `run` is called outside every lock, and may use the wheel.
 * `task` is valid until it returns. A result other than 0 ends the task, and
 * puts it in the error queue. If the process dies in `run`, the task runs again
 * elsewhere; after its last attempt it goes to the error queue.
 *
 * Returns 0, or an error of shmcoord_wheel_add().
 */
int shmcoord_wheel_handle(struct shmcoord_wheel *wheel, const char *handler,
			  int (*run)(const struct shmcoord_task *task, void *context),
			  void *context);

/**
 * Run the due tasks that this handle has handlers for, in the calling thread.
 *
 * If there are none, it waits up to `wait` for one. Tasks begin in the order of
 * their times, to within a step, and else in the order of their adding; a death
 * in the middle of a call on the wheel, or a reboot, may reorder those of one
 * step. Once a handler has returned, the call waits to record its result for as
 * long as a stopped process blocks the wheel.
 *
 * Returns how many ran, which is 0 if `wait` ran out, or:
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -ETIMEDOUT: a stopped process, which the message names, is blocking the wheel.
 * -EIDRM: the wheel was deleted.
 */
int shmcoord_wheel_tick(struct shmcoord_wheel *wheel, int64_t wait);

/**
 * Ask for another attempt, from a task's handler.
 *
 * If the handler then returns 0, the task falls due again `delay` after that. A
 * handler that returns this call's result sends a task with no attempts left to
 * the error queue.
 *
 * Returns 0, or:
 * -ERANGE: this is its last attempt.
 * -EINVAL: `task` was not given to a handler.
 */
int shmcoord_task_retry(const struct shmcoord_task *task, int64_t delay);

/**
 * Make this run a periodic task's last, from its handler.
 *
 * Returns 0, or:
 * -EINVAL: `task` was not given to a handler.
 */
int shmcoord_task_end(const struct shmcoord_task *task);

/**
 * Run tasks in the background.
 *
 * It starts `threads` threads, from 1 to 1024, with all signals blocked. They
 * tick until the handle quits, it or its segment is closed, or the wheel is
 * deleted. A forked child has none, and may start its own.
 *
 * Returns 0, or:
 * -EALREADY: the handle has been started, and has not quit.
 * -EINVAL: `threads` is out of range.
 * -ENOTSUP: the segment was opened with SHMCOORD_NO_THREAD.
 * -EAGAIN: a thread could not be started.
 */
int shmcoord_wheel_start(struct shmcoord_wheel *wheel, uint32_t threads);

/**
 * Stop running tasks in the background.
 *
 * It waits for the handlers that have begun. Other tasks stay pending, and the
 * handle may be started again. If it was not started, nothing happens.
 *
 * Returns 0, the error that had ended a thread early, or:
 * -EDEADLK: a handler in one of those threads called it.
 */
int shmcoord_wheel_quit(struct shmcoord_wheel *wheel);

/**
 * Wait until every task that this handle has a handler for has ended, then quit.
 *
 * Tasks that are added meanwhile or run elsewhere count; periodic ones do not.
 * Unless the handle has been started, the calling thread runs the tasks.
 *
 * Returns 0, an error of shmcoord_wheel_tick(), or:
 * -ETIMEDOUT: `wait` ran out. The handle has not quit.
 * -EDEADLK: one of this handle's handlers called it.
 */
int shmcoord_wheel_drain(struct shmcoord_wheel *wheel, int64_t wait);

/**
 * Visit every task that has not ended, in no order.
 *
 * It works on a read-only handle and waits for nobody. A task that is added or
 * ends meanwhile may be left out. A result other than 0 from `visit` stops it.
 *
 * Returns 0, that result, or -EIDRM if the wheel was deleted.
 */
int shmcoord_wheel_list(struct shmcoord_wheel *wheel,
			int (*visit)(const struct shmcoord_task *task, void *context),
			void *context);

/**
 * Visit the error queue, oldest first.
 *
 * It starts at the error numbered `*position`, or at the oldest that is kept,
 * and moves `*position` past each that it visits. If there are none, it waits up
 * to `wait` for one. Reading removes nothing, and works on a read-only handle.
 * A result other than 0 from `visit` stops it.
 *
 * The queue keeps the newest `max_errors`, or fewer if their payloads and
 * handlers' names average over 128 bytes.
 *
 * Returns how many it visited, or:
 * -ERANGE: `*position` is beyond the next error's number.
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -EIDRM: the wheel was deleted.
 */
int shmcoord_wheel_errors(struct shmcoord_wheel *wheel, int64_t *position, int64_t wait,
			  int (*visit)(const struct shmcoord_task_error *error, void *context),
			  void *context);

/**
 * Get a wheel's name, options and counts.
 *
 * Set `out->size` first. It works on a read-only handle and waits for nobody.
 *
 * Returns 0, or:
 * -EINVAL: `out->size` is not set.
 * -EIDRM: the wheel was deleted.
 */
int shmcoord_wheel_describe(struct shmcoord_wheel *wheel, struct shmcoord_wheel_info *out);
