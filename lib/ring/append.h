// SPDX-License-Identifier: MIT
// The steps of an append, for callers that keep some of them outside their lock.
#ifndef SC_RING_APPEND_H
#define SC_RING_APPEND_H

#include "ring/frame.h"
#include "ring/span.h"

// Refuses records that cannot be appended together, or sets `words` to what they take.
int sc_ring_measure(const struct sc_ring *ring, const struct shmcoord_record records[],
		    uint32_t count, uint64_t *words);

// Returns -EMSGSIZE.
int sc_ring_refuse_size(const struct sc_ring *ring, size_t size);

// Read it under the writers' lock, so that stamps never go back.
static inline int64_t sc_ring_stamp(const struct sc_ring *ring)
{
	return ring->shape.ttl != 0 ? sc_now(ring->segment) : 0;
}

// `stamp` is 0 if and only if records have no time to live.
int64_t sc_ring_append_sized(const struct sc_ring *ring, const struct shmcoord_record records[],
			     uint32_t count, uint64_t words, int64_t time, int64_t stamp);

// A frame that ends in the head's block needs no room made, and no mark. Returns false,
// having done nothing, for any other. The ring must have no time to live.
SC_INLINE bool sc_ring_append_in_block(const struct sc_ring *ring,
				       const struct shmcoord_record *record, int64_t time,
				       int64_t *seq)
{
	// Relaxed: the writers' lock orders them.
	struct sc_ring_control *control = ring->control;
	uint64_t commit = sc_peek(&control->commit);
	struct sc_place head = {commit >> 32, sc_commit_seq(commit, sc_peek(&control->base))};
	uint64_t end = head.at + SC_FRAME_STAMP + sc_ring_record_words(record->size);
	if (sc_unlikely((head.at ^ end) >> ring->block_shift != 0 || head.seq < 0))
		return false;
	head.at &= ring->mask;
	sc_frame_put(ring, SC_UNWRAPPED, head, record, 1, time, 0);
	// The commit point. It pairs with the load in sc_ring_head().
	atomic_store_explicit(&control->commit, end << 32 | (uint32_t)(commit + 1),
			      memory_order_release);
	*seq = head.seq;
	return true;
}

#endif
