/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: listeners, which call a function when something happens
 * to an object or a hold.
 */

struct shmcoord_listener;

/* A set of event types is these, or'ed together. */
#define SHMCOORD_EVENT_BIT(type) (UINT64_C(1) << (type))
#define SHMCOORD_EVERY_EVENT UINT64_MAX

/**
 * Add a listener for one object's events, or with a NULL `name` for all.
 *
 * `callback` is called with each later event whose type is in `types`, in order.
 * `event` is valid until it returns. A listener follows its object through a
 * rename, and its last event is SHMCOORD_EVENT_DELETED or SHMCOORD_EVENT_EXPIRED.
 * That one is never missed: if it was not recorded, or the segment was destroyed,
 * the listener hears SHMCOORD_EVENT_DELETED within a second. If other events may
 * have been overwritten or dropped, it hears SHMCOORD_EVENT_MISSED.
 *
 * A segment handle's callbacks run one at a time, on a thread of their own with
 * all signals blocked. They may make any call, shmcoord_close() included. A slow
 * one delays the others, but no grant and no recovery. In a forked child, and
 * once the segment is closed, a listener is silent and may only be removed.
 *
 * Returns 0, or:
 * -ENOENT: no object has that name.
 * -EINVAL: `types` is empty.
 * -ENOTSUP: the segment was opened with SHMCOORD_NO_THREAD.
 * -EROFS: the segment was opened with SHMCOORD_READ_ONLY.
 * -EAGAIN: the thread cannot be started.
 */
int shmcoord_listen(struct shmcoord *segment, const char *name, uint64_t types,
		    void (*callback)(const struct shmcoord_event *event, void *context),
		    void *context, struct shmcoord_listener **out);

/**
 * Add a listener that hears when a permit is wanted back, and when it ends.
 *
 * `callback` is called as by shmcoord_listen(), at most twice: with
 * SHMCOORD_EVENT_WANTED if the permit is or has been asked back, and with one of
 * these when it has ended:
 * - SHMCOORD_EVENT_LEASE_ENDED, SHMCOORD_EVENT_REVOKED or SHMCOORD_EVENT_HOLDER_DIED;
 * - SHMCOORD_EVENT_DELETED or SHMCOORD_EVENT_EXPIRED, of the semaphore;
 * - SHMCOORD_EVENT_ENDED, if it was released or no event says why. To hear nothing
 *   of your own release, remove the listener first.
 *
 * Neither call is missed. Besides reading events, the listener looks at the permit
 * itself, when its lease is due and at least once a second. `sem` may be closed.
 *
 * Returns 0, an error of shmcoord_listen(), or:
 * -ESTALE: the permit has ended already.
 * -EIDRM: the semaphore was deleted.
 */
int shmcoord_sem_listen(struct shmcoord_sem *sem, const struct shmcoord_id *id,
			void (*callback)(const struct shmcoord_event *event, void *context),
			void *context, struct shmcoord_listener **out);

/**
 * Add a listener that hears when one grant of a TTL lock ends.
 *
 * This is shmcoord_sem_listen() for the grant with that fencing token. A TTL that
 * passes ends it, even if the lock is revived later.
 *
 * Returns 0, or an error of shmcoord_sem_listen().
 */
int shmcoord_lock_listen(struct shmcoord_lock *lock, uint64_t token,
			 void (*callback)(const struct shmcoord_event *event, void *context),
			 void *context, struct shmcoord_listener **out);

/**
 * Remove a listener, and free it.
 *
 * Remove each exactly once, even after its last event. If its callback is running
 * in another thread, this waits for that to return, so hold no lock that it needs.
 * A callback may remove any listener, its own included. NULL is ignored.
 */
void shmcoord_listener_remove(struct shmcoord_listener *listener);
