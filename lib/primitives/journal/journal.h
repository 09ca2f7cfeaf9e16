// SPDX-License-Identifier: MIT
// A journal: partitions, each of which is a ring, a latch for its writers and a bell.
#ifndef SC_PRIMITIVES_JOURNAL_JOURNAL_H
#define SC_PRIMITIVES_JOURNAL_JOURNAL_H

#include "objects/handle.h"
#include "ring/bell.h"
#include "ring/ring.h"

#define SC_EXTENT_PARTITIONS 0
#define SC_EXTENT_RINGS 1

// It never changes.
struct sc_journal {
	struct sc_queue queue; // nobody waits here; it tells of deletion
	struct sc_ring_shape shape;
	struct shmcoord_id id;
	uint32_t partition_count;
};

static_assert(sizeof(struct sc_journal) <= sizeof(((struct sc_object *)0)->body), "fits");

struct sc_partition {
	struct sc_latch latch;
	struct sc_bell bell;
	struct sc_ring_control control;
};

static_assert(sizeof(struct sc_partition) == 384, "the layout is the format");

// A journal as one process sees it, with all that it relies on verified.
struct sc_partitions {
	struct sc_partition *at;
	uint32_t count;
	uint32_t record_max;
	uint64_t stride; // words from one ring's storage to the next
	struct sc_ring first;
	struct shmcoord_id id;
};

struct shmcoord_journal {
	struct sc_handle handle;
	uint64_t fast_below; // records smaller than this may take the fast path
	struct sc_partitions partitions;
};

struct sc_transfer;

extern const struct sc_kind sc_journal_kind;
extern const struct sc_transfer sc_journal_transfer;

// Gives a draft its settings and its memory. A NULL `id` is a new one.
int sc_journal_build(const struct sc_ref *ref, struct sc_ring_shape shape, uint32_t count,
		     const struct shmcoord_id *id);

// On failure there are no partitions.
int sc_partitions_map(struct sc_partitions *partitions, const struct sc_ref *ref);

SC_INLINE struct sc_ring sc_partition_ring(const struct sc_partitions *partitions, uint32_t index)
{
	struct sc_ring ring = partitions->first;
	ring.control = &partitions->at[index].control;
	ring.words += index * partitions->stride;
	ring.marks += index * partitions->stride / 2;
	ring.shape.key += index;
	return ring;
}

// Refuses a NULL or deleted journal, and a partition that it lacks.
int sc_journal_look(struct shmcoord_journal *journal, uint32_t partition);

// Yields the result of reading a journal, unless that has been deleted meanwhile.
SC_INLINE int sc_journal_confirm(struct shmcoord_journal *journal, int result)
{
	int gone = sc_read_only(journal->handle.ref.segment) ? sc_handle_look(&journal->handle) : 0;
	return gone < 0 ? gone : result;
}

#endif
