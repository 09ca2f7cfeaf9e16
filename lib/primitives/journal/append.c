// SPDX-License-Identifier: MIT
// Appending: take the partition's latch, write to its ring, drop the latch, ring the bell.
#include "primitives/journal/journal.h"

#include "ring/append.h"

static SC_NOINLINE int wait_for_latch(struct shmcoord_journal *journal, struct sc_latch *latch,
				      int64_t wait)
{
	int result = sc_handle_enter(&journal->handle);
	if (result == 0)
		result = sc_latch_acquire(journal->handle.ref.segment, latch, wait,
					  "appends to this partition of the journal");
	// Nobody frees the latches of a deleted journal, which is no damage.
	if (result < 0 && sc_handle_enter(&journal->handle) == -EIDRM)
		return -EIDRM;
	// A dead writer left nothing to repair.
	return SC_MIN(result, 0);
}

SC_INLINE bool take_latch(const struct shmcoord_journal *journal, struct sc_latch *latch)
{
	uint32_t self = 0;
	return sc_handle_ready(&journal->handle, &self) && sc_latch_take_fast(latch, self);
}

SC_INLINE void finish(const struct shmcoord_journal *journal, struct sc_partition *partition,
		      int64_t time)
{
	sc_latch_release(journal->handle.ref.segment, &partition->latch);
	sc_bell_after_append(journal->handle.ref.segment, &partition->bell, time);
}

SC_INLINE int64_t append_and_finish(const struct shmcoord_journal *journal, uint32_t partition,
				    const struct sc_ring *ring,
				    const struct shmcoord_record records[], uint32_t count,
				    uint64_t words)
{
	int64_t time = sc_bell_time();
	int64_t seq = sc_ring_append_sized(ring, records, count, words, time, sc_ring_stamp(ring));
	finish(journal, &journal->partitions.at[partition], time);
	return seq;
}

int64_t shmcoord_journal_append_many(struct shmcoord_journal *journal, uint32_t partition,
				     const struct shmcoord_record records[], uint32_t count,
				     int64_t wait)
{
	if (sc_unlikely(!journal || partition >= journal->partitions.count))
		return sc_journal_look(journal, partition);
	if (sc_unlikely(!records && count != 0))
		return sc_null_argument();
	struct sc_ring ring = sc_partition_ring(&journal->partitions, partition);
	struct sc_partition *shared = &journal->partitions.at[partition];
	uint64_t words = 0;
	int result = sc_ring_measure(&ring, records, count, &words);
	if (result == 0 && !take_latch(journal, &shared->latch))
		result = wait_for_latch(journal, &shared->latch, wait);
	return result < 0 ? result
			  : append_and_finish(journal, partition, &ring, records, count, words);
}

static SC_NOINLINE int64_t append_slowly(struct shmcoord_journal *journal, uint32_t partition,
					 uint32_t type, const void *data, size_t size, int64_t wait)
{
	if (journal && size > journal->partitions.record_max)
		return sc_ring_refuse_size(&journal->partitions.first, size);
	struct shmcoord_record record = {.data = data, .size = (uint32_t)size, .type = type};
	return shmcoord_journal_append_many(journal, partition, &record, 1, wait);
}

// It has the latch.
static SC_NOINLINE int64_t append_across_blocks(const struct shmcoord_journal *journal,
						uint32_t partition, uint32_t type, const void *data,
						size_t size)
{
	struct shmcoord_record record = {.data = data, .size = (uint32_t)size, .type = type};
	struct sc_ring ring = sc_partition_ring(&journal->partitions, partition);
	return append_and_finish(journal, partition, &ring, &record, 1, sc_ring_record_words(size));
}

SC_FAST_PATH int64_t shmcoord_journal_append(struct shmcoord_journal *journal, uint32_t partition,
					     uint32_t type, const void *data, size_t size,
					     int64_t wait)
{
	if (sc_unlikely(!journal || !data || partition >= journal->partitions.count ||
			size >= journal->fast_below))
		return append_slowly(journal, partition, type, data, size, wait);
	struct sc_partition *shared = &journal->partitions.at[partition];
	if (sc_unlikely(!take_latch(journal, &shared->latch)))
		return append_slowly(journal, partition, type, data, size, wait);

	struct sc_ring ring = sc_partition_ring(&journal->partitions, partition);
	struct shmcoord_record record = {.data = data, .size = (uint32_t)size, .type = type};
	struct sc_draft_frame draft;
	if (sc_unlikely(!sc_ring_draft(&ring, &record, &draft)))
		return append_across_blocks(journal, partition, type, data, size);
	int64_t time = sc_bell_time();
	sc_ring_commit_draft(&shared->control, &draft, time);
	finish(journal, shared, time);
	return draft.seq;
}
