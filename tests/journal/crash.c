/* SPDX-License-Identifier: MIT */
/* Appends, and the recording of events, stopped and killed at every step. */
#include "records.h"

/* With its 24 bytes of headers, a record of this size divides the ring. */
#define DIVIDING 40
#define PER_LAP (SMALL / 64)

static struct shmcoord *segment;
static struct shmcoord_journal *journal;
static struct shmcoord_journal *victims;
static struct shmcoord_reader *reader;
static int64_t first;  /* the number that the victim's first record gets if it is not overtaken */
static uint32_t batch; /* how many it appends */
static uint32_t size;  /* of each */
static int others;     /* records that others have appended since */
static struct child *sleeper;

#define VICTIMS_TYPE 1000000U

static void arrange(int records, uint32_t batch_size, uint32_t record_size)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	journal = make_journal(segment, "log", (settings){.bytes = 2UL * SMALL, .partitions = 2});
	append_numbered(journal, records, DIVIDING);
	reader = open_reader(journal, SHMCOORD_NEXT);
	first = records;
	batch = batch_size;
	size = record_size;
	others = 0;
}

static void in_a_block(void)
{
	arrange(1, 1, 13);
}

static void full_to_the_last_byte(void)
{
	arrange(PER_LAP, 1, DIVIDING);
}

static void about_to_be_full(void)
{
	arrange(PER_LAP - 1, 1, DIVIDING);
}

static void at_the_wrap(void)
{
	arrange(2 * PER_LAP - 1, 1, 75);
}

static void with_a_batch_at_the_wrap(void)
{
	arrange(2 * PER_LAP - 1, 3, 20);
}

static void attach(void)
{
	victims = open_log(open_segment(SHMCOORD_NO_THREAD));
}

static unsigned char bytes[128];
static struct shmcoord_record records[3];

static void attach_and_compose(void)
{
	attach();
	for (uint32_t i = 0; i < batch; i++)
		records[i] = sample(bytes, VICTIMS_TYPE, size);
}

static void append(void)
{
	require(first <=
		(batch == 1
			 ? shmcoord_journal_append(victims, 0, VICTIMS_TYPE, bytes, size, PATIENCE)
			 : shmcoord_journal_append_many(victims, 0, records, batch, PATIENCE)));
}

/* Returns how many of the records are the victim's. */
static uint32_t survey(void)
{
	struct shmcoord_reader *all = open_reader(journal, SHMCOORD_OLDEST);
	struct shmcoord_record record;
	uint32_t found = 0;

	for (int64_t seq = oldest_of(journal); seq <= newest_of(journal); seq++) {
		require_equal(shmcoord_reader_read(all, 1, 1, 0, &record), 1);
		require_equal(record.seq, seq);
		require_whole(&record);
		require_equal(record.size, record.type == VICTIMS_TYPE ? size : DIVIDING);
		found += record.type == VICTIMS_TYPE;
	}
	require(found == 0 || found == batch);
	require_equal(newest_of(journal) + 1, first + found + others);
	require_range(newest_of(journal) - oldest_of(journal) + 1,
		      first < PER_LAP - 8 ? first : PER_LAP - 8, INT64_MAX);
	undo_now(all);
	return found;
}

/* Its partition may be blocked, and then the message names it. No other is. */
static void work_beside(void)
{
	unsigned char own[DIVIDING];
	const int64_t seq = shmcoord_journal_append(journal, 0, 0, sample(own, 0, DIVIDING).data,
						    DIVIDING, SHMCOORD_MS(1));

	if (seq < 0) {
		require_error(seq, -ETIMEDOUT, "if it is stopped");
		require(inspect_object(segment, "log")->journal->partitions[0]->writer != NULL);
	}
	others += seq >= 0;
	require_equal(shmcoord_journal_append(journal, 1, 0, "", 0, 0), 0);
	survey();
}

static void require_landed(void)
{
	require_equal(survey(), batch);
}

static void go_on(bool completed)
{
	struct shmcoord_record fresh[8];
	const uint32_t found = survey();

	require(found == batch || !completed);
	require_equal(shmcoord_reader_read(reader, 0, 8, 0, fresh), found + (uint32_t)others);
	/* At once: with no wait at all. */
	require_equal(shmcoord_journal_append(journal, 0, 0, "", 0, 0), first + found + others);
	struct shmcoord_reader *later = open_reader(journal, SHMCOORD_NEXT);
	for (int lap = 0; lap < 4; lap++) {
		append_numbered(journal, PER_LAP / 2, DIVIDING);
		require_equal(drain(later), PER_LAP / 2);
	}
}

#define APPENDING(name, scene)                                                                     \
	static const struct scenario name = {.arrange = (scene),                                   \
					     .prepare = attach_and_compose,                        \
					     .operate = append,                                    \
					     .while_stopped = work_beside,                         \
					     .finished = require_landed,                           \
					     .after_death = go_on}

APPENDING(append_in_a_block, in_a_block);
APPENDING(append_to_a_full_ring, full_to_the_last_byte);
APPENDING(append_that_fills_the_ring, about_to_be_full);
APPENDING(append_across_the_wrap, at_the_wrap);
APPENDING(append_a_batch_across_the_wrap, with_a_batch_at_the_wrap);

static void sleep_in_a_read(void *unused)
{
	struct shmcoord_record record;

	(void)unused;
	reader = open_reader(open_log(open_segment(SHMCOORD_READ_ONLY)), first);
	tell_parent(0);
	tell_parent(shmcoord_reader_read(reader, 1, 1, SHMCOORD_FOREVER, &record));
}

static void with_a_sleeper(void)
{
	arrange(1, 1, 0);
	sleeper = child_start(sleep_in_a_read, NULL);
	child_hear(sleeper);
	await(process_state(sleeper->pid) == 'S');
}

/* Nobody buries the victim, or appends again if it has. */
static void require_woken(bool completed)
{
	if (newest_of(journal) < first) {
		require(!completed);
		append_numbered(journal, 1, 0);
	}
	require_equal(child_hear(sleeper), 1);
}

static const struct scenario append_and_wake = {.arrange = with_a_sleeper,
						.prepare = attach_and_compose,
						.operate = append,
						.after_death = require_woken};

static struct shmcoord_sem *pool;
static struct shmcoord_events *events;

static void close_events(void *thing)
{
	shmcoord_events_close(thing);
}

static void make_pools(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	make_sem(segment, "victim's", 1);
	pool = make_sem(segment, "pool", 1);
	require_ok(shmcoord_events_open(segment, SHMCOORD_NEXT, &events));
	defer(close_events, events);
}

static void open_victims_pool(void)
{
	pool = open_sem(open_segment(SHMCOORD_NO_THREAD), "victim's");
}

static void resize(void)
{
	require_ok(shmcoord_sem_add_permits(pool, 1));
}

static void record_and_hear(void)
{
	const struct shmcoord_event *event = NULL;

	resize();
	do {
		require_equal(shmcoord_events_read(events, 0, &event), 1);
		require_equal(event->type, SHMCOORD_EVENT_RESIZED);
	} while (strcmp(event->name, "victim's") == 0);
	require_text(event->name, "pool");
	require_equal(event->value, permits_of(pool));
	require_equal(shmcoord_events_lost(events), 0);
}

static void record_after_death(bool completed)
{
	(void)completed;
	require_ok(shmcoord_tick(segment));
	record_and_hear();
}

static const struct scenario record_an_event = {.arrange = make_pools,
						.prepare = open_victims_pool,
						.operate = resize,
						.while_stopped = record_and_hear,
						.after_death = record_after_death};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(append_in_a_block),
		SCENARIO(append_to_a_full_ring),
		SCENARIO(append_that_fills_the_ring),
		SCENARIO(append_across_the_wrap),
		SCENARIO(append_a_batch_across_the_wrap),
		SCENARIO(append_and_wake),
		SCENARIO(record_an_event),
	};

	return RUN_TESTS(tests);
}
