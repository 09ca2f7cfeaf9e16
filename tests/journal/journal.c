/* SPDX-License-Identifier: MIT */
/* What one process sees of a journal. */
#include <time.h>

#include "records.h"

static struct shmcoord_journal *fresh(settings options)
{
	return make_journal(open_segment(0), "log", options);
}

static int64_t wall(clockid_t clock)
{
	struct timespec time;

	require_ok(clock_gettime(clock, &time));
	return SHMCOORD_SEC(time.tv_sec) + time.tv_nsec;
}

TEST(records_are_numbered_from_zero_and_timed)
{
	struct shmcoord_journal *journal = fresh((settings){0});
	struct shmcoord_record records[4];

	require_equal(oldest_of(journal), 0);
	require_equal(newest_of(journal), -1);
	const int64_t before = wall(CLOCK_REALTIME_COARSE);
	require_equal(shmcoord_journal_append(journal, 0, UINT32_MAX, "one", 4, 0), 0);
	require_equal(shmcoord_journal_append(journal, 0, 2, NULL, 0, 0), 1);
	require_equal(newest_of(journal), 1);
	require_equal(shmcoord_reader_read(open_reader(journal, 0), 1, 4, 0, records), 2);
	require_text(records[0].data, "one");
	require_equal(records[0].type, UINT32_MAX);
	require_equal(records[1].seq, 1);
	require_equal(records[1].size, 0);
	require_range(records[0].time, before, records[1].time);
	require_range(records[1].time, before, wall(CLOCK_REALTIME));
}

TEST(every_size_arrives_whole)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_journal *journal = open_log(segment);
	struct shmcoord_reader *reader = open_reader(journal, 0);

	for (uint32_t size = 0; size < 300; size++)
		append_numbered(journal, 1, size);
	append_numbered(journal, 2, 65536);
	require_equal(drain(reader), 302);
	require_equal(shmcoord_journal_record_max(journal), SHMCOORD_RECORD_MAX);
	require_sound(segment);
}

TEST(the_largest_record_fits_wherever_the_head_is)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_journal *journal = make_journal(segment, "log", (settings){.bytes = SMALL});
	struct shmcoord_reader *reader = open_reader(journal, 0);
	const int max = shmcoord_journal_record_max(journal);

	require_range(max, SMALL * 7 / 8, SMALL);
	for (int round = 0; round < 600; round++) {
		append_numbered(journal, 1, round % 2 ? (uint32_t)max : 0);
		require_equal(drain(reader), 1);
	}
	require_sound(segment);
}

TEST(what_is_refused_changes_nothing)
{
	struct shmcoord_journal *journal = fresh((settings){.bytes = 2UL * SMALL, .partitions = 2});
	const uint32_t max = (uint32_t)shmcoord_journal_record_max(journal);
	const void *data = test_memory(SMALL);
	struct shmcoord_record records[] = {{.data = data, .size = max}, {.data = data, .size = 1}};
	struct shmcoord_reader *reader = open_reader(journal, 0);
	struct shmcoord_reader *other = NULL;

	append_numbered(journal, 3, 10);
	require_error(shmcoord_journal_append(journal, 0, 0, data, max + 1, 0), -EMSGSIZE, "limit");
	require_error(shmcoord_journal_append(journal, 0, 0, data, (size_t)1 << 32, 0), -EMSGSIZE,
		      "4294967296");
	require_error(shmcoord_journal_append_many(journal, 0, records, 2, 0), -EMSGSIZE, "batch");
	require_error(shmcoord_journal_append_many(journal, 0, records, 0, 0), -EINVAL, "empty");
	require_error(shmcoord_journal_append(journal, 0, 0, NULL, 1, 0), -EINVAL, "NULL");
	require_error(shmcoord_journal_append(journal, 2, 0, data, 1, 0), -EINVAL, "partition 2");
	require_error(shmcoord_journal_subscribe(journal, 2, NULL, NULL), -EINVAL, "partition 2");
	require_error(shmcoord_reader_open(journal, 2, 0, NULL, &other), -EINVAL, "partition 2");
	require_error(shmcoord_reader_open(journal, 0, 4, NULL, &other), -ERANGE,
		      "next record is 3");
	require_error(shmcoord_reader_open(journal, 0, -1, NULL, &other), -EINVAL, "from 0");
	require_error(shmcoord_reader_read(reader, 2, 1, 0, records), -EINVAL, "less than");
	require_equal(shmcoord_journal_append(NULL, 0, 0, data, 1, 0), -EINVAL);
	require_equal(shmcoord_reader_read(NULL, 0, 1, 0, records), -EINVAL);
	require_equal(shmcoord_reader_read(reader, 0, 0, 0, NULL), 0);
	require_equal(drain(reader), 3);
}

static int try_create(struct shmcoord *segment, settings options)
{
	struct shmcoord_journal *journal = NULL;

	options.size = sizeof(options);
	const int result = shmcoord_journal_open(segment, "bad", 0, &options, &journal);
	shmcoord_journal_close(journal);
	return result;
}

TEST(settings_out_of_range_are_refused)
{
	struct shmcoord *segment = open_segment(0);

	require_error(try_create(segment, (settings){.partitions = 1025}), -EINVAL, "1024");
	require_error(try_create(segment, (settings){.bytes = UINT64_MAX}), -EINVAL, "1 GiB");
	require_error(try_create(segment, (settings){.ttl = -1}), -EINVAL, "negative");
	require_equal(try_create(segment, (settings){.bytes = 1ULL << 40, .partitions = 1024}),
		      -ENOSPC);
	require_equal(shmcoord_object_exists(segment, "bad"), 0);
	require_sound(segment);
}

TEST(the_smallest_segment_has_room_for_a_default_journal)
{
	struct shmcoord *segment = open_segment_at(
		test_segment(), (struct shmcoord_options){.max_size = SHMCOORD_SIZE_MIN});

	append_numbered(open_log(segment), 9, 65536);
	require_sound(segment);
}

TEST(partitions_are_apart_and_keys_choose_among_them)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_journal *journal =
		make_journal(segment, "log", (settings){.partitions = 3});
	int64_t counts[3] = {0};

	require_equal(shmcoord_journal_partitions(open_log(segment)), 3);
	for (uint32_t key = 0; key < 300; key++) {
		const int partition = shmcoord_journal_partition_of(journal, &key, sizeof(key));

		require_range(partition, 0, 2);
		require_equal(shmcoord_journal_append(journal, (uint32_t)partition,
						      (uint32_t)counts[partition], NULL, 0, 0),
			      counts[partition]);
		counts[partition]++;
	}
	const struct shmcoord_journal_info *info = inspect_object(segment, "log")->journal;
	for (uint32_t i = 0; i < 3; i++) {
		require_range(counts[i], 70, 130);
		require_equal(info->partitions[i]->newest, counts[i] - 1);
		require_equal(
			drain(open_filtered(journal, i, 0, (struct shmcoord_reader_options){0})),
			counts[i]);
	}
	require_sound(segment);
}

static bool is_even(const struct shmcoord_record *record, void *context)
{
	(void)context;
	return record->seq % 2 == 0;
}

static void spell(struct shmcoord_record *record, void *buffer)
{
	record->size = (uint32_t)snprintf(buffer, 16, "number %u", record->type) + 1;
	record->data = buffer;
}

TEST(min_and_max_count_what_passes_and_only_that_is_projected)
{
	struct shmcoord_journal *journal = fresh((settings){0});
	struct shmcoord_reader *reader = open_filtered(
		journal, 0, 0,
		(struct shmcoord_reader_options){
			.predicate = is_even, .projection = spell, .context = test_memory(16)});
	struct shmcoord_record records[8];

	append_numbered(journal, 8, 3);
	require_equal(shmcoord_reader_read(reader, 1, 2, 0, records), 2);
	require_text(records[0].data, "number 0");
	require_text(records[1].data, "number 2");
	require_equal(shmcoord_reader_position(reader), 3);
	require_equal(shmcoord_reader_read(reader, 3, 8, SHMCOORD_MS(1), records), 2);
	require_equal(records[1].seq, 6);
	require_equal(shmcoord_reader_position(reader), 8);
	require_equal(shmcoord_reader_lost(reader), 0);
}

TEST(records_outlast_their_overwriting_until_the_next_read)
{
	struct shmcoord_journal *journal = fresh((settings){.bytes = 1 << 20});
	struct shmcoord_reader *reader = open_reader(journal, 0);
	struct shmcoord_record *records = test_memory(5000 * sizeof(*records));

	append_numbered(journal, 5000, 100);
	require_equal(shmcoord_reader_read(reader, 0, 5000, 0, records), 5000);
	append_numbered(journal, 40, 65536);
	undo_now(journal);
	for (int i = 0; i < 5000; i++)
		require_whole(&records[i]);
	require_range(drain(reader), 14, 15);
}

TEST(records_expire_and_numbering_goes_on)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_journal *brief =
		make_journal(segment, "a", (settings){.ttl = SHMCOORD_MS(20)});
	struct shmcoord_journal *lasting =
		make_journal(segment, "b", (settings){.ttl = 10 * PATIENCE});
	struct shmcoord_reader *reader = open_reader(brief, 0);

	append_numbered(brief, 500, 100);
	append_numbered(lasting, 500, 100);
	outlast(SHMCOORD_MS(20));
	require_equal(oldest_of(brief), 500);
	require_equal(newest_of(brief), 499);
	require_equal(drain(reader), 0);
	require_equal(shmcoord_reader_lost(reader), 500);
	require_equal(shmcoord_reader_lost(open_reader(brief, 100)), 400);
	require_equal(append_sample(brief, 500, 0), 500);
	require_equal(drain(open_reader(lasting, 0)), 500);
	require_sound(segment);
}

TEST(the_oldest_is_the_first_that_has_not_expired)
{
	const int64_t ttl = SHMCOORD_MS(200);
	struct shmcoord_journal *journal = fresh((settings){.ttl = ttl});

	append_numbered(journal, 333, 100);
	outlast(ttl);
	const int64_t start = now();
	append_numbered(journal, 444, 100);
	const int64_t oldest = oldest_of(journal);
	require_range(oldest, 333, now() - start < ttl ? 333 : 777);
}

TEST(a_position_is_not_applied_to_a_recreated_journal)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_reader_options options = {.size = sizeof(options)};
	struct shmcoord_journal *journal = open_log(segment);
	struct shmcoord_reader *reader = NULL;

	require_ok(shmcoord_journal_id(journal, &options.journal));
	open_filtered(journal, 0, 0, options);
	require_range(shmcoord_object_delete(segment, "log", 0), 0, 1);
	require_equal(shmcoord_journal_append(journal, 0, 0, "", 0, 0), -EIDRM);
	require_error(shmcoord_reader_open(open_log(segment), 0, 0, &options, &reader), -ESTALE,
		      "another journal");
}

TEST(a_copy_has_the_same_records_and_another_id)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_journal *journal =
		make_journal(segment, "log", (settings){.bytes = SMALL, .ttl = 10 * PATIENCE});
	struct shmcoord_record first[2];
	struct shmcoord_id ids[2];

	append_numbered(journal, 1000, 33);
	require_range(shmcoord_object_copy(segment, "log", segment, "copy", 0), 0, 1);
	struct shmcoord_journal *both[] = {journal, make_journal(segment, "copy", (settings){0})};
	for (int i = 0; i < 2; i++) {
		struct shmcoord_reader *reader = open_reader(both[i], SHMCOORD_OLDEST);

		require_ok(shmcoord_journal_id(both[i], &ids[i]));
		require_equal(shmcoord_reader_read(reader, 1, 1, 0, &first[i]), 1);
		require_equal(drain(reader), 999 - oldest_of(journal));
	}
	require_equal(first[1].time, first[0].time);
	require(memcmp(&ids[0], &ids[1], sizeof(ids[0])) != 0);
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(records_are_numbered_from_zero_and_timed),
		ENTRY(every_size_arrives_whole),
		ENTRY(the_largest_record_fits_wherever_the_head_is),
		ENTRY(what_is_refused_changes_nothing),
		ENTRY(settings_out_of_range_are_refused),
		ENTRY(the_smallest_segment_has_room_for_a_default_journal),
		ENTRY(partitions_are_apart_and_keys_choose_among_them),
		ENTRY(min_and_max_count_what_passes_and_only_that_is_projected),
		ENTRY(records_outlast_their_overwriting_until_the_next_read),
		ENTRY(records_expire_and_numbering_goes_on),
		ENTRY(the_oldest_is_the_first_that_has_not_expired),
		ENTRY(a_position_is_not_applied_to_a_recreated_journal),
		ENTRY(a_copy_has_the_same_records_and_another_id),
	};

	return RUN_TESTS(tests);
}
