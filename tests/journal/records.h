/* SPDX-License-Identifier: MIT */
/* Journals and readers that are cleaned up, and records whose bytes follow from their type. */
#ifndef TESTS_JOURNAL_RECORDS_H
#define TESTS_JOURNAL_RECORDS_H

#include "../support/support.h"

#define SMALL 4096 /* the smallest partition */
#define SAMPLE_MAX 70000

typedef struct shmcoord_journal_options settings;

static inline void close_journal(void *journal)
{
	shmcoord_journal_close(journal);
}

static inline void close_reader(void *reader)
{
	shmcoord_reader_close(reader);
}

static inline struct shmcoord_journal *make_journal(struct shmcoord *segment, const char *name,
						    settings options)
{
	struct shmcoord_journal *journal = NULL;

	options.size = sizeof(options);
	require_ok(shmcoord_journal_open(segment, name, 0, &options, &journal));
	defer(close_journal, journal);
	return journal;
}

static inline struct shmcoord_journal *open_log(struct shmcoord *segment)
{
	return make_journal(segment, "log", (settings){0});
}

static inline struct shmcoord_reader *open_filtered(struct shmcoord_journal *journal,
						    uint32_t partition, int64_t start,
						    struct shmcoord_reader_options options)
{
	struct shmcoord_reader *reader = NULL;

	options.size = sizeof(options);
	require_ok(shmcoord_reader_open(journal, partition, start, &options, &reader));
	defer(close_reader, reader);
	return reader;
}

static inline struct shmcoord_reader *open_reader(struct shmcoord_journal *journal, int64_t start)
{
	return open_filtered(journal, 0, start, (struct shmcoord_reader_options){0});
}

static inline unsigned char sample_byte(uint32_t type, size_t index)
{
	return (unsigned char)((type * UINT64_C(2654435761) + index * 40503U) >> 13);
}

static inline struct shmcoord_record sample(unsigned char *bytes, uint32_t type, uint32_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = sample_byte(type, i);
	return (struct shmcoord_record){.data = bytes, .size = size, .type = type};
}

static inline int64_t append_sample(struct shmcoord_journal *journal, uint32_t type, uint32_t size)
{
	unsigned char bytes[SAMPLE_MAX];

	sample(bytes, type, size);
	const int64_t seq = shmcoord_journal_append(journal, 0, type, bytes, size, PATIENCE);
	require_range(seq, 0, INT64_MAX);
	return seq;
}

static inline void require_whole(const struct shmcoord_record *record)
{
	const unsigned char *bytes = record->data;

	require_equal((uintptr_t)bytes % 8, 0);
	for (size_t i = 0; i < record->size; i++)
		if (bytes[i] != sample_byte(record->type, i))
			fail_now("record %lld is wrong at byte %zu", (long long)record->seq, i);
}

static inline int64_t oldest_of(struct shmcoord_journal *journal)
{
	int64_t oldest = 0;

	require_ok(shmcoord_journal_subscribe(journal, 0, &oldest, NULL));
	return oldest;
}

static inline int64_t newest_of(struct shmcoord_journal *journal)
{
	int64_t newest = 0;

	require_ok(shmcoord_journal_subscribe(journal, 0, NULL, &newest));
	return newest;
}

/* Reads what there is, whose types must be their numbers, and all must be accounted for. */
static inline int64_t drain(struct shmcoord_reader *reader)
{
	struct shmcoord_record records[7];
	int64_t next = shmcoord_reader_position(reader);
	const int64_t accounted = next - shmcoord_reader_lost(reader);
	int64_t total = 0;

	for (int count; (count = shmcoord_reader_read(reader, 0, COUNT_OF(records), 0, records));) {
		require_range(count, 1, COUNT_OF(records));
		for (int i = 0; i < count; i++, total++) {
			require_range(records[i].seq, next, INT64_MAX);
			require_equal(records[i].type, records[i].seq);
			require_whole(&records[i]);
			next = records[i].seq + 1;
		}
	}
	require_equal(accounted + total + shmcoord_reader_lost(reader),
		      shmcoord_reader_position(reader));
	return total;
}

static inline void append_numbered(struct shmcoord_journal *journal, int count, uint32_t size)
{
	for (int64_t seq = newest_of(journal) + 1; count-- > 0; seq++)
		require_equal(append_sample(journal, (uint32_t)seq, size), seq);
}

#endif
