/* SPDX-License-Identifier: MIT */
/* Part of <shmcoord.h>: the segment, the shared file in which objects live. */

struct shmcoord;

/* Flags of struct shmcoord_options, beside SHMCOORD_EXISTING. */
#define SHMCOORD_READ_ONLY 0x2U     /* only look: write nothing, create nothing */
#define SHMCOORD_INTERRUPTIBLE 0x4U /* a handled signal ends a wait with -EINTR */
#define SHMCOORD_NO_THREAD 0x8U     /* start no keeper thread */
#define SHMCOORD_SET_GROUP 0x10U    /* give a new segment to `group` */

#define SHMCOORD_SIZE_MIN (UINT64_C(1) << 20)
#define SHMCOORD_SIZE_DEFAULT (UINT64_C(1) << 30)
#define SHMCOORD_SIZE_MAX (UINT64_C(1) << 34)

/* A zero field means its default. The last three matter only to a creator. */
struct shmcoord_options {
	size_t size; /* sizeof(struct shmcoord_options) */
	uint64_t flags;
	uint64_t max_size; /* bytes to which the segment may grow */
	uint32_t mode;     /* 0600 by default; the umask does not apply */
	uint32_t group;    /* with SHMCOORD_SET_GROUP */
};

/**
 * Open a segment, creating it if it is missing.
 *
 * `segment` is a path if it contains "/", else a name under /dev/shm. NULL
 * means $SHMCOORD_SEGMENT, else /dev/shm/shmcoord-UID, which must belong to the
 * caller. `options` may be NULL. A segment outlives its users until
 * shmcoord_destroy(). One on a disk outlives a reboot, which ends every hold.
 *
 * The handle is one participant: it owns the holds taken through it, from any
 * thread. It starts a keeper thread, with all signals blocked, so that others
 * hear of this process's death at once. With SHMCOORD_NO_THREAD they find out
 * by looking, within 100 ms.
 *
 * In a forked child the handle and its object handles still work, but hold
 * nothing. The child attaches at its first call, which can fail as this one can.
 *
 * Returns 0, or:
 * -ENOENT: it is missing, and SHMCOORD_EXISTING or SHMCOORD_READ_ONLY was given.
 * -EACCES: its mode keeps the caller out, or another user's file is at the default name.
 * -EINVAL: a bad option or name, or the file is not a segment.
 * -ENAMETOOLONG: the name or the path is too long.
 * -EPROTO: it has a format that this release does not know.
 * -EBUSY: a segment of this name was removed while in use, and its users are still attached.
 * -ENOSPC: the file system is full, or SHMCOORD_PARTICIPANTS_MAX are attached.
 * -ENOLCK: file locks do not work on this file system.
 * -EUCLEAN: it is damaged.
 */
int shmcoord_open(const char *segment, const struct shmcoord_options *options,
		  struct shmcoord **out);

/**
 * Start the keeper thread of a handle that was opened without one.
 *
 * The handle is then as if SHMCOORD_NO_THREAD had not been given. A program that
 * is usually done in a millisecond or two can so put off the thread until it
 * has to stay. No other thread may be inside a call on the handle. If it has a
 * keeper already, nothing happens.
 *
 * Returns 0, an error of attaching, or one of pthread_create(3).
 */
int shmcoord_start_thread(struct shmcoord *segment);

/**
 * Close a segment, releasing all that the handle holds as a death would.
 *
 * No other thread may be inside a call on it. Object handles that are still
 * open may only be closed afterwards. NULL is ignored.
 */
void shmcoord_close(struct shmcoord *segment);

/**
 * Do the segment's housekeeping now.
 *
 * Ends the leases that are due and reclaims what dead processes held. Keeper
 * threads do the same, and no grant depends on either. In a forked child it
 * also attaches, so call it before dropping privileges.
 *
 * Returns 0, or:
 * -EIDRM: the segment was destroyed.
 * -ENOLINK: its file was removed. It works on for those attached, but nobody can join.
 */
int shmcoord_tick(struct shmcoord *segment);

/**
 * Write a segment on a disk out to that disk.
 *
 * What was stored before the call, and is not changed after it, survives a
 * power cut. A later change is then whole or missing: an object may be gone, or
 * back after its deletion, and a mutex may not report that it was held.
 *
 * Returns 0, or the error of msync(2) or fsync(2).
 */
int shmcoord_sync(struct shmcoord *segment);

/**
 * Destroy a segment.
 *
 * `segment` is read as by shmcoord_open(). Its waiters wake with -EIDRM, as do
 * all later calls on its handles, and its name is free at once. A damaged
 * segment can be destroyed; a file that is no segment is left alone.
 *
 * Returns 0, or:
 * -ENOENT: it is missing.
 * -EINVAL: the file is not a segment.
 * -EACCES: the caller may not write it.
 * -EPERM: the caller may not remove it.
 */
int shmcoord_destroy(const char *segment);

/**
 * Get the absolute path of an open segment.
 *
 * Returns a string that is valid until shmcoord_close().
 */
const char *shmcoord_path(struct shmcoord *segment);

/**
 * Set the command that inspection shows for this handle.
 *
 * The default is the program's name. Text beyond 191 bytes is cut.
 *
 * Returns 0, or an error of attaching.
 */
int shmcoord_set_command(struct shmcoord *segment, const char *command);

/**
 * Get a descriptor that keeps this handle's holds alive.
 *
 * While any process has the descriptor open, the death of the caller frees
 * nothing. Hand it to a child that does the guarded work. Leases, releases and
 * shmcoord_close() end holds as usual; see shmcoord_sem_renew_for_holder(). The
 * descriptor is read-only and close-on-exec, and the caller closes it.
 *
 * Returns the descriptor, or an error of open(2).
 */
int shmcoord_lifeline(struct shmcoord *segment);
