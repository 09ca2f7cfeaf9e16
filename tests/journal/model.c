/* SPDX-License-Identifier: MIT */
/* Seeded random appends and reads, beside a list of all that was appended. */
#include "records.h"

#define STEPS 3000
#define BATCH_MAX 6
#define READERS 3
#define READ_MAX 40

struct model {
	struct generator random;
	struct shmcoord_journal *journal;
	settings options;
	uint32_t size_max;
	int64_t next;
	uint32_t sizes[STEPS * BATCH_MAX];
	uint64_t starts[STEPS * BATCH_MAX + 1]; /* the bytes appended before each one's batch */
	struct {
		struct shmcoord_reader *reader;
		int64_t position;
		int64_t lost;
		bool filtered;
	} readers[READERS];
};

static bool passes(const struct shmcoord_record *record, void *context)
{
	(void)context;
	return record->size % 3 == 0;
}

static void append(struct model *model)
{
	static unsigned char bytes[BATCH_MAX][SAMPLE_MAX];
	struct shmcoord_record records[BATCH_MAX];
	const uint32_t count =
		random_below(&model->random, 2) ? 1 : 1 + random_below(&model->random, BATCH_MAX);
	const uint64_t start = model->starts[model->next];
	uint64_t end = start + (model->options.ttl ? 24 : 16);

	for (uint32_t i = 0; i < count; i++) {
		const uint32_t size = random_below(
			&model->random, random_below(&model->random, 16) ? 80 : model->size_max);

		records[i] = sample(bytes[i], (uint32_t)model->next + i, size);
		model->sizes[model->next + i] = size;
		model->starts[model->next + i] = start;
		end += 8 + (size + 7) / 8 * 8;
	}
	require_equal(count == 1
			      ? shmcoord_journal_append(model->journal, 0, records->type,
							records->data, records->size, 0)
			      : shmcoord_journal_append_many(model->journal, 0, records, count, 0),
		      model->next);
	model->next += count;
	model->starts[model->next] = end;
}

/* Space is taken back in blocks: a sixteenth of the ring, or 4 KiB if that is less. */
static int64_t oldest_in(const struct model *model)
{
	const uint64_t size = model->options.bytes;
	const uint64_t block = size / 16 < 4096 ? size / 16 : 4096;
	const uint64_t reached = (model->starts[model->next] / block + 1) * block;
	const int64_t capacity =
		model->options.capacity ? (int64_t)model->options.capacity : INT64_MAX;
	int64_t oldest = model->next;

	while (oldest > 0 && model->next - oldest < capacity &&
	       model->starts[oldest - 1] + size >= reached)
		oldest--;
	return oldest;
}

static void catch_up(struct model *model, uint32_t which)
{
	const int64_t gone = oldest_in(model) - model->readers[which].position;

	if (gone > 0) {
		model->readers[which].lost += gone;
		model->readers[which].position += gone;
	}
}

static void reopen(struct model *model, uint32_t which)
{
	const int64_t back = random_below(&model->random, 1U << random_below(&model->random, 12));
	const int64_t start = back < model->next ? model->next - back : 0;
	const bool filtered = random_below(&model->random, 2);

	if (model->readers[which].reader)
		undo_now(model->readers[which].reader);
	model->readers[which].reader = open_filtered(
		model->journal, 0, start,
		(struct shmcoord_reader_options){.predicate = filtered ? passes : NULL});
	model->readers[which].position = start;
	model->readers[which].lost = 0;
	model->readers[which].filtered = filtered;
	catch_up(model, which);
}

static void read_some(struct model *model, uint32_t which)
{
	struct shmcoord_record records[READ_MAX];
	const int max = 1 + (int)random_below(&model->random, READ_MAX);
	const int count =
		shmcoord_reader_read(model->readers[which].reader, 1, (uint32_t)max, 0, records);
	int64_t *position = &model->readers[which].position;
	int expected = 0;

	catch_up(model, which);
	for (; expected < max && *position < model->next; ++*position) {
		if (model->readers[which].filtered && model->sizes[*position] % 3 != 0)
			continue;
		require_range(expected, 0, count - 1);
		const struct shmcoord_record *record = &records[expected++];
		require_equal(record->seq, *position);
		require_equal(record->type, *position);
		require_equal(record->size, model->sizes[*position]);
		require_whole(record);
	}
	require_equal(count, expected);
}

static void run(uint32_t stream, settings options, uint32_t size_max)
{
	struct shmcoord *segment = open_segment(0);
	struct model *model = test_memory(sizeof(*model));

	model->random = generator_start(stream);
	model->options = options;
	model->size_max = size_max;
	model->journal = make_journal(segment, "log", options);
	for (uint32_t which = 0; which < READERS; which++)
		reopen(model, which);
	for (int step = 0; step < STEPS; step++) {
		/* The later a reader, the less often it reads. */
		const uint32_t which =
			random_below(&model->random, 1 + random_below(&model->random, READERS));
		const uint32_t choice = random_below(&model->random, 20);

		if (choice < 15)
			append(model);
		else
			(choice < 19 ? read_some : reopen)(model, which);
		require_equal(oldest_of(model->journal), oldest_in(model));
		require_equal(newest_of(model->journal), model->next - 1);
		require_equal(shmcoord_reader_position(model->readers[which].reader),
			      model->readers[which].position);
		require_equal(shmcoord_reader_lost(model->readers[which].reader),
			      model->readers[which].lost);
	}
	require_sound(segment);
}

TEST(the_smallest_ring)
{
	run(0, (settings){.bytes = SMALL}, 600);
}

TEST(a_ring_of_many_windows)
{
	run(1, (settings){.bytes = 1 << 18}, 40000);
}

TEST(a_ring_with_a_capacity)
{
	run(2, (settings){.bytes = 1 << 14, .capacity = 50}, 2000);
}

TEST(a_ring_with_a_time_to_live)
{
	run(3, (settings){.bytes = 1 << 15, .ttl = 100 * PATIENCE}, 4000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(the_smallest_ring),
		ENTRY(a_ring_of_many_windows),
		ENTRY(a_ring_with_a_capacity),
		ENTRY(a_ring_with_a_time_to_live),
	};

	return RUN_TESTS(tests);
}
