/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: TTL locks with fencing tokens. A lock is owned by a
 * locker id, not by a process: any process that gives the id may prolong or
 * release it.
 */

struct shmcoord_lock;

#define SHMCOORD_LOCKER_MAX 255 /* bytes in a locker id */
#define SHMCOORD_LOCKER_SIZE (SHMCOORD_LOCKER_MAX + 1)

/* As a lock's `wait`: the one that shmcoord_lock_set_default_wait() gave the handle. */
#define SHMCOORD_DEFAULT_WAIT INT64_MIN

/**
 * Open a TTL lock, creating it if it is missing.
 *
 * Returns 0, or an error of shmcoord_sem_open().
 */
int shmcoord_lock_open(struct shmcoord *segment, const char *name, unsigned flags,
		       struct shmcoord_lock **out);

/**
 * Close a TTL lock's handle.
 *
 * It releases nothing. NULL is ignored.
 */
void shmcoord_lock_close(struct shmcoord_lock *lock);

/**
 * Acquire a TTL lock.
 *
 * `locker` is 1 to SHMCOORD_LOCKER_MAX bytes, compared exactly. NULL is an id
 * unique to this handle in this process. The lock is held until it is released
 * or `ttl`, counted from the grant, has passed; it outlives the process.
 * SHMCOORD_FOREVER means no TTL. Sleepers are served in arrival order.
 *
 * `token`, unless NULL, receives the fencing token. The owner of a live lock
 * gets a new TTL, longer or shorter, and the same token; one release still
 * frees it. Every other grant has a larger token than any before it under that
 * name, and no less than the wall clock in microseconds. Tokens are below 2^63,
 * but too large for a double.
 *
 * Returns 0, or:
 * -ETIMEDOUT: `wait` ran out.
 * -EINVAL: `locker` is empty or too long, or `ttl` is 0 or less.
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -EIDRM: the lock was deleted.
 * -ENOSPC: there is no room to record another waiter, or the locker id.
 */
int shmcoord_lock_acquire(struct shmcoord_lock *lock, const char *locker, int64_t wait, int64_t ttl,
			  uint64_t *token);

/**
 * Acquire a TTL lock, and tie it to the life of this process.
 *
 * This is shmcoord_lock_acquire(), but the lock is also freed at once when the
 * process dies or closes the segment. Prolonging keeps the tie. When an owner
 * acquires again, the later call decides whether, and to whom, it is tied.
 *
 * Returns 0, or an error of shmcoord_lock_acquire().
 */
int shmcoord_lock_acquire_tied(struct shmcoord_lock *lock, const char *locker, int64_t wait,
			       int64_t ttl, uint64_t *token);

/**
 * Give a TTL lock a new TTL, counted from now.
 *
 * The token stays the same. A lock whose TTL has passed is revived if nobody
 * else has held it since. It never waits.
 *
 * Returns 0, or:
 * -ESTALE: `locker` has lost the lock, has released it, or never held it.
 * -EINVAL: `locker` is empty or too long, or `ttl` is 0 or less.
 * -EIDRM: the lock was deleted.
 */
int shmcoord_lock_prolong(struct shmcoord_lock *lock, const char *locker, int64_t ttl);

/**
 * Release a TTL lock.
 *
 * Returns 0, or:
 * -ESTALE: `locker` does not hold it, or its TTL has passed. Nothing changes.
 * -EINVAL: `locker` is empty or too long.
 * -EIDRM: the lock was deleted.
 */
int shmcoord_lock_release(struct shmcoord_lock *lock, const char *locker);

/**
 * Find who holds a TTL lock.
 *
 * It stores the owner's id, its token, and the time left or SHMCOORD_FOREVER,
 * all of one moment; or "", 0 and 0. Each of the three may be NULL. It works on
 * a read-only handle.
 *
 * Returns 1 if the lock is held, 0 if it is free, or:
 * -EIDRM: the lock was deleted.
 */
int shmcoord_lock_owner(struct shmcoord_lock *lock, char locker[SHMCOORD_LOCKER_SIZE],
			uint64_t *token, int64_t *left);

/**
 * Set what SHMCOORD_DEFAULT_WAIT means for a handle.
 *
 * It starts as 0, which tries once. Any thread may change it at any time; calls
 * that are already waiting keep the wait with which they began.
 *
 * Returns 0, or -EINVAL if `lock` is NULL.
 */
int shmcoord_lock_set_default_wait(struct shmcoord_lock *lock, int64_t wait);
