// SPDX-License-Identifier: MIT
// A ring's geometry, and writing to it.
#include "ring/append.h"

// Space is taken back a block at a time.
#define BLOCK_MAX UINT64_C(4096)
#define BLOCKS_MIN 16U

static uint64_t block_size(uint64_t size)
{
	return SC_MIN(size / BLOCKS_MIN, BLOCK_MAX);
}

uint64_t sc_ring_size_for(uint64_t bytes)
{
	uint64_t size = SHMCOORD_PARTITION_SIZE_MIN;
	while (size < bytes && size < SHMCOORD_PARTITION_SIZE_MAX)
		size *= 2;
	return size >= bytes ? size : 0;
}

uint64_t sc_ring_storage(uint64_t size)
{
	return size + size / block_size(size) * sizeof(struct sc_ring_mark);
}

int sc_ring_shape_verify(const struct sc_ring_shape *shape)
{
	bool sound =
		shape->size != 0 && sc_ring_size_for(shape->size) == shape->size && shape->ttl >= 0;
	return sound ? 0 : sc_ring_damaged();
}

void sc_ring_init(struct sc_ring *ring, const struct shmcoord *segment,
		  struct sc_ring_control *control, void *storage, const struct sc_ring_shape *shape)
{
	*ring = (struct sc_ring){
		.control = control,
		.words = storage,
		.mask = shape->size / sizeof(uint64_t) - 1,
		.block_shift =
			(uint32_t)__builtin_ctzll(block_size(shape->size) / sizeof(uint64_t)),
		.frame_words = SC_FRAME_STAMP + (shape->ttl != 0),
		.shape = *shape,
		.marks = (struct sc_ring_mark *)(void *)((char *)storage + shape->size),
		.segment = segment,
	};
}

void sc_ring_reset(const struct sc_ring *ring, int64_t seq)
{
	sc_poke(&ring->marks[0].at, 0);
	sc_poke(&ring->marks[0].seq, seq);
	sc_poke(&ring->control->floor, 0);
	sc_poke(&ring->control->base, seq);
	atomic_store(&ring->control->commit, sc_commit_word((struct sc_place){0, seq}));
}

// A frame is at least a block shorter than the ring, so the floor never passes the head.
static void make_room(const struct sc_ring *ring, uint64_t floor, uint64_t end)
{
	uint64_t blocks_reached = (end >> ring->block_shift) + 1;
	if (blocks_reached > floor + sc_ring_blocks(ring))
		atomic_store_explicit(&ring->control->floor, blocks_reached - sc_ring_blocks(ring),
				      memory_order_release);
	// Pairs with sc_ring_intact(): whoever sees a word overwritten sees the floor too.
	atomic_thread_fence(memory_order_release);
}

static void commit(const struct sc_ring *ring, struct sc_place head, struct sc_place end)
{
	sc_ring_set_marks(ring, head.at, end);
	sc_poke(&ring->control->base, head.seq);
	// The commit point. It pairs with the load in sc_ring_head().
	atomic_store_explicit(&ring->control->commit, sc_commit_word(end), memory_order_release);
}

static SC_NOINLINE uint64_t put_wrapped(const struct sc_ring *ring, uint64_t at, int64_t seq,
					const struct shmcoord_record records[], uint32_t count)
{
	return sc_frame_put_records(ring, ring->mask, at, seq, records, count);
}

int64_t sc_ring_append_sized(const struct sc_ring *ring, const struct shmcoord_record records[],
			     uint32_t count, uint64_t words, int64_t time, int64_t stamp)
{
	struct sc_place head;
	uint64_t floor = 0;
	if (!sc_ring_head(ring, &head, &floor))
		return sc_ring_damaged();
	struct sc_place end = {head.at + ring->frame_words + words, head.seq + count};
	make_room(ring, floor, end.at);

	uint64_t at = (head.at + ring->frame_words) & ring->mask;
	uint64_t total =
		at + words <= ring->mask + 1
			? sc_frame_put_records(ring, SC_UNWRAPPED, at, head.seq, records, count)
			: put_wrapped(ring, at, head.seq, records, count);
	if (ring->shape.ttl != 0)
		sc_ring_put_word(ring, head.at + SC_FRAME_STAMP, (uint64_t)stamp);
	sc_ring_put_word(ring, head.at + SC_FRAME_TIME, (uint64_t)time);
	sc_ring_put_word(ring, head.at + SC_FRAME_SEAL,
			 sc_sum_seal(total, (uint64_t)time, (uint64_t)stamp, end.at - head.at));
	commit(ring, head, end);
	return head.seq;
}

void sc_ring_skip_to(const struct sc_ring *ring, int64_t seq)
{
	struct sc_place head;
	uint64_t floor = 0;
	// No ring holds as many records as it has words, so then all before are lost too.
	if (!sc_ring_head(ring, &head, &floor) || head.at == 0 ||
	    (uint64_t)(seq - head.seq) > ring->mask) {
		sc_ring_reset(ring, seq);
	} else if (seq > head.seq) {
		struct sc_place end = {head.at + SC_FRAME_STAMP, seq};
		make_room(ring, floor, end.at);
		sc_frame_put_gap(ring, head, end);
		commit(ring, head, end);
	}
}

int sc_ring_measure(const struct sc_ring *ring, const struct shmcoord_record records[],
		    uint32_t count, uint64_t *words)
{
	uint32_t record_max = sc_ring_record_max(ring);
	uint64_t total = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (sc_unlikely(records[i].size > record_max))
			return sc_ring_refuse_size(ring, records[i].size);
		if (sc_unlikely(!records[i].data && records[i].size != 0))
			return sc_null_argument();
		total += sc_ring_record_words(records[i].size);
	}
	*words = total;
	if (count == 0)
		return sc_fail_static(EINVAL, "the batch of records is empty");
	if (total > sc_ring_room(ring))
		return sc_fail(EMSGSIZE,
			       "a batch that takes %llu bytes is too large, as %llu fit at once; "
			       "split it, or create the journal with a larger size",
			       (unsigned long long)total * 8,
			       (unsigned long long)sc_ring_room(ring) * 8);
	return 0;
}

int sc_ring_refuse_size(const struct sc_ring *ring, size_t size)
{
	uint32_t record_max = sc_ring_record_max(ring);
	return sc_fail(EMSGSIZE, "a record of %zu bytes is too large, as the limit is %u; %s", size,
		       record_max,
		       size > SHMCOORD_RECORD_MAX
			       ? "split it"
			       : "split it, or create the journal with a larger size");
}

int64_t sc_ring_append(const struct sc_ring *ring, const struct shmcoord_record records[],
		       uint32_t count, int64_t time)
{
	uint64_t words = 0;
	int result = sc_ring_measure(ring, records, count, &words);
	if (result < 0)
		return result;
	return sc_ring_append_sized(ring, records, count, words, time, sc_ring_stamp(ring));
}
