// SPDX-License-Identifier: MIT
// The fixed part of a segment. It has offsets and fixed-width fields only, and
// all that follows it is pages handed out by segment/space.c.
#ifndef SC_SEGMENT_LAYOUT_H
#define SC_SEGMENT_LAYOUT_H

#include "os/racy.h"

#include <assert.h>
#include <shmcoord.h>
#include <stdalign.h>

#define SC_MAGIC "shmcoord"
#define SC_FORMAT 1

// The unit of allocation, whatever the machine's page size.
#define SC_PAGE 4096U

// Tables grow by chunks, which never move and are never freed.
#define SC_CHUNK_PAGES 4U
#define SC_CHUNK_SIZE (SC_CHUNK_PAGES * SC_PAGE)
#define SC_CHUNKS 10240U

#define SC_BUCKETS 16384U

// Bytes of the file that are locked rather than stored. Those between the last two are for
// the trial in participants/life_lock.c.
#define SC_LOCK_EXCLUSIVE 0 // write: adopting after a reboot, or destroying
#define SC_LOCK_LOOKERS 1   // read: a read-only handle is open
#define SC_LOCK_LIVES 4096  // from here on, one byte for each life of a participant

// Written once, before the segment is published. A segment of any format begins
// with `magic` and `format`.
struct sc_identity {
	char magic[8];
	uint32_t format;
	uint32_t max_pages;
	uint64_t key[2]; // random; seeds the directory's hash and the ids
	uint64_t seal;   // a hash of the fields above
};

// Segment time is the host's CLOCK_MONOTONIC plus `offset`. It starts near 0 and
// carries on across a reboot, so stored deadlines keep their meaning.
struct sc_timebase {
	_Atomic uint64_t boot; // the boot for which `offset` holds
	_Atomic int64_t offset;
	_Atomic int64_t wall_origin; // the wall clock at segment time 0, as last seen
	_Atomic int64_t reached;     // a segment time that has passed
};

struct sc_header {
	struct sc_identity identity;
	struct sc_timebase timebase;
	_Atomic uint32_t destroyed;
	_Atomic uint32_t synced_pages; // not even a power cut makes the file shorter than this

	alignas(SC_CACHE_LINE) _Atomic uint64_t frontier; // see segment/space.c
	_Atomic uint32_t bell;                            // always 0; keepers sleep on it
	_Atomic uint32_t participant_count;               // indices ever used
	_Atomic uint32_t last_life;                       // see participants/join.c

	alignas(SC_CACHE_LINE) _Atomic uint32_t waiter_count; // records ever used
	_Atomic uint32_t waiter_cursor;                       // hint: a free record

	// The state of higher layers, which each lays out for itself.
	alignas(1024) unsigned char objects_room[1024];
	alignas(1024) unsigned char events_room[2048];
	alignas(1024) unsigned char leases_room[SC_PAGE];

	_Atomic uint64_t lives[SHMCOORD_PARTICIPANTS_MAX]; // see participants/participant.h
	_Atomic uint32_t chunks[SC_CHUNKS];                // each one's first page, or 0
	_Atomic uint32_t buckets[SC_BUCKETS];              // see objects/directory.c
	uint64_t free_pages[];                             // see objects/heap.c
};

static_assert(sizeof(struct sc_header) == (size_t)36 * SC_PAGE, "the layout is the format");

static inline uint32_t sc_pages_for(uint64_t bytes)
{
	return (uint32_t)((bytes + SC_PAGE - 1) / SC_PAGE);
}

static inline uint64_t sc_bytes_of(uint32_t pages)
{
	return (uint64_t)pages * SC_PAGE;
}

// The header ends with the rings of events/lanes.c: 23 units, and room for their marks.
static inline uint32_t sc_event_first_page(uint32_t max_pages)
{
	return sc_pages_for(sizeof(struct sc_header) + ((uint64_t)max_pages + 63) / 64 * 8);
}

// In pages. It is smaller in segments of less than 16 MiB.
static inline uint32_t sc_event_unit(uint32_t max_pages)
{
	return max_pages < 4096 ? 1 : 4;
}

static inline uint32_t sc_header_pages(uint32_t max_pages)
{
	return sc_event_first_page(max_pages) + 23 * sc_event_unit(max_pages) + 1;
}

// A table of records: where its chunks are listed, and its shape.
struct sc_table {
	uint32_t first_chunk;
	uint32_t record_size;
	uint32_t capacity;
};

#define SC_TABLE_PARTICIPANTS ((struct sc_table){0, 256, SHMCOORD_PARTICIPANTS_MAX})
#define SC_TABLE_WAITERS ((struct sc_table){64, 64, SHMCOORD_WAITERS_MAX})
#define SC_TABLE_OBJECTS ((struct sc_table){320, 512, SHMCOORD_OBJECTS_MAX})
// One to spare, so that a full segment can still rename.
#define SC_TABLE_NAMES ((struct sc_table){2368, 272, SHMCOORD_OBJECTS_MAX + 1})
#define SC_TABLE_ALARMS ((struct sc_table){3584, 32, SHMCOORD_OBJECTS_MAX})
// Chunks 3461 to 3583 and 3712 to 4094 are unassigned.
// A bit for each waiter: see waiting/waiter.h.
#define SC_TABLE_SIGNALS ((struct sc_table){4095, 8, SHMCOORD_WAITERS_MAX / 64})
#define SC_TABLE_PINS                                                                              \
	((struct sc_table){4096, 8, SHMCOORD_OBJECTS_MAX * (SHMCOORD_PARTICIPANTS_MAX / 32)})
// Locker ids: one for each lock, and some for grants under way. It ends at chunk 9463.
#define SC_TABLE_CARDS ((struct sc_table){8192, 280, SHMCOORD_OBJECTS_MAX + 8192})

#endif
