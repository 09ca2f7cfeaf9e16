/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: operations on objects of any kind, by name. Those that
 * change which objects exist can fail as creating one can; see shmcoord_sem_open().
 */

/* An object that has the new name is deleted in the same step, unless it is in use. */
#define SHMCOORD_REPLACE 0x800U
/* Refuse an object that is in use. */
#define SHMCOORD_IF_UNUSED 0x1000U

/* Conditions for setting a time to live. An object without one counts as expiring never. */
#define SHMCOORD_IF_SET 0x2000U
#define SHMCOORD_IF_UNSET 0x4000U
#define SHMCOORD_IF_LATER 0x8000U
#define SHMCOORD_IF_EARLIER 0x10000U

/**
 * Tell whether an object exists, and of what kind.
 *
 * Returns its enum shmcoord_kind, 0 if there is none, or:
 * -EINVAL: `name` is empty.
 */
int shmcoord_object_exists(struct shmcoord *segment, const char *name);

/**
 * Delete an object.
 *
 * Its holds end, its waiters wake with -EIDRM, and so does every later call on
 * a handle of it, in any process. Its memory comes back once those handles are
 * closed. `flags` may have SHMCOORD_IF_UNUSED: an object is in use while anything
 * of it is held, or a task of it is running.
 *
 * Returns 0, or:
 * -ENOENT: it is missing.
 * -EBUSY: SHMCOORD_IF_UNUSED was given, and it is in use.
 */
int shmcoord_object_delete(struct shmcoord *segment, const char *name, unsigned flags);

/**
 * Rename an object.
 *
 * Its handles, holds and waiters stay with it. `flags` may have
 * SHMCOORD_REPLACE, and with it SHMCOORD_FORCE to replace one that is in use.
 *
 * Returns 0, or:
 * -ENOENT: it is missing.
 * -EEXIST: another has the new name, and SHMCOORD_REPLACE was not given.
 * -EBUSY: the one to be replaced is in use.
 */
int shmcoord_object_rename(struct shmcoord *segment, const char *name, const char *new_name,
			   unsigned flags);

/**
 * Copy an object, within a segment or to another.
 *
 * The copy has what a dump would: see shmcoord_dump(). `segment` may be
 * read-only. A NULL `target` is `segment`, and a NULL `new_name` is `name`.
 * `flags` are as for shmcoord_object_rename().
 *
 * Returns 0, an error of shmcoord_dump() or shmcoord_restore(), or:
 * -EINVAL: the copy would have the same name in the same segment.
 */
int shmcoord_object_copy(struct shmcoord *segment, const char *name, struct shmcoord *target,
			 const char *new_name, unsigned flags);

/**
 * Move an object to another segment.
 *
 * Holds cannot move, so one that is in use is refused; with SHMCOORD_FORCE its
 * holds end as if it were deleted. Handles of it get -EIDRM. A NULL `new_name`
 * is `name`, and `flags` may also have SHMCOORD_REPLACE.
 *
 * It is never usable in both segments. If the caller is killed part-way,
 * opening it in `segment` may fail with -EINPROGRESS: the same call again then
 * finishes the move. Until then, do not rename or delete it in `target`, or it
 * arrives there a second time.
 *
 * Returns 0, an error of shmcoord_object_copy(), or:
 * -EBUSY: it is in use.
 * -EINVAL: the two segments are the same; rename it instead.
 */
int shmcoord_object_move(struct shmcoord *segment, const char *name, struct shmcoord *target,
			 const char *new_name, unsigned flags);

/**
 * Reset an object's idle time.
 *
 * Returns 0, or:
 * -ENOENT: it is missing.
 */
int shmcoord_object_touch(struct shmcoord *segment, const char *name);

/**
 * Get the time since an object was created, touched, granted or added to.
 *
 * It is good to a few milliseconds. Grants that come faster than 250,000 a
 * second are not timed, so after such a burst it counts from the first time that
 * a writable handle asks.
 *
 * Returns 0, or:
 * -ENOENT: it is missing.
 */
int shmcoord_object_idle_time(struct shmcoord *segment, const char *name, int64_t *out);

/**
 * Get the bytes of the segment that an object takes up.
 *
 * Returns 0, or:
 * -ENOENT: it is missing.
 */
int shmcoord_object_memory(struct shmcoord *segment, const char *name, uint64_t *out);

/**
 * Have an object deleted after a time, whether or not it is in use then.
 *
 * This replaces any earlier time to live, and SHMCOORD_FOREVER clears it. `flags`
 * may have conditions, all of which must hold: SHMCOORD_IF_SET,
 * SHMCOORD_IF_UNSET, SHMCOORD_IF_LATER and SHMCOORD_IF_EARLIER.
 *
 * Returns 1 if it was set, 0 if a condition did not hold, or:
 * -ENOENT: it is missing.
 * -EINVAL: `ttl` is 0 or less.
 */
int shmcoord_object_expire(struct shmcoord *segment, const char *name, int64_t ttl, unsigned flags);

/**
 * Have an object deleted at a time of day.
 *
 * `time` is nanoseconds since 1970. It becomes a time to live at once, so a later
 * step of the wall clock does not move it. One that has passed deletes the object now.
 *
 * Returns as shmcoord_object_expire() does.
 */
int shmcoord_object_expire_at(struct shmcoord *segment, const char *name, int64_t time,
			      unsigned flags);

/**
 * Get an object's time to live.
 *
 * `out` is SHMCOORD_FOREVER if it has none.
 *
 * Returns 0, or:
 * -ENOENT: it is missing.
 */
int shmcoord_object_ttl(struct shmcoord *segment, const char *name, int64_t *out);

/**
 * Dump one object, or with a NULL `name` the whole segment.
 *
 * A dump has settings and data: limits, labels, fencing tokens, records, tasks
 * and times to live. It has no holds, and time stands still in it. Its format is
 * the same on every machine, and every later release reads it. Free `*data` with
 * shmcoord_dump_free().
 *
 * The segment may be in use, and the handle read-only. Nobody is held up, so a dump
 * is then not of one instant. It has each object, record and task that is there
 * throughout, and may lack one that comes or goes meanwhile: both a task and the
 * successor that its handler adds, for one. A periodic or retried task stays.
 *
 * Returns 0, or:
 * -ENOENT: no object has that name.
 * -ENOMEM: the dump does not fit in memory.
 */
int shmcoord_dump(struct shmcoord *segment, const char *name, void **data, size_t *size);

/**
 * Free a dump.
 *
 * NULL is ignored.
 */
void shmcoord_dump_free(void *data);

/**
 * Verify that a dump is whole, without restoring it.
 *
 * Returns the number of objects in it, or:
 * -EINVAL: it is empty, or does not begin as a dump does.
 * -EBADMSG: it is truncated or altered.
 * -EPROTO: it has a format that this release does not know.
 */
int shmcoord_dump_verify(const void *data, size_t size);

/**
 * Create the objects of a dump, all or none.
 *
 * `name`, unless NULL, is a new name for the only object in it. `ttl`, unless 0,
 * replaces each one's time to live. `flags` are as for shmcoord_object_rename().
 *
 * Returns the number of objects, an error of shmcoord_dump_verify(), or:
 * -EEXIST: a name is taken, and SHMCOORD_REPLACE was not given.
 * -EBUSY: an object to be replaced is in use.
 * -EINVAL: `name` was given, and the dump does not have exactly one object.
 * -ENOSPC: the objects do not fit, beside any that they replace.
 */
int shmcoord_restore(struct shmcoord *segment, const char *name, const void *data, size_t size,
		     int64_t ttl, unsigned flags);
