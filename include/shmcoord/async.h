/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: asynchronous calls. Each takes the arguments of its
 * blocking form, returns a request's number at once, and completes through a
 * queue that an event loop can poll.
 */

struct shmcoord_async;

#define SHMCOORD_REQUESTS_MAX 1048576 /* of one queue, not yet collected */

struct shmcoord_completion {
	int64_t request; /* as the call returned it */
	void *context;   /* as the call was given it */
	int64_t result;  /* what the blocking form would have returned */
};

/**
 * Open a completion queue for requests on a segment's objects.
 *
 * Every request ends exactly once: it is collected by shmcoord_async_next() or
 * shmcoord_async_await(), or it is cancelled. Its output arguments are written
 * only by the call that collects it. The object's handle may be closed meanwhile.
 *
 * The first request that has to wait starts a thread, with all signals blocked,
 * which serves all the queues of that segment handle.
 *
 * In a forked child the queue is empty, and has a new descriptor: ask for it
 * again. The parent's requests go on in the parent. shmcoord_close() cancels
 * what has not been collected, and leaves a completion with -ECANCELED for each.
 *
 * Returns 0, an error of eventfd(2), or:
 * -ENOTSUP: the segment was opened with SHMCOORD_NO_THREAD.
 * -EROFS: the segment was opened with SHMCOORD_READ_ONLY.
 * -EIDRM: the segment was destroyed.
 */
int shmcoord_async_open(struct shmcoord *segment, struct shmcoord_async **out);

/**
 * Close a completion queue, cancelling every request that has not been collected.
 *
 * It closes the descriptor too. No other thread may be inside a call on the
 * queue. NULL is ignored.
 */
void shmcoord_async_close(struct shmcoord_async *async);

/**
 * Get a completion queue's descriptor, for poll(2), epoll(7), libuv or libevent.
 *
 * It is readable while there is a completion to collect, and rarely when there
 * is none. If it is polled edge-triggered, collect until -ETIMEDOUT. It is
 * close-on-exec and belongs to the queue: do not read, write or close it.
 *
 * Returns the descriptor or, in a forked child, an error of eventfd(2).
 */
int shmcoord_async_fd(struct shmcoord_async *async);

/**
 * Collect the oldest completion.
 *
 * An event loop passes 0 as `wait`. If the request failed, shmcoord_last_error()
 * then explains its result.
 *
 * Returns 0, or:
 * -ETIMEDOUT: there was none when `wait` ran out.
 * -EINTR: a signal was handled, and the segment is interruptible.
 */
int shmcoord_async_next(struct shmcoord_async *async, int64_t wait,
			struct shmcoord_completion *out);

/**
 * Collect one request's completion.
 *
 * While this call waits, shmcoord_async_next() leaves that completion to it. If
 * `wait` runs out, the request goes on.
 *
 * Returns 0, an error of shmcoord_async_next(), or:
 * -ESTALE: the request has been collected or cancelled, or is not this queue's.
 */
int shmcoord_async_await(struct shmcoord_async *async, int64_t request, int64_t wait,
			 struct shmcoord_completion *out);

/**
 * Cancel a request.
 *
 * If it has been granted but not collected, the grant is given back. Either way
 * it has no completion.
 *
 * Returns 0, or:
 * -ESTALE: it has been cancelled, is not this queue's, or has been collected, in
 * which case the collector has the grant.
 */
int shmcoord_async_cancel(struct shmcoord_async *async, int64_t request);

/**
 * Acquire permits asynchronously, as shmcoord_sem_acquire_many() does.
 *
 * The request takes its place among the blocking callers before this call
 * returns. `lease` runs from the grant, however late that is collected.
 *
 * Returns the request's number, which is positive, or:
 * -EINVAL: an argument is bad, or `async` belongs to another segment handle.
 * -EIDRM: the object was deleted.
 * -ENOSPC: there is no room to record another waiter, or the queue has
 * SHMCOORD_REQUESTS_MAX.
 * -EAGAIN: the thread cannot be started.
 */
int64_t shmcoord_sem_acquire_async(struct shmcoord_sem *sem, uint32_t count, int64_t wait,
				   int64_t lease, unsigned flags, struct shmcoord_id out[],
				   struct shmcoord_async *async, void *context);

/**
 * Acquire a mutex asynchronously, as shmcoord_mutex_acquire() does.
 *
 * If a grant with SHMCOORD_OWNER_DIED is given back, the next holder hears it.
 *
 * Returns the request's number, or an error of shmcoord_sem_acquire_async().
 */
int64_t shmcoord_mutex_acquire_async(struct shmcoord_mutex *mutex, int64_t wait,
				     struct shmcoord_async *async, void *context);

/**
 * Acquire a TTL lock asynchronously, as shmcoord_lock_acquire() does.
 *
 * `locker` is copied. A cancel does not give back a lock that the same locker
 * held before, or has prolonged or acquired again since.
 *
 * Returns the request's number, or an error of shmcoord_sem_acquire_async().
 */
int64_t shmcoord_lock_acquire_async(struct shmcoord_lock *lock, const char *locker, int64_t wait,
				    int64_t ttl, uint64_t *token, struct shmcoord_async *async,
				    void *context);

/**
 * Acquire a TTL lock asynchronously, as shmcoord_lock_acquire_tied() does.
 *
 * Returns as shmcoord_lock_acquire_async() does.
 */
int64_t shmcoord_lock_acquire_tied_async(struct shmcoord_lock *lock, const char *locker,
					 int64_t wait, int64_t ttl, uint64_t *token,
					 struct shmcoord_async *async, void *context);

/**
 * Read records asynchronously, as shmcoord_reader_read() does.
 *
 * Until the request ends, the reader may only be closed, after which the request
 * yields no records. A child that is forked meanwhile must open its own. A cancel
 * puts the reader back to where the read began. The predicate and the projection
 * run in this call and on the library's thread, where they hold up other requests:
 * they must be quick, and use no queue. Their context must last until the request
 * ends, even if the reader is closed first.
 *
 * Returns the request's number, an error of shmcoord_sem_acquire_async(), or:
 * -EBUSY: the reader has a request already.
 */
int64_t shmcoord_reader_read_async(struct shmcoord_reader *reader, uint32_t min, uint32_t max,
				   int64_t wait, struct shmcoord_record out[],
				   struct shmcoord_async *async, void *context);

/**
 * Wait asynchronously until a task that the handle has a handler for is due.
 *
 * It takes no task. On a result of 0, call shmcoord_wheel_tick() with no wait,
 * which runs the handlers in that thread, and ask again. The tick may find that
 * another process was first. If `wait` runs out, the result is -ETIMEDOUT.
 *
 * Returns the request's number, or an error of shmcoord_sem_acquire_async().
 */
int64_t shmcoord_wheel_await_async(struct shmcoord_wheel *wheel, int64_t wait,
				   struct shmcoord_async *async, void *context);
