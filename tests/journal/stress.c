/* SPDX-License-Identifier: MIT */
/* Writers and readers at full speed on a ring that is overwritten under the readers. */
#include <pthread.h>
#include <stdatomic.h>

#include "records.h"

#define WRITERS 3
#define KILLS 40
#define BATCH 3
#define READS 3000

static struct shmcoord_journal *journal;
static atomic_bool stopping;

static uint32_t size_for(uint32_t type)
{
	return type % 211;
}

/* A batch's records have consecutive types, the first a multiple of 4. */
static void *write_on(void *seed)
{
	unsigned char bytes[BATCH][256];
	struct shmcoord_record records[BATCH];

	for (uint32_t type = *(uint32_t *)seed << 24; !stopping; type += 4) {
		for (uint32_t i = 0; i < BATCH; i++)
			records[i] = sample(bytes[i], type + i, size_for(type + i));
		require(shmcoord_journal_append_many(journal, 0, records, BATCH, PATIENCE) >= 0);
		append_sample(journal, type + 3, size_for(type + 3));
	}
	return NULL;
}

static bool checks_all(const struct shmcoord_record *record, void *context)
{
	(void)context;
	require_whole(record);
	return true;
}

static void read_a_while(struct shmcoord_reader *reader, int reads)
{
	struct shmcoord_record records[50];
	struct shmcoord_record last = {.seq = -2};
	int64_t accounted = shmcoord_reader_position(reader) - shmcoord_reader_lost(reader);

	while (reads-- > 0) {
		const int count =
			shmcoord_reader_read(reader, 1, COUNT_OF(records), PATIENCE, records);

		require_range(count, 1, COUNT_OF(records));
		for (int i = 0; i < count; last = records[i++]) {
			require(records[i].seq > last.seq);
			require_equal(records[i].size, size_for(records[i].type));
			require_whole(&records[i]);
			if (records[i].seq == last.seq + 1 && last.type % 4 < BATCH - 1)
				require_equal(records[i].type, last.type + 1);
		}
		accounted += count;
		require_equal(accounted + shmcoord_reader_lost(reader),
			      shmcoord_reader_position(reader));
	}
}

TEST(threads_overwrite_what_is_being_read_and_checked)
{
	struct shmcoord *segment = open_segment(0);
	pthread_t threads[WRITERS];
	uint32_t seeds[WRITERS];

	journal = make_journal(segment, "log", (settings){.bytes = SMALL});
	stopping = false;
	for (uint32_t i = 0; i < WRITERS; i++) {
		seeds[i] = i;
		require_ok(pthread_create(&threads[i], NULL, write_on, &seeds[i]));
	}
	struct shmcoord_journal *looking = open_log(open_segment(SHMCOORD_READ_ONLY));
	for (int round = 0; round < 10; round++) {
		read_a_while(open_reader(journal, SHMCOORD_OLDEST), READS / 20);
		read_a_while(
			open_filtered(looking, 0, oldest_of(looking),
				      (struct shmcoord_reader_options){.predicate = checks_all}),
			READS / 20);
		require_sound(segment);
	}
	stopping = true;
	for (int i = 0; i < WRITERS; i++)
		require_ok(pthread_join(threads[i], NULL));
}

static void write_in_child(void *seed)
{
	write_on(seed);
}

TEST(writers_are_killed_at_random_instants)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct generator random = generator_start(0);
	struct child *writers[WRITERS] = {NULL};

	journal = make_journal(segment, "log", (settings){.bytes = 8UL * SMALL});
	stopping = false;
	struct shmcoord_reader *reader = open_reader(journal, 0);
	for (uint32_t round = 0; round < KILLS; round++) {
		if (writers[round % WRITERS])
			child_kill(writers[round % WRITERS]);
		writers[round % WRITERS] = child_start(write_in_child, &round);
		read_a_while(reader, 1 + (int)random_below(&random, 40));
	}
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(threads_overwrite_what_is_being_read_and_checked),
		ENTRY(writers_are_killed_at_random_instants),
	};

	return RUN_TESTS(tests);
}
