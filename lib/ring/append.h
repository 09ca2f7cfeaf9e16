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

// `stamp` must be 0 if records have no time to live.
int64_t sc_ring_append_sized(const struct sc_ring *ring, const struct shmcoord_record records[],
			     uint32_t count, uint64_t words, int64_t time, int64_t stamp);

// The fast path is in two steps, so that the clock is read while the checksum is worked out.
struct sc_draft_frame {
	_Atomic uint64_t *frame;
	uint64_t total;
	uint64_t commit;
	int64_t seq;
};

// A frame that ends in the head's block needs no room made, and no mark. Returns false,
// having done nothing, for any other. The ring must have no time to live.
SC_INLINE bool sc_ring_draft(const struct sc_ring *ring, const struct shmcoord_record *record,
			     struct sc_draft_frame *draft)
{
	// Relaxed: the writers' lock orders them.
	uint64_t commit = sc_peek(&ring->control->commit);
	uint64_t at = commit >> 32;
	uint64_t end = at + SC_FRAME_STAMP + sc_ring_record_words(record->size);
	draft->seq = sc_commit_seq(commit, sc_peek(&ring->control->base));
	if (sc_unlikely((at ^ end) >> ring->block_shift != 0 || draft->seq < 0))
		return false;
	at &= ring->mask;
	draft->frame = &ring->words[at];
	draft->commit = end << 32 | (uint32_t)(commit + 1);
	draft->total = sc_frame_put_records(ring, SC_UNWRAPPED, at + SC_FRAME_STAMP, draft->seq,
					    record, 1);
	return true;
}

SC_INLINE void sc_ring_commit_draft(struct sc_ring_control *control,
				    const struct sc_draft_frame *draft, int64_t time)
{
	uint32_t words =
		(uint32_t)(draft->commit >> 32) - (uint32_t)(sc_peek(&control->commit) >> 32);
	sc_poke(&draft->frame[SC_FRAME_TIME], (uint64_t)time);
	sc_poke(&draft->frame[SC_FRAME_SEAL], sc_sum_seal(draft->total, (uint64_t)time, 0, words));
	// The commit point. It pairs with the load in sc_ring_head().
	atomic_store_explicit(&control->commit, draft->commit, memory_order_release);
}

#endif
