// SPDX-License-Identifier: MIT
// Finding places in a ring while a writer may be overwriting it.
//
// Before a writer touches a block's words or its mark, it raises the floor above that
// block. So whatever was read from a block is good if the floor is not above it afterwards.
#ifndef SC_RING_SPAN_H
#define SC_RING_SPAN_H

#include "ring/ring.h"

// Far beyond any real position or number, and small enough that sums cannot overflow.
#define SC_RING_PLAUSIBLE (INT64_C(1) << 62)

#define sc_ring_damaged() sc_damaged("a ring of records is broken")

// What a ring held at one moment.
struct sc_span {
	uint64_t floor;
	struct sc_place oldest;
	struct sc_place head;
};

SC_INLINE uint64_t sc_ring_blocks(const struct sc_ring *ring)
{
	return (ring->mask >> ring->block_shift) + 1;
}

SC_INLINE struct sc_ring_mark *sc_ring_mark(const struct sc_ring *ring, uint64_t block)
{
	return &ring->marks[block & ring->mask >> ring->block_shift];
}

SC_INLINE struct sc_place sc_ring_marked(const struct sc_ring *ring, uint64_t block)
{
	const struct sc_ring_mark *mark = sc_ring_mark(ring, block);
	return (struct sc_place){sc_peek(&mark->at), sc_peek(&mark->seq)};
}

// Makes `to` the mark of each block that starts after `from` and no later than `to`.
SC_INLINE void sc_ring_set_marks(const struct sc_ring *ring, uint64_t from, struct sc_place to)
{
	for (uint64_t block = (from >> ring->block_shift) + 1; block <= to.at >> ring->block_shift;
	     block++) {
		sc_poke(&sc_ring_mark(ring, block)->at, to.at);
		sc_poke(&sc_ring_mark(ring, block)->seq, to.seq);
	}
}

// Whether all that was read so far from `at` on is good. The fence pairs with the one
// after the floor is raised.
SC_INLINE bool sc_ring_intact(const struct sc_ring *ring, uint64_t at)
{
	atomic_thread_fence(memory_order_acquire);
	return sc_peek(&ring->control->floor) <= at >> ring->block_shift;
}

SC_INLINE uint64_t sc_commit_word(struct sc_place head)
{
	return head.at << 32 | (uint32_t)head.seq;
}

SC_INLINE int64_t sc_commit_seq(uint64_t commit, int64_t base)
{
	return (int64_t)((uint64_t)base + (uint64_t)(int32_t)((uint32_t)commit - (uint32_t)base));
}

// Returns false if the control words are damaged. Sets `floor` to one no later than the head.
bool sc_ring_head(const struct sc_ring *ring, struct sc_place *head, uint64_t *floor);

// Whether pages may be stale: the machine has rebooted, and this handle cannot mend them.
static inline bool sc_ring_distrusted(const struct sc_ring *ring)
{
	return ring->segment->before_reboot;
}

int sc_ring_span(const struct sc_ring *ring, struct sc_span *out);

// The first marked frame from `block` on that is whole, or else the head.
struct sc_place sc_ring_next_whole(const struct sc_ring *ring, uint64_t block,
				   struct sc_place head);

// Finds a frame that starts no later than `seq` and within about a block of it; or the
// oldest, if that is later.
int sc_ring_seek(const struct sc_ring *ring, int64_t seq, struct sc_place *out);

// Records stamped no later than this have outlived their time to live.
static inline int64_t sc_ring_horizon(const struct sc_ring *ring)
{
	return ring->shape.ttl != 0 ? sc_now(ring->segment) - ring->shape.ttl : INT64_MIN;
}

// The oldest record that the capacity allows.
static inline int64_t sc_ring_oldest_allowed(const struct sc_ring *ring, struct sc_place head)
{
	uint64_t capacity = ring->shape.capacity;
	return capacity != 0 && capacity < (uint64_t)head.seq ? head.seq - (int64_t)capacity : 0;
}

#endif
