// SPDX-License-Identifier: MIT
// A process's handle on a segment.
#ifndef SC_SEGMENT_SEGMENT_H
#define SC_SEGMENT_SEGMENT_H

#include "os/clock.h"
#include "os/error.h"
#include "os/file.h"
#include "segment/layout.h"

#include <pthread.h>

struct sc_death;
struct sc_kind;
struct sc_service;

// What the lower layers need of the higher ones.
struct sc_upcalls {
	// Makes the handle a participant.
	int (*attach)(struct shmcoord *segment);
	// Takes back all that a dead participant held.
	void (*sweep)(struct shmcoord *segment, const struct sc_death *death);
	// Marks the segment destroyed, and condemns all its objects.
	void (*end_all_use)(struct shmcoord *segment);
	// Returns NULL for a number that is no kind of object.
	const struct sc_kind *(*kind)(uint32_t kind);
};

// The part of a handle that a forked child must not inherit. The kernel zeroes
// it there, and all zeroes is "not attached", with the locks free.
struct sc_attachment {
	// 0 until attached. The low bits are the participant, and no two
	// attachments of one handle share a value.
	_Atomic uint64_t tag;
	pthread_mutex_t attaching;
	uint32_t participant; // from 1
	uint32_t life;
	void *anchor; // holds the lock that shows we are alive
	_Atomic bool has_keeper;
	_Atomic uint32_t keeper_classes; // in which it sleeps on the bell; 0 while it is awake
	alignas(max_align_t) unsigned char keeper_room[256]; // see services/keeper.c
	struct sc_service *services[4]; // under `attaching`; see services/service.h

	pthread_mutex_t pinning;
	uint32_t pins[SHMCOORD_OBJECTS_MAX]; // this handle's uses of each object
};

struct shmcoord {
	struct sc_header *header;
	struct sc_attachment *attachment;
	const struct sc_upcalls *upcalls;
	_Atomic int64_t clock_offset; // segment time less this process's CLOCK_MONOTONIC
	_Atomic int64_t leases_until; // hint: a lease that ends later renews `leased_at`
	_Atomic int64_t leased_at;    // hint: when this process was last seen to use leases
	int64_t clock_ahead;          // of the host's, in the time namespace for which that holds
	_Atomic uint32_t file_pages;  // the file is known to be at least this long
	uint32_t flags;
	struct sc_identity identity; // a copy that nobody else can change
	bool before_reboot;          // read-only, and not yet adopted: every hold is void
	uint32_t attachments;
	_Atomic uint32_t references; // the caller's, and one for each object handle
	char *path;

	// Under sc_fork_lock().
	struct sc_file file;
	struct sc_file name_guard;
	struct sc_file life_file; // only where a mapping does not hold a lock
	struct shmcoord *next;
	struct shmcoord **link;
};

// Opens and maps the file, creating it if the options allow. It does not attach.
int sc_segment_open(const char *name, const struct shmcoord_options *options,
		    const struct sc_upcalls *upcalls, struct shmcoord **out);
// Unmaps and closes. The handle itself lasts until its last sc_segment_put().
void sc_segment_close(struct shmcoord *segment);
void sc_segment_put(struct shmcoord *segment);

// Keeps a second segment from taking the name; fails if one has.
int sc_segment_guard_name(struct shmcoord *segment);
void sc_segment_drop_name(struct shmcoord *segment);

// The segment's descriptor, opened again if the host has closed it.
int sc_segment_file(struct shmcoord *segment, struct sc_file *out, struct stat *status);

// Returns 1 if anyone locks a byte of the range, 0 if nobody does, or an error.
int sc_segment_locked(struct shmcoord *segment, int64_t offset, int64_t size);

// Takes SC_LOCK_EXCLUSIVE through `file`; closing the file drops it.
int sc_segment_exclude(const struct sc_file *file, const char *path);

// Excludes fork() while a descriptor exists whose lock a child must not inherit.
void sc_fork_lock(void);
void sc_fork_unlock(void);
int sc_fork_register(struct shmcoord *segment);
void sc_fork_unregister(struct shmcoord *segment);

SC_INLINE int64_t sc_now(const struct shmcoord *segment)
{
	return sc_clock_read(CLOCK_MONOTONIC) + sc_peek(&segment->clock_offset);
}

// Whether a deadline is still ahead, for a release. The coarse clock costs a fifth of the
// precise one, and lags by a few ticks. Were it ever to lag by more than the margin, a hold
// that nobody had yet taken over would be released rather than reported lost.
SC_INLINE bool sc_still_ahead(const struct shmcoord *segment, int64_t deadline)
{
	int64_t coarse = sc_clock_read(CLOCK_MONOTONIC_COARSE) + sc_peek(&segment->clock_offset);
	return sc_likely(deadline > coarse + SC_MS(250)) || deadline > sc_now(segment);
}

// Sleeps as sc_futex_wait() does, until a segment time.
int sc_sleep(const struct shmcoord *segment, const _Atomic uint32_t *word, uint32_t expected,
	     int64_t deadline, uint32_t classes);

static inline bool sc_read_only(const struct shmcoord *segment)
{
	return (segment->flags & SHMCOORD_READ_ONLY) != 0;
}

static inline bool sc_destroyed(const struct shmcoord *segment)
{
	return atomic_load(&segment->header->destroyed) != 0;
}

#define sc_fail_destroyed() sc_fail_static(EIDRM, "the segment was destroyed; open it again")
#define sc_fail_read_only()                                                                        \
	sc_fail_static(EROFS, "the segment was opened read-only; open it without "                 \
			      "SHMCOORD_READ_ONLY to change anything")
#define sc_fail_no_locks(segment)                                                                  \
	sc_fail(ENOLCK, "file locks do not work on %s; use a local file system", (segment)->path)

// Copies a caller's option struct, which begins with its size, into one of this
// release. NULL and missing fields read as zero.
int sc_options_read(const void *options, void *out, size_t size);

#endif
