/* SPDX-License-Identifier: MIT */
/* Part of <shmcoord.h>: robust mutexes. */

struct shmcoord_mutex;

/* The mutex is yours, but a holder died with it: check the data that it guards. */
#define SHMCOORD_OWNER_DIED 1

/**
 * Open a mutex, creating it if it is missing.
 *
 * Returns 0, or an error of shmcoord_sem_open().
 */
int shmcoord_mutex_open(struct shmcoord *segment, const char *name, unsigned flags,
			struct shmcoord_mutex **out);

/**
 * Close a mutex's handle.
 *
 * It releases nothing. NULL is ignored.
 */
void shmcoord_mutex_close(struct shmcoord_mutex *mutex);

/**
 * Acquire a mutex.
 *
 * It is not re-entrant: any thread of the holder waits like anyone else. It
 * passes on from a dead holder only once no thread of that process can write
 * anything. SHMCOORD_OWNER_DIED repeats until a holder releases normally.
 *
 * Returns 0, SHMCOORD_OWNER_DIED, or:
 * -ETIMEDOUT: `wait` ran out.
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -EIDRM: the mutex was deleted.
 * -ENOSPC: there is no room to record another waiter.
 */
int shmcoord_mutex_acquire(struct shmcoord_mutex *mutex, int64_t wait) SHMCOORD_DIRECT;

/**
 * Release a mutex.
 *
 * Any one thread of the holder may; two must not try at once.
 *
 * Returns 0, or:
 * -EPERM: this segment handle does not hold it.
 * -EIDRM: the mutex was deleted.
 */
int shmcoord_mutex_release(struct shmcoord_mutex *mutex) SHMCOORD_DIRECT;

/**
 * Tell whether this segment handle holds a mutex.
 */
bool shmcoord_mutex_held_here(struct shmcoord_mutex *mutex);
