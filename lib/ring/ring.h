// SPDX-License-Identifier: MIT
// A ring of records in which the newest overwrite the oldest. doc/journal.md has its format.
//
// Its user lets one writer in at a time. That one raises the floor, writes a frame beyond
// the head, and stores the commit word. Until then nothing that counts has changed, so a
// writer's death needs no repair. Readers write nothing: they copy, and then keep what
// the floor has not passed. Positions count 8-byte words, and never wrap.
#ifndef SC_RING_RING_H
#define SC_RING_RING_H

#include "segment/segment.h"

// All zeroes, with zeroed storage, is an empty ring. It lies within one sector of a disk.
struct sc_ring_control {
	// The head: the low halves of its position (above) and its sequence number (below).
	alignas(128) _Atomic uint64_t commit;
	_Atomic int64_t base; // a recent sequence number, from which to complete that
	// The first block that is intact. It has a line of its own, which seldom changes.
	alignas(SC_CACHE_LINE) _Atomic uint64_t floor;
};

static_assert(sizeof(struct sc_ring_control) == 128, "the layout is the format");

// The first frame that starts in a block or after it.
struct sc_ring_mark {
	_Atomic uint64_t at;
	_Atomic int64_t seq;
};

// What a ring's user keeps about it, and never changes.
struct sc_ring_shape {
	uint64_t size;     // bytes; see sc_ring_size_for()
	uint64_t key;      // seeds the checksums: no other ring in the segment may have had it
	uint64_t capacity; // records, or 0 for no limit
	int64_t ttl;       // of a record, or 0 for none
};

// A ring as one process sees it. Threads may share it.
struct sc_ring {
	struct sc_ring_control *control;
	_Atomic uint64_t *words;
	uint64_t mask;        // words - 1
	uint32_t block_shift; // of words
	uint32_t frame_words; // a frame's header
	struct sc_ring_shape shape;
	struct sc_ring_mark *marks;
	const struct shmcoord *segment;
};

// The start of a frame.
struct sc_place {
	uint64_t at;
	int64_t seq;
};

struct sc_ring_bounds {
	int64_t oldest;
	int64_t next;
	uint64_t used; // bytes
};

// The smallest size that a ring can have and that is at least `bytes`, or 0 if none is.
uint64_t sc_ring_size_for(uint64_t bytes);

// Bytes of storage for a ring of `size`: a multiple of a cache line.
uint64_t sc_ring_storage(uint64_t size);

// Refuses a shape that no ring has, so that it may come from the segment.
int sc_ring_shape_verify(const struct sc_ring_shape *shape);

// It only reads `shape`, which must be verified.
void sc_ring_init(struct sc_ring *ring, const struct shmcoord *segment,
		  struct sc_ring_control *control, void *storage,
		  const struct sc_ring_shape *shape);

// Makes a ring that nobody else can see yet empty, with `seq` as its next number.
void sc_ring_reset(const struct sc_ring *ring, int64_t seq);

// Makes `seq`, which is no lower, the next number of such a ring. Those between are lost.
void sc_ring_skip_to(const struct sc_ring *ring, int64_t seq);

SC_INLINE uint64_t sc_ring_record_words(uint64_t size)
{
	return 1 + (size + 7) / 8;
}

// The most words that the records of one append may take.
SC_INLINE uint64_t sc_ring_room(const struct sc_ring *ring)
{
	return ring->mask + 1 - (UINT64_C(1) << ring->block_shift) - ring->frame_words;
}

static inline uint32_t sc_ring_record_max(const struct sc_ring *ring)
{
	return (uint32_t)SC_MIN((sc_ring_room(ring) - 1) * 8, SHMCOORD_RECORD_MAX);
}

// Appends at least one record, all or none, with `time` for each. Returns the first's
// number, -EMSGSIZE or -EUCLEAN. It wakes nobody: see ring/bell.h.
int64_t sc_ring_append(const struct sc_ring *ring, const struct shmcoord_record records[],
		       uint32_t count, int64_t time);

// The rest only reads, beside any writer. For the records themselves, see ring/cursor.h.

// Records beyond the capacity or the time to live are left out.
int sc_ring_bounds(const struct sc_ring *ring, struct sc_ring_bounds *out);

// Returns NULL, or what is wrong.
const char *sc_ring_fault(const struct sc_ring *ring);

// After a reboot, with no other writer: turns what did not reach the disk into gaps.
void sc_ring_recover(const struct sc_ring *ring);

#endif
