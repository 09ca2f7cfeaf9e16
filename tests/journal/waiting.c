/* SPDX-License-Identifier: MIT */
/* Readers that sleep, on mappings that they can write and that they cannot. */
#include <signal.h>
#include <sys/resource.h>

#include "records.h"

#define ROUNDS 40
/* Sleepers look for themselves this often, which must not be what wakes them. */
#define PERIOD SHMCOORD_MS(850)

static uint64_t reader_flags;

#define for_each_mapping()                                                                         \
	for (reader_flags = 0; reader_flags <= SHMCOORD_READ_ONLY && (fixture_reset(), true);      \
	     reader_flags += SHMCOORD_READ_ONLY)

/* Reads as many as it is told, and tells the result. */
static void serve(void *unused)
{
	struct shmcoord_reader *reader =
		open_reader(open_log(open_segment(reader_flags | SHMCOORD_NO_THREAD)), 0);
	struct shmcoord_record records[16];

	(void)unused;
	tell_parent(0);
	for (;;) {
		const uint32_t min = (uint32_t)hear_parent();

		tell_parent(0);
		tell_parent(shmcoord_reader_read(reader, min, min, SHMCOORD_FOREVER, records));
	}
}

static struct child *start_reader(void)
{
	struct child *child = child_start(serve, NULL);

	child_hear(child);
	return child;
}

static void put_to_sleep(struct child *child, int min)
{
	child_tell(child, min);
	child_hear(child);
	await(process_state(child->pid) == 'S');
}

TEST(an_append_wakes_a_reader_once_it_has_its_min)
{
	for_each_mapping()
	{
		struct shmcoord_journal *journal = open_log(open_segment(SHMCOORD_NO_THREAD));
		struct child *reader = start_reader();
		const int64_t start = now();

		for (int round = 0; round < ROUNDS; round++) {
			put_to_sleep(reader, 9);
			append_numbered(journal, 8, 8);
			await(process_state(reader->pid) == 'S');
			require(!child_has_spoken(reader));
			append_numbered(journal, 1, 8);
			require_equal(child_hear(reader), 9);
		}
		require_range(now() - start, 0, ROUNDS * PERIOD / 2);
	}
}

TEST(deleting_and_destroying_wake_readers)
{
	for_each_mapping()
	{
		struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
		struct shmcoord_journal *journal = open_log(segment);
		struct child *reader = start_reader();

		put_to_sleep(reader, 1);
		require_range(shmcoord_object_delete(segment, "log", 0), 0, 1);
		require_equal(child_hear(reader), -EIDRM);
		undo_now(journal);
		open_log(segment);
		reader = start_reader();
		put_to_sleep(reader, 1);
		require_ok(shmcoord_destroy(test_segment()));
		require_equal(child_hear(reader), -EIDRM);
	}
}

TEST(a_read_only_reader_is_never_shown_the_next_user_of_its_memory)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_journal *journal = open_log(segment);
	struct shmcoord_journal *looking = open_log(open_segment(SHMCOORD_READ_ONLY));
	struct shmcoord_reader *reader = open_reader(looking, 0);
	struct shmcoord_record record;

	require_equal(shmcoord_journal_append(looking, 0, 0, "", 0, 0), -EROFS);
	undo_now(journal);
	require_range(shmcoord_object_delete(segment, "log", 0), 0, 1);
	append_numbered(open_log(segment), 5, 8);
	require_equal(shmcoord_reader_read(reader, 0, 1, 0, &record), -EIDRM);
	require_equal(shmcoord_journal_subscribe(looking, 0, NULL, NULL), -EIDRM);
}

static long sleeps_so_far(void)
{
	struct rusage usage;

	require_ok(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

TEST(an_idle_reader_does_not_poll)
{
	for_each_mapping()
	{
		struct shmcoord_journal *journal = open_log(open_segment(0));
		struct shmcoord_record record;

		append_numbered(journal, 100, 8);
		struct shmcoord_reader *reader =
			open_reader(open_log(open_segment(reader_flags)), SHMCOORD_NEXT);
		const long before = sleeps_so_far();
		const int64_t start = now();
		require_equal(shmcoord_reader_read(reader, 1, 1, SHMCOORD_MS(300), &record), 0);
		require_range(now() - start, SHMCOORD_MS(300), INT64_MAX);
		/* Naps that double until the clock has ticked, and the look once a period. */
		require_range(sleeps_so_far() - before, 0, 10);
	}
}

TEST(stopped_and_dead_readers_hold_no_writer_up)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_journal *journal = make_journal(segment, "log", (settings){.bytes = SMALL});

	reader_flags = 0;
	struct child *stopped = start_reader();
	struct child *dead = start_reader();
	put_to_sleep(stopped, 2);
	put_to_sleep(dead, 2);
	child_stop(stopped);
	child_kill(dead);
	for (int64_t seq = 0; seq < 10000; seq++)
		require_equal(shmcoord_journal_append(journal, 0, 0, "", 0, 0), seq);
	child_resume(stopped);
	require_equal(child_hear(stopped), 2);
	require_sound(segment);
}

static void ignore(int signal)
{
	(void)signal;
}

static void serve_with_a_handler(void *unused)
{
	require_ok(sigaction(
		SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL));
	serve(unused);
}

TEST(a_signal_ends_a_read_only_if_the_segment_is_interruptible)
{
	struct shmcoord_journal *journal = open_log(open_segment(SHMCOORD_NO_THREAD));

	for (reader_flags = 0; reader_flags <= SHMCOORD_INTERRUPTIBLE;
	     reader_flags += SHMCOORD_INTERRUPTIBLE) {
		struct child *reader = child_start(serve_with_a_handler, NULL);

		child_hear(reader);
		if (reader_flags) {
			put_to_sleep(reader, 1);
			require_equal(child_hear(reader), 1);
		}
		put_to_sleep(reader, 1);
		require_ok(kill(reader->pid, SIGUSR1));
		if (reader_flags)
			await(child_has_spoken(reader) || kill(reader->pid, SIGUSR1) != 0);
		else
			append_numbered(journal, 1, 0);
		require_equal(child_hear(reader), reader_flags ? -EINTR : 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(an_append_wakes_a_reader_once_it_has_its_min),
		ENTRY(deleting_and_destroying_wake_readers),
		ENTRY(a_read_only_reader_is_never_shown_the_next_user_of_its_memory),
		ENTRY(an_idle_reader_does_not_poll),
		ENTRY(stopped_and_dead_readers_hold_no_writer_up),
		ENTRY(a_signal_ends_a_read_only_if_the_segment_is_interruptible),
	};

	return RUN_TESTS(tests);
}
