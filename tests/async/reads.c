/* SPDX-License-Identifier: MIT */
/* Asynchronous reads of a journal, and waits for due tasks. */
#include "loop.h"

#define ROOM 8

static struct shmcoord *segment;
static struct shmcoord_journal *journal;
static struct shmcoord_reader *reader;
static struct shmcoord_record records[ROOM];
static struct loop *loop;

static void close_journal(void *thing)
{
	shmcoord_journal_close(thing);
}

static void close_reader(void *thing)
{
	shmcoord_reader_close(thing);
}

static void attach(void)
{
	segment = open_segment(0);
	require_ok(shmcoord_journal_open(segment, "log", 0, NULL, &journal));
	defer(close_journal, journal);
}

static bool is_odd(const struct shmcoord_record *record, void *unused)
{
	(void)unused;
	return record->seq % 2 != 0;
}

static void arrange(bool only_odd)
{
	const struct shmcoord_reader_options options = {.size = sizeof(options),
							.predicate = only_odd ? is_odd : NULL};

	attach();
	require_ok(shmcoord_reader_open(journal, 0, 0, &options, &reader));
	defer(close_reader, reader);
	loop = loop_open(segment);
}

/* Each record's data is its own number. */
static void append(int64_t first, int64_t count)
{
	for (int64_t seq = first; seq < first + count; seq++)
		require_equal(shmcoord_journal_append(journal, 0, 0, &seq, sizeof(seq), PATIENCE),
			      seq);
}

static int64_t read_some(uint32_t min, int64_t wait)
{
	return shmcoord_reader_read_async(reader, min, ROOM, wait, records, loop->async, NULL);
}

static void require_records(int64_t count, int64_t first, int64_t step)
{
	for (int64_t i = 0; i < count; i++) {
		require_equal(records[i].seq, first + i * step);
		require_equal(*(const int64_t *)records[i].data, records[i].seq);
	}
}

TEST(a_read_completes_once_enough_records_pass)
{
	arrange(true);
	append(0, 2);
	const int64_t request = read_some(3, PATIENCE);
	append(2, 3);
	require_drained(loop);
	append(5, 1);
	require_equal(loop_result(loop, request), 3);
	require_records(3, 1, 2);
	require_equal(shmcoord_reader_position(reader), 6);
}

TEST(a_read_whose_wait_runs_out_has_what_there_was)
{
	arrange(false);
	require_equal(loop_result(loop, read_some(1, 0)), 0);
	append(0, 2);
	require_equal(loop_result(loop, read_some(5, SHMCOORD_MS(2))), 2);
	require_records(2, 0, 1);
}

TEST(a_cancelled_read_loses_no_record)
{
	arrange(false);
	append(0, 2);
	require_ok(shmcoord_async_cancel(loop->async, read_some(5, PATIENCE)));
	require_ok(shmcoord_async_cancel(loop->async, read_some(1, PATIENCE)));
	require_equal(shmcoord_reader_position(reader), 0);
	require_equal(loop_result(loop, read_some(1, PATIENCE)), 2);
	require_records(2, 0, 1);
}

TEST(a_reader_has_one_request_at_a_time_and_may_be_closed)
{
	arrange(false);
	require_error(read_some(ROOM + 1, 0), -EINVAL, "min");
	const int64_t request = read_some(1, PATIENCE);
	require_error(read_some(1, 0), -EBUSY, "request");
	require_error(shmcoord_reader_read(reader, 0, ROOM, 0, records), -EBUSY, "request");
	undo_now(reader);
	append(0, 1);
	require_equal(loop_result(loop, request), 0);
}

TEST(deleting_the_journal_or_closing_the_segment_ends_a_read)
{
	arrange(false);
	int64_t request = read_some(1, PATIENCE);
	require_ok(shmcoord_object_delete(segment, "log", 0));
	require_error(loop_result(loop, request), -EIDRM, "deleted");

	arrange(false);
	request = read_some(1, PATIENCE);
	undo_now(segment);
	require_equal(loop_result(loop, request), -ECANCELED);
}

enum {
	STREAM = 5000
};

static void write_stream(void *unused)
{
	(void)unused;
	hear_parent();
	attach();
	for (int64_t seq = 0; seq < STREAM; seq += 2) {
		append(seq, 2);
		sleep_until(now() + 20000);
	}
}

TEST(a_stream_from_another_process_arrives_whole_despite_cancels)
{
	struct child *writer = child_start(write_stream, NULL);
	struct generator generator = generator_start(0);

	arrange(false);
	child_tell(writer, 0);
	for (int64_t seq = 0; seq < STREAM;) {
		const int64_t request = read_some(1, PATIENCE);

		if (random_below(&generator, 3) == 0) {
			require_ok(shmcoord_async_cancel(loop->async, request));
			continue;
		}
		const int64_t count = loop_result(loop, request);
		require_range(count, 1, ROOM);
		require_records(count, seq, 1);
		seq += count;
	}
	child_join(writer);
	require_sound(segment);
}

static struct shmcoord_wheel *wheel;
static int runs;

static void close_wheel(void *thing)
{
	shmcoord_wheel_close(thing);
}

static int count_run(const struct shmcoord_task *task, void *unused)
{
	(void)unused;
	require_equal(gettid(), getpid());
	require(task->delay <= 0);
	runs++;
	return 0;
}

static void arrange_wheel(void)
{
	segment = open_segment(0);
	require_ok(shmcoord_wheel_open(segment, "timers", 0, NULL, &wheel));
	defer(close_wheel, wheel);
	require_ok(shmcoord_wheel_handle(wheel, "count", count_run, NULL));
	loop = loop_open(segment);
	runs = 0;
}

static int64_t await_task(int64_t wait)
{
	return shmcoord_wheel_await_async(wheel, wait, loop->async, NULL);
}

TEST(due_tasks_run_in_the_loop)
{
	arrange_wheel();
	require_ok(shmcoord_wheel_add(wheel, PATIENCE, "count", NULL, 0, NULL));
	require_equal(loop_result(loop, await_task(SHMCOORD_MS(2))), -ETIMEDOUT);

	int64_t request = await_task(PATIENCE);
	for (int64_t i = 1; i <= 3; i++)
		require_ok(shmcoord_wheel_add(wheel, SHMCOORD_MS(3 * i), "count", NULL, 0, NULL));
	while (runs < 3) {
		require_ok(loop_result(loop, request));
		require_range(shmcoord_wheel_tick(wheel, 0), 0, 3);
		request = await_task(PATIENCE);
	}
	require_ok(shmcoord_object_delete(segment, "timers", 0));
	require_equal(loop_result(loop, request), -EIDRM);
}

TEST(a_cancelled_or_orphaned_wait_takes_no_task)
{
	struct shmcoord_wheel_info info = {.size = sizeof(info)};

	arrange_wheel();
	require_ok(shmcoord_wheel_add(wheel, 0, "count", NULL, 0, NULL));
	const int64_t request = await_task(PATIENCE);
	await(loop_readable(loop));
	require_ok(shmcoord_async_cancel(loop->async, request));
	require_ok(shmcoord_wheel_describe(wheel, &info));
	require(info.pending == 1 && info.running == 0);
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);

	const int64_t orphan = await_task(SHMCOORD_MS(5));
	undo_now(wheel);
	require_equal(loop_result(loop, orphan), -ETIMEDOUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_read_completes_once_enough_records_pass),
		ENTRY(a_read_whose_wait_runs_out_has_what_there_was),
		ENTRY(a_cancelled_read_loses_no_record),
		ENTRY(a_reader_has_one_request_at_a_time_and_may_be_closed),
		ENTRY(deleting_the_journal_or_closing_the_segment_ends_a_read),
		ENTRY(a_stream_from_another_process_arrives_whole_despite_cancels),
		ENTRY(due_tasks_run_in_the_loop),
		ENTRY(a_cancelled_or_orphaned_wait_takes_no_task),
	};
	return RUN_TESTS(tests);
}
