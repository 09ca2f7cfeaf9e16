/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: semaphores. A permit ends at the first of its release,
 * the end of its lease, and the death of its process.
 */

struct shmcoord_sem;

#define SHMCOORD_PERMITS_MAX 1048576

/* The permit outlives its process, and whoever has its id may renew or release it. */
#define SHMCOORD_DETACHED 0x100U
/* Fail with -ERANGE rather than wait for a non-zero limit to grow. */
#define SHMCOORD_WITHIN_LIMIT 0x200U
/* Do not ask, and do not wait for the holder to agree. */
#define SHMCOORD_FORCE 0x400U

/**
 * Open a semaphore, creating it if it is missing.
 *
 * A new one has no permits until they are set. `flags` is 0 or SHMCOORD_EXISTING.
 *
 * Returns 0, or:
 * -EINVAL: `name` is empty, or `flags` has another flag.
 * -ENAMETOOLONG: `name` is longer than SHMCOORD_NAME_MAX bytes.
 * -ENOENT: it is missing, and SHMCOORD_EXISTING was given or the segment is read-only.
 * -EINPROGRESS: it is being moved to another segment; see shmcoord_object_move().
 * -EEXIST: another kind of object has the name.
 * -ENOSPC: the segment or its file system is full.
 * -ETIMEDOUT: a stopped process, which the message names, keeps objects from being created.
 */
int shmcoord_sem_open(struct shmcoord *segment, const char *name, unsigned flags,
		      struct shmcoord_sem **out);

/**
 * Close a semaphore's handle.
 *
 * It releases nothing. NULL is ignored.
 */
void shmcoord_sem_close(struct shmcoord_sem *sem);

/**
 * Set the limit, unless one has been set.
 *
 * Returns 0, an error of shmcoord_sem_set_permits(), or:
 * -EEXIST: it has been set, and is unchanged.
 */
int shmcoord_sem_try_set_permits(struct shmcoord_sem *sem, int32_t permits);

/**
 * Set the limit.
 *
 * Nobody is evicted. After a shrink, nothing is granted until fewer than the
 * limit are held.
 *
 * Returns 0, or:
 * -EINVAL: `permits` is negative.
 * -ENOSPC: `permits` is above SHMCOORD_PERMITS_MAX, or the segment is full.
 * -EBUSY: a label is held that reads as the number of another slot.
 */
int shmcoord_sem_set_permits(struct shmcoord_sem *sem, int32_t permits);

/**
 * Raise or lower the limit.
 *
 * It may go below zero, which grants nothing.
 *
 * Returns 0, an error of shmcoord_sem_set_permits() for the sum, or:
 * -ERANGE: the sum is below -SHMCOORD_PERMITS_MAX.
 */
int shmcoord_sem_add_permits(struct shmcoord_sem *sem, int32_t delta);

/**
 * Propose a limit for a semaphore that nobody has configured.
 *
 * It applies if the semaphore is new, or idle and limited only by an earlier
 * proposal. A limit that was set or added outranks it. `permits` of 0 gives a
 * new semaphore one permit and leaves any other as it is. To be sure that no
 * other proposal came in between, propose again after acquiring.
 *
 * Returns 0, an error of shmcoord_sem_set_permits(), or:
 * -EBUSY: it is in use under another proposal; the message names both numbers.
 */
int shmcoord_sem_suggest_permits(struct shmcoord_sem *sem, int32_t permits);

/**
 * Get the limit.
 *
 * Returns 0, or -EIDRM if the semaphore was deleted.
 */
int shmcoord_sem_permits(struct shmcoord_sem *sem, int32_t *out);

/**
 * Count the permits that are held.
 *
 * Those of dead processes and those whose lease has ended do not count.
 *
 * Returns 0, or -EIDRM if the semaphore was deleted.
 */
int shmcoord_sem_held(struct shmcoord_sem *sem, int32_t *out);

/**
 * Count the permits that are not held.
 *
 * This is the limit less those held, so it is negative after a shrink.
 *
 * Returns 0, or -EIDRM if the semaphore was deleted.
 */
int shmcoord_sem_available(struct shmcoord_sem *sem, int32_t *out);

/**
 * Acquire a permit.
 *
 * Sleepers are served in arrival order; a running process overtakes them for
 * about a millisecond at most. `lease` runs from the grant, and
 * SHMCOORD_FOREVER means none.
 *
 * Returns 0, or:
 * -ETIMEDOUT: `wait` ran out.
 * -EINVAL: `lease` is 0 or less.
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -EIDRM: the semaphore was deleted.
 * -ENOSPC: there is no room to record another waiter.
 */
int shmcoord_sem_acquire(struct shmcoord_sem *sem, int64_t wait, int64_t lease,
			 struct shmcoord_id *out) SHMCOORD_DIRECT;

/**
 * Acquire several permits, all or none.
 *
 * Each has its own id, and any of them may be released alone. `flags` may have
 * SHMCOORD_DETACHED and SHMCOORD_WITHIN_LIMIT. A request for more than the
 * limit waits for the limit to grow, and holds nobody up meanwhile.
 *
 * Returns 0, an error of shmcoord_sem_acquire(), or:
 * -EINVAL: `count` is 0, or `flags` has another flag.
 * -ENOSPC: `count` is above SHMCOORD_PERMITS_MAX.
 * -ERANGE: SHMCOORD_WITHIN_LIMIT was given, and `count` is above a non-zero limit.
 */
int shmcoord_sem_acquire_many(struct shmcoord_sem *sem, uint32_t count, int64_t wait, int64_t lease,
			      unsigned flags, struct shmcoord_id out[]);

/**
 * Replace a permit's lease with one that runs from now.
 *
 * Returns 0, an error of shmcoord_sem_release(), or:
 * -EINVAL: `lease` is 0 or less.
 */
int shmcoord_sem_renew(struct shmcoord_sem *sem, const struct shmcoord_id *id, int64_t lease);

/**
 * Renew a permit that another process holds.
 *
 * This is shmcoord_sem_renew() for a process that has the holder's lifeline, and
 * must keep the permit from lapsing while it winds up a dead holder's work. The
 * permit remains the holder's, and ends when the lifeline is closed.
 *
 * Returns 0, or an error of shmcoord_sem_renew() other than -EPERM.
 */
int shmcoord_sem_renew_for_holder(struct shmcoord_sem *sem, const struct shmcoord_id *id,
				  int64_t lease);

/**
 * Release a permit.
 *
 * Returns 0, or:
 * -ESTALE: it expired, was released or was never granted.
 * -EPERM: it is not detached, and another segment handle or process holds it.
 * -EIDRM: the semaphore was deleted.
 */
int shmcoord_sem_release(struct shmcoord_sem *sem, const struct shmcoord_id *id) SHMCOORD_DIRECT;

/**
 * Release several permits, all or none.
 *
 * Returns 0, an error of shmcoord_sem_release(), or:
 * -EINVAL: `count` is 0, or an id is in the list twice.
 */
int shmcoord_sem_release_many(struct shmcoord_sem *sem, uint32_t count,
			      const struct shmcoord_id ids[]);

/**
 * Get the time left of a permit's lease.
 *
 * Anyone may ask. `out` is SHMCOORD_FOREVER if it has none.
 *
 * Returns 0, or:
 * -ESTALE: the permit has ended.
 */
int shmcoord_sem_lease_left(struct shmcoord_sem *sem, const struct shmcoord_id *id, int64_t *out);

/**
 * Get a permit's slot number.
 *
 * Slots count from 0, are distinct among holders, and are below the limit at
 * the time of the grant. Anyone may ask.
 *
 * Returns 0, or:
 * -ESTALE: the permit has ended.
 */
int shmcoord_sem_slot(struct shmcoord_sem *sem, const struct shmcoord_id *id, uint32_t *out);

/**
 * Ask for a permit back, or take it.
 *
 * Anyone may. The holder keeps the permit until it releases it; it hears
 * through a listener or shmcoord_sem_wanted(). With SHMCOORD_FORCE in `flags`
 * the permit ends at once, as if its lease had.
 *
 * Returns 0, or:
 * -ESTALE: the permit has ended.
 */
int shmcoord_sem_revoke(struct shmcoord_sem *sem, const struct shmcoord_id *id, unsigned flags);

/**
 * Tell whether a permit has been asked back.
 *
 * Returns 1 if so, 0 if not, or:
 * -ESTALE: the permit has ended.
 */
int shmcoord_sem_wanted(struct shmcoord_sem *sem, const struct shmcoord_id *id);

#define SHMCOORD_LABELS_MAX 1024 /* labels of a semaphore */
#define SHMCOORD_LABEL_SIZE 64   /* room for a label and its NUL */

/**
 * Give the semaphore one permit for each of a list of labels.
 *
 * A label names what a permit stands for, such as a device; no two holders have
 * the same. One that is left out of a later list is retired: its holder keeps
 * it, and nobody gets it again. The limit becomes `count`, as if set. Setting
 * or adding a number of permits drops the labels.
 *
 * Returns 0, or:
 * -EINVAL: a label is empty, too long or repeated, or has a comma.
 * -ENOSPC: with the old ones there are more than SHMCOORD_LABELS_MAX, or the segment is full.
 */
int shmcoord_sem_set_labels(struct shmcoord_sem *sem, uint32_t count, const char *const labels[]);

/**
 * Get a permit's label.
 *
 * Without labels it is the slot's number in decimal.
 *
 * Returns 0, or:
 * -ESTALE: the permit has ended.
 */
int shmcoord_sem_label(struct shmcoord_sem *sem, const struct shmcoord_id *id,
		       char label[SHMCOORD_LABEL_SIZE]);
