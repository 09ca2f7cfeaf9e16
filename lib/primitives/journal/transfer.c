// SPDX-License-Identifier: MIT
// A journal in a dump: its settings and id, then each partition's batches and next number.
#include "objects/transfer.h"

#include "primitives/journal/journal.h"
#include "ring/append.h"
#include "ring/cursor.h"

#include <stdlib.h>

// A running writer is soon done.
#define WRITER_WAIT SC_MS(100)

// The least that a record takes in a dump.
#define RECORD_FIELDS 8U

static int save_batches(struct sc_cursor *cursor, struct sc_packer *packer)
{
	const struct sc_ring *ring = cursor->ring;
	struct shmcoord_record record;
	size_t count_at = 0;
	uint64_t count = 0;
	int result = sc_cursor_refresh(cursor);
	while (result >= 0 && !packer->out_of_memory &&
	       (result = sc_cursor_take(cursor, 1, &record)) > 0) {
		if (count == 0) {
			sc_put64(packer, (uint64_t)record.seq);
			count_at = packer->size;
			sc_put64(packer, 0);
			sc_put64(packer, (uint64_t)record.time);
			int64_t age =
				ring->shape.ttl != 0 ? sc_now(ring->segment) - cursor->stamp : 0;
			sc_put64(packer, (uint64_t)SC_MAX(age, 0));
		}
		sc_put32(packer, record.type);
		sc_put_bytes(packer, record.data, record.size);
		sc_patch64(packer, count_at, ++count);
		if (sc_cursor_between_batches(cursor))
			count = 0;
		sc_cursor_release(cursor);
	}
	sc_put64(packer, (uint64_t)sc_cursor_position(cursor));
	sc_put64(packer, 0);
	return SC_MIN(result, 0);
}

static int save(const struct sc_ref *ref, struct sc_packer *packer)
{
	struct sc_partitions partitions;
	int result = sc_partitions_map(&partitions, ref);
	sc_put32(packer, partitions.count);
	sc_put64(packer, partitions.first.shape.size);
	sc_put64(packer, partitions.first.shape.capacity);
	sc_put64(packer, (uint64_t)partitions.first.shape.ttl);
	sc_put64(packer, partitions.id.word[0]);
	sc_put64(packer, partitions.id.word[1]);
	for (uint32_t i = 0; result == 0 && i < partitions.count; i++) {
		struct sc_ring ring = sc_partition_ring(&partitions, i);
		struct sc_cursor cursor;
		result = sc_cursor_open(&cursor, &ring, SHMCOORD_OLDEST);
		if (result == 0)
			result = save_batches(&cursor, packer);
		sc_cursor_close(&cursor);
	}
	return result;
}

// `stamp` is the last batch's, and becomes this one's.
static int load_batch(const struct sc_ring *ring, struct sc_unpacker *unpacker, uint32_t count,
		      int64_t now, int64_t *stamp)
{
	struct shmcoord_record *records = calloc(count, sizeof(*records));
	if (!records)
		return sc_no_memory();
	int64_t time = (int64_t)sc_get64(unpacker);
	uint64_t age = sc_get64(unpacker);
	for (uint32_t i = 0; i < count; i++) {
		records[i].type = sc_get32(unpacker);
		records[i].data = sc_get_bytes(unpacker, &records[i].size);
	}
	uint64_t words = 0;
	int result = 0;
	if (unpacker->malformed || age > INT64_MAX ||
	    sc_ring_measure(ring, records, count, &words) < 0) {
		result = sc_fail_malformed("a journal has a batch that it cannot hold");
	} else {
		*stamp = SC_MAX(*stamp, now - (int64_t)age);
		(void)sc_ring_append_sized(ring, records, count, words, time,
					   ring->shape.ttl != 0 ? *stamp : 0);
	}
	free(records);
	return result;
}

static int load_ring(const struct sc_ring *ring, struct sc_unpacker *unpacker)
{
	int64_t now = sc_now(ring->segment);
	int64_t stamp = INT64_MIN;
	for (uint64_t next = 0;;) {
		uint64_t seq = sc_get64(unpacker);
		uint64_t count = sc_get64(unpacker);
		if (seq < next || seq >= SC_RING_PLAUSIBLE / 2 ||
		    count > SC_MIN(unpacker->left / RECORD_FIELDS, ring->mask))
			return sc_fail_malformed("a journal's records are misnumbered");
		sc_ring_skip_to(ring, (int64_t)seq);
		int result =
			count > 0 ? load_batch(ring, unpacker, (uint32_t)count, now, &stamp) : 0;
		if (result < 0 || count == 0)
			return result;
		next = seq + count;
	}
}

static int load(const struct sc_ref *ref, struct sc_unpacker *unpacker, bool moved)
{
	uint32_t count = sc_get32(unpacker);
	struct sc_ring_shape shape = {0};
	shape.size = sc_get64(unpacker);
	shape.capacity = sc_get64(unpacker);
	shape.ttl = (int64_t)sc_get64(unpacker);
	struct shmcoord_id id;
	id.word[0] = sc_get64(unpacker);
	id.word[1] = sc_get64(unpacker);
	if (count == 0 || count > SHMCOORD_PARTITIONS_MAX || sc_ring_shape_verify(&shape) < 0)
		return sc_fail_malformed("a journal has settings that none can have");
	struct sc_partitions partitions = {0};
	int result = sc_journal_build(ref, shape, count, moved ? &id : NULL);
	if (result == 0)
		result = sc_partitions_map(&partitions, ref);
	for (uint32_t i = 0; result == 0 && i < partitions.count; i++) {
		struct sc_ring ring = sc_partition_ring(&partitions, i);
		result = load_ring(&ring, unpacker);
	}
	return result;
}

// The note tells our seizure from the append of another thread of ours.
static void let_go(const struct sc_ref *ref)
{
	struct sc_partitions partitions;
	(void)sc_partitions_map(&partitions, ref);
	for (uint32_t i = 0; i < partitions.count; i++) {
		struct sc_latch *latch = &partitions.at[i].latch;
		struct sc_state state = sc_hold_read(&latch->hold);
		if (sc_owner(state) == sc_self(ref->segment) &&
		    atomic_load(&latch->hold.note) == state.low)
			sc_latch_release(ref->segment, latch);
	}
}

static int seize(const struct sc_ref *ref, bool force)
{
	struct sc_partitions partitions;
	if (sc_partitions_map(&partitions, ref) < 0)
		return force ? 0 : -EUCLEAN;
	for (uint32_t i = 0; i < partitions.count; i++) {
		struct sc_latch *latch = &partitions.at[i].latch;
		if (sc_latch_seize(ref->segment, latch) >= 0 ||
		    sc_latch_acquire(ref->segment, latch, WRITER_WAIT, "this journal") >= 0) {
			atomic_store(&latch->hold.note, atomic_load(&latch->hold.low));
		} else if (!force) {
			let_go(ref);
			return -EBUSY;
		}
	}
	return 0;
}

static int64_t used_at(const struct sc_ref *ref)
{
	struct sc_partitions partitions;
	(void)sc_partitions_map(&partitions, ref);
	int64_t latest = 0;
	for (uint32_t i = 0; i < partitions.count; i++) {
		int64_t time = sc_peek(&partitions.at[i].bell.used_at);
		latest = SC_MAX(latest, time);
	}
	return latest;
}

const struct sc_transfer sc_journal_transfer = {save, load, seize, let_go, used_at};
