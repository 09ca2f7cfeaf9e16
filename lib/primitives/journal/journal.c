// SPDX-License-Identifier: MIT
// Creating and opening journals, and asking about them.
#include "primitives/journal/journal.h"

#define DEFAULT_BYTES (UINT64_C(4) << 20)
#define DEFAULT_PARTITION_BYTES (UINT64_C(128) << 10)

struct settings {
	struct sc_ring_shape shape;
	uint32_t count;
};

static struct sc_journal *journal_of(const struct sc_ref *ref)
{
	return (struct sc_journal *)(void *)ref->object->body;
}

int sc_journal_build(const struct sc_ref *ref, struct sc_ring_shape shape, uint32_t count,
		     const struct shmcoord_id *id)
{
	struct sc_journal *journal = journal_of(ref);
	const uint64_t *key = ref->object->key;
	shape.key = sc_hash(key[0], &key[1], sizeof(key[1]));
	journal->shape = shape;
	journal->partition_count = count;
	journal->id = id ? *id : sc_id_make(key, 0, 0);
	int result = sc_object_grow(ref, SC_EXTENT_PARTITIONS, count * sizeof(struct sc_partition),
				    NULL);
	return result < 0 ? result
			  : sc_object_grow(ref, SC_EXTENT_RINGS,
					   count * sc_ring_storage(shape.size), NULL);
}

int sc_partitions_map(struct sc_partitions *partitions, const struct sc_ref *ref)
{
	const struct sc_journal *journal = journal_of(ref);
	struct sc_ring_shape shape = journal->shape;
	uint32_t count = journal->partition_count;
	*partitions = (struct sc_partitions){.id = journal->id};
	// On a read-only segment the record may be reused under us: use only the copies.
	atomic_signal_fence(memory_order_seq_cst);
	if (count == 0 || count > SHMCOORD_PARTITIONS_MAX || sc_ring_shape_verify(&shape) < 0)
		return sc_damaged("a journal has settings that none can have");
	uint64_t storage = sc_ring_storage(shape.size);
	struct sc_partition *at = sc_extent_at(ref, SC_EXTENT_PARTITIONS, count * sizeof(*at));
	void *rings = sc_extent_at(ref, SC_EXTENT_RINGS, count * storage);
	if (!at || !rings)
		return sc_damaged("a journal's memory lies outside the file");
	sc_ring_init(&partitions->first, ref->segment, &at->control, rings, &shape);
	partitions->at = at;
	partitions->count = count;
	partitions->record_max = sc_ring_record_max(&partitions->first);
	partitions->stride = storage / sizeof(uint64_t);
	return 0;
}

static uint64_t default_size(const struct shmcoord *segment, uint32_t count)
{
	uint64_t size = sc_ring_size_for(SC_MAX(DEFAULT_BYTES / count, DEFAULT_PARTITION_BYTES));
	while (size > SHMCOORD_PARTITION_SIZE_MIN &&
	       size * count > sc_bytes_of(segment->identity.max_pages) / 4)
		size /= 2;
	return size;
}

static int read_settings(const struct shmcoord *segment,
			 const struct shmcoord_journal_options *given, struct settings *out)
{
	struct shmcoord_journal_options options;
	int result = sc_options_read(given, &options, sizeof(options));
	if (result < 0)
		return result;
	if (options.partitions > SHMCOORD_PARTITIONS_MAX)
		return sc_fail(EINVAL, "a journal cannot have %llu partitions; the limit is %d",
			       (unsigned long long)options.partitions, SHMCOORD_PARTITIONS_MAX);
	if (options.ttl < 0)
		return sc_fail(EINVAL, "a journal's time to live cannot be negative; 0 is none");
	out->count = (uint32_t)SC_MAX(options.partitions, 1);
	out->shape = (struct sc_ring_shape){
		.size = options.bytes == 0 ? default_size(segment, out->count)
					   : sc_ring_size_for((options.bytes - 1) / out->count + 1),
		.capacity = options.capacity,
		.ttl = options.ttl == SHMCOORD_FOREVER ? 0 : options.ttl,
	};
	if (out->shape.size == 0)
		return sc_fail(EINVAL,
			       "a partition cannot have %llu bytes, as the limit is 1 GiB; use "
			       "more partitions",
			       (unsigned long long)(options.bytes / out->count));
	return 0;
}

static int init(const struct sc_ref *ref, const void *context)
{
	const struct settings *settings = context;
	return sc_journal_build(ref, settings->shape, settings->count, NULL);
}

int shmcoord_journal_open(struct shmcoord *segment, const char *name, unsigned flags,
			  const struct shmcoord_journal_options *options,
			  struct shmcoord_journal **out)
{
	struct settings settings;
	int result =
		segment && out ? read_settings(segment, options, &settings) : sc_null_argument();
	if (result < 0)
		return result;
	struct sc_recipe recipe = {SHMCOORD_KIND_JOURNAL, init, &settings};
	void *handle = NULL;
	result = sc_handle_open(segment, name, flags, &recipe, sizeof(**out), &handle);
	if (result < 0)
		return result;
	struct shmcoord_journal *journal = handle;
	result = sc_journal_confirm(journal,
				    sc_partitions_map(&journal->partitions, &journal->handle.ref));
	if (result < 0) {
		sc_handle_close(handle);
		return result;
	}
	const struct sc_ring *ring = &journal->partitions.first;
	journal->fast_below = ring->shape.ttl == 0 ? sizeof(uint64_t) << ring->block_shift : 0;
	*out = journal;
	return 0;
}

void shmcoord_journal_close(struct shmcoord_journal *journal)
{
	sc_handle_close(journal ? &journal->handle : NULL);
}

int sc_journal_look(struct shmcoord_journal *journal, uint32_t partition)
{
	if (!journal)
		return sc_null_argument();
	if (partition >= journal->partitions.count)
		return sc_fail(EINVAL,
			       "the journal has no partition %u; it has %u, numbered from 0",
			       partition, journal->partitions.count);
	return sc_handle_look(&journal->handle);
}

int shmcoord_journal_id(struct shmcoord_journal *journal, struct shmcoord_id *out)
{
	int result = out ? sc_journal_look(journal, 0) : sc_null_argument();
	if (result == 0)
		*out = journal->partitions.id;
	return result;
}

int shmcoord_journal_partitions(struct shmcoord_journal *journal)
{
	int result = sc_journal_look(journal, 0);
	return result < 0 ? result : (int)journal->partitions.count;
}

int shmcoord_journal_record_max(struct shmcoord_journal *journal)
{
	int result = sc_journal_look(journal, 0);
	return result < 0 ? result : (int)journal->partitions.record_max;
}

int shmcoord_journal_partition_of(struct shmcoord_journal *journal, const void *key, size_t size)
{
	int result = key || size == 0 ? sc_journal_look(journal, 0) : sc_null_argument();
	return result < 0 ? result : (int)(sc_hash(0, key, size) % journal->partitions.count);
}

int shmcoord_journal_subscribe(struct shmcoord_journal *journal, uint32_t partition,
			       int64_t *oldest, int64_t *newest)
{
	int result = sc_journal_look(journal, partition);
	if (result < 0)
		return result;
	struct sc_ring ring = sc_partition_ring(&journal->partitions, partition);
	struct sc_ring_bounds bounds;
	result = sc_journal_confirm(journal, sc_ring_bounds(&ring, &bounds));
	if (result < 0)
		return result;
	if (oldest)
		*oldest = bounds.oldest;
	if (newest)
		*newest = bounds.next - 1;
	return 0;
}
