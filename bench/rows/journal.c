/* SPDX-License-Identifier: MIT */
/* Journals, beside the rings of libqb and Concurrency Kit. Every ring has 4 MiB. */
#include "rows/flow.h"
#include "trial/process.h"

#include <errno.h>
#include <stdlib.h>

#ifdef HAVE_CK
#include <ck_ring.h>
#endif
#ifdef HAVE_LIBQB
#include <qb/qbrb.h>
#endif

#define RING_BYTES (4 << 20) /* a journal's default */
#define BATCH 32
#define READ_MAX 256
#define FILTER_PASSES 16 /* one record in this many */

struct item {
	uint64_t word[8];
};

static struct shmcoord_journal *open_journal(struct shmcoord *segment, uint64_t bytes)
{
	const struct shmcoord_journal_options options = {.size = sizeof(options), .bytes = bytes};
	struct shmcoord_journal *journal = NULL;

	BENCH_OK(shmcoord_journal_open(segment, "j", 0, &options, &journal));
	return journal;
}

static struct shmcoord_reader *open_reader(struct shmcoord_journal *journal, int64_t start,
					   const struct shmcoord_reader_options *options)
{
	struct shmcoord_reader *reader = NULL;

	BENCH_OK(shmcoord_reader_open(journal, 0, start, options, &reader));
	return reader;
}

static size_t record_size(const struct bench_trial *trial)
{
	size_t size = (size_t)trial->param[BENCH_RECORD_SIZE];

	if (size != 0 && size != 8 && size < 16)
		bench_fail("a record must have room for its number: give 8 bytes, or 16 or more");
	return size ? size : sizeof(struct item);
}

static _Noreturn void write_singly(struct shmcoord_journal *journal, size_t size)
{
	void *record = bench_shared(size);

	for (uint64_t number = 0;; number++) {
		bench_stamp(record, size, number);
		BENCH_CHECK(shmcoord_journal_append(journal, 0, (uint32_t)number, record, size,
						    SHMCOORD_FOREVER) >= 0);
	}
}

static _Noreturn void write_batches(struct shmcoord_journal *journal, size_t size)
{
	char *data = bench_shared(BATCH * size);
	struct shmcoord_record records[BATCH];

	for (size_t i = 0; i < BATCH; i++)
		records[i] =
			(struct shmcoord_record){.data = data + i * size, .size = (uint32_t)size};
	for (uint64_t number = 0;;) {
		for (size_t i = 0; i < BATCH; i++, number++) {
			records[i].type = (uint32_t)number;
			bench_stamp(data + i * size, size, number);
		}
		BENCH_CHECK(shmcoord_journal_append_many(journal, 0, records, BATCH,
							 SHMCOORD_FOREVER) >= 0);
	}
}

/* With one writer, a record's number is its sequence number. */
static uint64_t read_and_check(struct shmcoord_reader *reader, size_t size, bool one_writer)
{
	struct shmcoord_record records[READ_MAX];
	uint32_t max = size < 1024 ? READ_MAX : 4;
	int count = shmcoord_reader_read(reader, 1, max, SHMCOORD_FOREVER, records);

	BENCH_CHECK(count > 0);
	for (const struct shmcoord_record *record = records; record < records + count; record++) {
		BENCH_CHECK(record->size == size);
		uint64_t number = bench_stamp_of(record->data, size);
		BENCH_CHECK(one_writer ? number == (uint64_t)record->seq
				       : (uint32_t)number == record->type);
	}
	return (uint64_t)count;
}

static void stream(struct bench_trial *trial, void (*write)(struct shmcoord_journal *, size_t),
		   int64_t writers, int64_t readers)
{
	struct shmcoord_journal *journal = open_journal(bench_segment(), 0);
	struct shmcoord_reader *reader = open_reader(journal, 0, NULL);
	struct bench_flow flow = {.trial = trial};
	size_t size = record_size(trial);

	for (int64_t i = 1; i < readers; i++)
		if (bench_fork() == 0)
			for (;;)
				read_and_check(reader, size, writers == 1);
	for (int64_t i = 0; i < writers; i++)
		if (bench_fork() == 0)
			write(journal, size);
	while (bench_flowing(&flow, read_and_check(reader, size, writers == 1)))
		;
}

static void ours_stream(struct bench_trial *trial)
{
	stream(trial, write_singly, 1, 1);
}

static void ours_batches(struct bench_trial *trial)
{
	stream(trial, write_batches, 1, 1);
}

static void ours_writers(struct bench_trial *trial)
{
	stream(trial, write_singly, trial->param[BENCH_PROCESSES], 1);
}

static void ours_readers(struct bench_trial *trial)
{
	stream(trial, write_singly, 1, trial->param[BENCH_PROCESSES]);
}

#ifdef HAVE_CK
CK_RING_PROTOTYPE(item, item)

static inline void ck_stream(struct bench_trial *trial, bool many_writers)
{
	ck_ring_t *ring = bench_shared(sizeof(*ring));
	struct item *buffer = bench_shared(RING_BYTES);
	struct bench_flow flow = {.trial = trial};
	struct item item = {{0}};

	ck_ring_init(ring, RING_BYTES / sizeof(item));
	if (bench_fork() == 0)
		for (uint64_t number = 0;; number++) {
			bench_stamp(&item, sizeof(item), number);
			while (many_writers ? !ck_ring_enqueue_mpsc_item(ring, buffer, &item)
					    : !ck_ring_enqueue_spsc_item(ring, buffer, &item))
				ck_pr_stall();
		}
	uint64_t number = 0;
	do {
		while (many_writers ? !ck_ring_dequeue_mpsc_item(ring, buffer, &item)
				    : !ck_ring_dequeue_spsc_item(ring, buffer, &item))
			ck_pr_stall();
		BENCH_CHECK(bench_stamp_of(&item, sizeof(item)) == number++);
	} while (bench_flowing(&flow, 1));
}

static void ck_mpsc(struct bench_trial *trial)
{
	ck_stream(trial, true);
}

static void ck_spsc(struct bench_trial *trial)
{
	ck_stream(trial, false);
}
#else
#define ck_mpsc NULL
#define ck_spsc NULL
#endif

#ifdef HAVE_LIBQB
/* A name with a slash keeps its files in the trial's directory. */
static void libqb(struct bench_trial *trial)
{
	qb_ringbuffer_t *ring =
		qb_rb_open("./ring", RING_BYTES, QB_RB_FLAG_CREATE | QB_RB_FLAG_SHARED_PROCESS, 0);
	struct bench_flow flow = {.trial = trial};
	struct item item = {{0}};

	if (!ring)
		bench_fail_errno("qb_rb_open");
	if (bench_fork() == 0)
		for (uint64_t number = 0;;) {
			bench_stamp(&item, sizeof(item), number);
			ssize_t written = qb_rb_chunk_write(ring, &item, sizeof(item));
			BENCH_CHECK(written == sizeof(item) || written == -EAGAIN);
			number += written > 0;
		}
	uint64_t number = 0;
	do {
		BENCH_CHECK(qb_rb_chunk_read(ring, &item, sizeof(item), -1) == sizeof(item));
		BENCH_CHECK(bench_stamp_of(&item, sizeof(item)) == number++);
	} while (bench_flowing(&flow, 1));
}
#else
#define libqb NULL
#endif

/* Returns the oldest record's number, and sets `count`. */
static int64_t fill(struct shmcoord_journal *journal, int64_t *count)
{
	struct item item = {{0}};
	int64_t oldest = 0;
	int64_t newest = -1;

	while (oldest == 0) {
		bench_stamp(&item, sizeof(item), (uint64_t)++newest);
		BENCH_CHECK(shmcoord_journal_append(journal, 0, (uint32_t)newest % FILTER_PASSES,
						    &item, sizeof(item), 0) == newest);
		BENCH_OK(shmcoord_journal_subscribe(journal, 0, &oldest, NULL));
	}
	*count = newest + 1 - oldest;
	return oldest;
}

static bool passes(const struct shmcoord_record *record, void *context)
{
	(void)context;
	return record->type == 0;
}

static void filtered(struct bench_trial *trial)
{
	const struct shmcoord_reader_options options = {.size = sizeof(options),
							.predicate = passes};
	struct shmcoord_journal *journal = open_journal(bench_segment(), 0);
	struct shmcoord_record records[READ_MAX];
	struct bench_flow flow = {.trial = trial};
	int64_t count = 0;
	int64_t oldest = fill(journal, &count);

	do {
		struct shmcoord_reader *reader = open_reader(journal, oldest, &options);
		int64_t passed = 0;

		for (int got; (got = shmcoord_reader_read(reader, 0, READ_MAX, 0, records)) > 0;)
			passed += got;
		BENCH_CHECK(llabs(passed - count / FILTER_PASSES) <= 1);
		shmcoord_reader_close(reader);
	} while (bench_flowing(&flow, (uint64_t)count));
}

static void seek(struct bench_trial *trial)
{
	struct shmcoord_journal *journal =
		open_journal(bench_segment(), (uint64_t)trial->size << 20);
	struct shmcoord_record record;
	int64_t count = 0;
	int64_t oldest = fill(journal, &count);

	BENCH_TIMED (trial) {
		int64_t seq = oldest + bench_random((uint32_t)count);
		struct shmcoord_reader *reader = open_reader(journal, seq, NULL);

		BENCH_CHECK(shmcoord_reader_read(reader, 1, 1, 0, &record) == 1);
		BENCH_CHECK(bench_stamp_of(record.data, record.size) == (uint64_t)seq);
		shmcoord_reader_close(reader);
	}
}

static void append_alone(struct bench_trial *trial)
{
	struct shmcoord_journal *journal = open_journal(bench_segment(), 0);
	struct item item = {{0}};

	BENCH_TIMED (trial)
		BENCH_CHECK(shmcoord_journal_append(journal, 0, 0, &item, sizeof(item), 0) >= 0);
}

/* The side's size says whether the reader's mapping is read-only. */
static void wake(struct bench_trial *trial)
{
	const struct shmcoord_options options = {.size = sizeof(options),
						 .flags = trial->size ? SHMCOORD_READ_ONLY : 0};
	struct shmcoord_journal *journal = open_journal(bench_segment(), 0);
	struct shmcoord *segment = NULL;
	struct shmcoord_record record;

	if (bench_fork() == 0)
		for (;;) {
			bench_sleep(SHMCOORD_MS(1));
			int64_t now = bench_now();
			BENCH_CHECK(shmcoord_journal_append(journal, 0, 0, &now, sizeof(now),
							    SHMCOORD_FOREVER) >= 0);
		}
	BENCH_OK(shmcoord_open(BENCH_SEGMENT, &options, &segment));
	struct shmcoord_reader *reader = open_reader(open_journal(segment, 0), SHMCOORD_NEXT, NULL);
	while (bench_wants_sample(trial)) {
		BENCH_CHECK(shmcoord_reader_read(reader, 1, 1, SHMCOORD_FOREVER, &record) == 1);
		bench_sample(trial,
			     bench_now() - (int64_t)bench_stamp_of(record.data, record.size));
	}
}

static void traced_pair(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_segment();
	struct shmcoord_sem *sem = bench_sem(segment, "s", 1);
	struct shmcoord_id id;

	BENCH_OK(shmcoord_trace(segment, "s", true));
	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id));
		BENCH_OK(shmcoord_sem_release(sem, &id));
	}
}

const struct bench_row bench_journal_rows[] = {
	{
		.name = "journal/stream",
		.what = "records of 64 bytes from one writer to one live reader",
		.unit = BENCH_PER_SECOND,
		.sides = {{"shmcoord", .run = ours_stream},
			  {"libqb", .run = libqb, .target = {BENCH_TIMES_FASTER, 10}},
			  {"ck_ring mpsc", .run = ck_mpsc, .target = {BENCH_TIMES_FASTER, 4}}},
	},
	{
		.name = "journal/batches",
		.what = "the same records, appended 32 at a time",
		.unit = BENCH_PER_SECOND,
		.sides = {{"shmcoord", .run = ours_batches},
			  {"ck_ring spsc", .run = ck_spsc, .target = {BENCH_TIMES_FASTER, 1.2}}},
	},
	{
		.name = "journal/sizes",
		.what = "records of other sizes from one writer to one live reader",
		.unit = BENCH_PER_SECOND,
		.params = {[BENCH_RECORD_SIZE] = BENCH_VALUES(8, 512, 4096, 65536)},
		.time_scale = 0.5,
		.sides = {{"shmcoord", .run = ours_stream}},
	},
	{
		.name = "journal/writers",
		.what = "records from several writers of one partition to one live reader",
		.unit = BENCH_PER_SECOND,
		.params = {[BENCH_PROCESSES] = BENCH_VALUES(2, 8)},
		.sides = {{"shmcoord", .run = ours_writers}},
	},
	{
		.name = "journal/readers",
		.what = "records from one writer that reach one of several live readers",
		.unit = BENCH_PER_SECOND,
		.params = {[BENCH_PROCESSES] = BENCH_VALUES(2, 8)},
		.sides = {{"shmcoord", .run = ours_readers}},
	},
	{
		.name = "journal/filter",
		.what = "records read through a predicate that passes one in 16",
		.unit = BENCH_PER_SECOND,
		.time_scale = 0.2,
		.sides = {{"shmcoord", .run = filtered}},
	},
	{
		.name = "journal/append",
		.what = "append 64 bytes, with no reader",
		.time_scale = 0.2,
		.sides = {{"shmcoord", .run = append_alone}},
	},
	{
		.name = "journal/seek",
		.what = "open a reader at a random record, and read that",
		BENCH_GROWTH(seek, 1, 16, "MiB", BENCH_FLAT),
	},
	{
		.name = "journal/wake",
		.what = "from an append to its sleeping reader",
		.sides = {{"shmcoord", .run = wake}, {"read-only", .run = wake, .size = 1}},
	},
	{
		.name = "events/traced",
		.what = "acquire and release a permit that is traced",
		.time_scale = 0.2,
		.sides = {{"shmcoord", .run = traced_pair}},
	},
	{0},
};
