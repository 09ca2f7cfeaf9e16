/* SPDX-License-Identifier: MIT */
/* Task wheels in one thread: the calls, their refusals and their limits. */
#include <time.h>

#include "wheels.h"

static struct shmcoord *segment;
static struct shmcoord_wheel *wheel;
static struct sightings seen;

static void set_up(struct shmcoord_wheel_options options)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	wheel = make_wheel(segment, NAME, options);
	seen = (struct sightings){0};
	require_ok(shmcoord_wheel_handle(wheel, "note", note_task, &seen));
	require_ok(shmcoord_wheel_handle(wheel, "fail", fail_task, NULL));
}

#define SET_UP(...) set_up((struct shmcoord_wheel_options){.size = 0, __VA_ARGS__})

TEST(a_task_runs_once_and_never_early)
{
	SET_UP();
	const int64_t start = now();
	const struct shmcoord_id id = add_text(wheel, SHMCOORD_MS(20), "note", "hello");

	require_equal(shmcoord_wheel_tick(wheel, PATIENCE), 1);
	require(now() - start >= SHMCOORD_MS(20));
	require_text(seen.text, "hello");
	require(same_id(seen.last.id, id) && seen.last.running && seen.last.delay <= 0);
	require_equal(seen.last.attempt, 1);
	require_equal(shmcoord_wheel_tick(wheel, SHMCOORD_MS(2)), 0);
	require_error(shmcoord_wheel_cancel(wheel, &id), -ESTALE, "has run");
	require_equal(info_of(wheel).completed, 1);
	require_equal(info_of(wheel).pending, 0);
}

TEST(tasks_without_a_delay_run_at_once_and_in_order)
{
	SET_UP();
	require_ok(shmcoord_wheel_handle(wheel, "other", note_task, &seen));
	add_text(wheel, 0, "note", "a");
	add_text(wheel, -1, "other", "b");
	add_text(wheel, INT64_MIN, "note", "c");
	add_text(wheel, SHMCOORD_FOREVER, "note", "never");
	require_equal(shmcoord_wheel_tick(wheel, 0), 3);
	require_text(seen.text, "a b c");
	require_equal(tasks_of(wheel).last.delay, SHMCOORD_FOREVER);
	require_sound(segment);
}

TEST(a_task_waits_for_its_handler_and_holds_up_no_other)
{
	SET_UP();
	add_text(wheel, 0, "later", "first");
	add_text(wheel, 0, "note", "second");
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require_equal(shmcoord_wheel_tick(wheel, SHMCOORD_MS(2)), 0);
	require_ok(shmcoord_wheel_handle(wheel, "later", fail_task, NULL));
	require_ok(shmcoord_wheel_handle(wheel, "later", NULL, NULL));
	require_equal(shmcoord_wheel_tick(wheel, 0), 0);
	require_ok(shmcoord_wheel_handle(wheel, "later", fail_task, NULL));
	require_ok(shmcoord_wheel_handle(wheel, "later", note_task, &seen));
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require_text(seen.text, "second first");
}

TEST(an_id_is_good_for_one_task_of_one_wheel)
{
	SET_UP();
	struct shmcoord_wheel *other =
		make_wheel(segment, "other", (struct shmcoord_wheel_options){0});
	const struct shmcoord_id id = add_text(wheel, HOUR, "note", "a");

	add_text(other, HOUR, "note", "b");
	require_equal(shmcoord_wheel_cancel(other, &id), -ESTALE);
	for (int bit = 0; bit < 128; bit++) {
		struct shmcoord_id altered = id;

		altered.word[bit / 64] ^= UINT64_C(1) << bit % 64;
		require_equal(shmcoord_wheel_cancel(wheel, &altered), -ESTALE);
	}
	require_ok(shmcoord_wheel_cancel(wheel, &id));
	add_text(wheel, HOUR, "note", "in the same cell");
	require_equal(shmcoord_wheel_cancel(wheel, &id), -ESTALE);
	require_equal(shmcoord_wheel_reschedule(wheel, &id, 0), -ESTALE);
	require_equal(info_of(wheel).pending, 1);
}

static int meddle(const struct shmcoord_task *task, void *victim)
{
	require_error(shmcoord_wheel_cancel(wheel, &task->id), -EBUSY, "running");
	require_equal(shmcoord_wheel_reschedule(wheel, &task->id, HOUR), -EBUSY);
	require_equal(shmcoord_wheel_drain(wheel, 0), -EDEADLK);
	require_equal(info_of(wheel).running, 1);
	require_ok(shmcoord_wheel_cancel(wheel, victim));
	add_text(wheel, 0, "note", "nested");
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require_text(task->data, "outer");
	require_sound(segment);
	return 0;
}

TEST(a_handler_may_use_its_wheel)
{
	struct shmcoord_id victim;

	SET_UP();
	require_ok(shmcoord_wheel_handle(wheel, "meddle", meddle, &victim));
	add_text(wheel, 0, "meddle", "outer");
	victim = add_text(wheel, 0, "note", "cancelled when already due");
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require_text(seen.text, "nested");
}

static int add_again(const struct shmcoord_task *task, void *context)
{
	(void)context;
	return shmcoord_wheel_add(wheel, 0, task->handler, NULL, 0, NULL);
}

TEST(a_task_that_adds_itself_does_not_keep_a_tick_from_returning)
{
	SET_UP();
	require_ok(shmcoord_wheel_handle(wheel, "again", add_again, NULL));
	add_text(wheel, 0, "again", "");
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require_error(shmcoord_wheel_drain(wheel, SHMCOORD_MS(2)), -ETIMEDOUT, "still pending");
}

static int retry(const struct shmcoord_task *task, void *context)
{
	note_task(task, context);
	require_equal(task->attempt, seen.count);
	return shmcoord_task_retry(task, SHMCOORD_MS(5));
}

static int refuse_to_decide(const struct shmcoord_task *task, void *context)
{
	(void)context;
	require_equal(shmcoord_task_retry(task, 0), -EINVAL);
	require_equal(shmcoord_task_end(task), -EINVAL);
	return 42;
}

TEST(retries_end_in_the_error_queue)
{
	SET_UP(.max_attempts = 3);
	require_ok(shmcoord_wheel_handle(wheel, "retry", retry, &seen));
	const int64_t start = now();
	const struct shmcoord_id id = add_text(wheel, 0, "retry", "x");

	require_equal(shmcoord_wheel_list(wheel, refuse_to_decide, NULL), 42);
	require_ok(shmcoord_wheel_drain(wheel, PATIENCE));
	require(now() - start >= SHMCOORD_MS(10));
	require_text(seen.text, "x x x");
	const struct sightings errors = errors_of(wheel);
	require(errors.count == 1 && same_id(errors.last.id, id));
	require_equal(errors.result, -ERANGE);
	require_equal(errors.last.attempt, 3);
}

static int stop_at_once(const struct shmcoord_task_error *error, void *context)
{
	return !note_error(error, context);
}

TEST(the_error_queue_keeps_the_newest_and_counts_the_rest)
{
	SET_UP(.max_errors = 3);
	for (char text[] = "a"; text[0] <= 'e'; text[0]++)
		add_text(wheel, 0, "fail", text);
	require_equal(shmcoord_wheel_tick(wheel, 0), 5);

	struct shmcoord_wheel *onlooker = open_wheel(open_segment(SHMCOORD_READ_ONLY));
	require_text(errors_of(onlooker).text, "c d e");
	require_equal(errors_of(onlooker).result, 7);
	require_equal(info_of(onlooker).errors, 3);
	require_equal(info_of(onlooker).errors_dropped, 2);
	require_equal(shmcoord_wheel_add(onlooker, 0, "note", NULL, 0, NULL), -EROFS);

	int64_t position = 3;
	require_equal(shmcoord_wheel_errors(wheel, &position, 0, stop_at_once, &seen), 1);
	require(seen.seq == 3 && position == 4);
	require_equal(shmcoord_wheel_errors(wheel, &position, 0, note_error, &seen), 1);
	require_equal(shmcoord_wheel_errors(wheel, &position, SHMCOORD_MS(1), note_error, &seen),
		      0);
	position++;
	require_equal(shmcoord_wheel_errors(wheel, &position, 0, note_error, &seen), -ERANGE);
}

TEST(the_error_queue_has_the_room_that_it_promises)
{
	char payload[128 - sizeof("fail") + 1] = {0};

	SET_UP();
	for (int i = 0; i < 3000; i++)
		require_ok(shmcoord_wheel_add(wheel, 0, "fail", payload, sizeof(payload), NULL));
	require_equal(shmcoord_wheel_tick(wheel, 0), 3000);
	require_equal(errors_of(wheel).count, 1024);
}

static int verify_and_fail(const struct shmcoord_task *task, void *size)
{
	require_equal(task->size, *(size_t *)size);
	require_pattern(task->data, task->size, (uint32_t)task->size);
	require_equal(((const char *)task->data)[task->size], 0);
	require_equal((uintptr_t)task->data % _Alignof(max_align_t), 0);
	require_equal(strlen(task->handler), 1 + task->size % SHMCOORD_NAME_MAX);
	return 1;
}

static int verify_error(const struct shmcoord_task_error *error, void *size)
{
	return !verify_and_fail(error->task, size);
}

static void pass_through(size_t size, int64_t *position)
{
	static unsigned char payload[SHMCOORD_PAYLOAD_MAX];
	char name[SHMCOORD_NAME_MAX + 1] = {0};

	memset(name, 'h', 1 + size % SHMCOORD_NAME_MAX);
	fill_pattern(payload, size, (uint32_t)size);
	require_ok(shmcoord_wheel_handle(wheel, name, verify_and_fail, &size));
	require_ok(shmcoord_wheel_add(wheel, 0, name, payload, size, NULL));
	require_ok(shmcoord_wheel_add_periodic(wheel, 0, HOUR, name, payload, size, NULL));
	require_sound(segment);
	require_equal(shmcoord_wheel_tick(wheel, 0), 2);
	require_equal(shmcoord_wheel_errors(wheel, position, 0, verify_error, &size), 2);
}

TEST(payloads_and_names_of_every_size_arrive_whole)
{
	int64_t position = 0;

	SET_UP(.max_errors = 2);
	for (size_t size = 0; size <= 300; size++)
		pass_through(size, &position);
	pass_through(4096, &position);
	pass_through(SHMCOORD_PAYLOAD_MAX, &position);
	require_sound(segment);
}

TEST(bad_arguments_change_nothing)
{
	char *large = test_memory(SHMCOORD_PAYLOAD_MAX + 1);

	SET_UP(.max_pending = 1);
	memset(large, 'x', SHMCOORD_NAME_MAX + 1);
	require_error(shmcoord_wheel_add(wheel, 0, "note", large, SHMCOORD_PAYLOAD_MAX + 1, NULL),
		      -EMSGSIZE, "16384");
	require_equal(shmcoord_wheel_add(wheel, 0, "note", large, SIZE_MAX, NULL), -EMSGSIZE);
	require_error(shmcoord_wheel_add(wheel, 0, large, NULL, 0, NULL), -ENAMETOOLONG, "255");
	require_error(shmcoord_wheel_add(wheel, 0, "", NULL, 0, NULL), -EINVAL, "empty");
	require_equal(shmcoord_wheel_add(wheel, 0, NULL, NULL, 0, NULL), -EINVAL);
	require_equal(shmcoord_wheel_add(wheel, 0, "note", NULL, 1, NULL), -EINVAL);
	require_error(shmcoord_wheel_add_periodic(wheel, 0, 0, "note", NULL, 0, NULL), -EINVAL,
		      "period");
	require_equal(shmcoord_wheel_cancel(wheel, NULL), -EINVAL);
	require_equal(shmcoord_wheel_tick(NULL, 0), -EINVAL);
	require_error(shmcoord_wheel_describe(wheel, &(struct shmcoord_wheel_info){0}), -EINVAL,
		      "sizeof");
	require_error(shmcoord_wheel_start(wheel, 1), -ENOTSUP, "SHMCOORD_NO_THREAD");

	add_text(wheel, 0, "note", "fits");
	require_error(shmcoord_wheel_add(wheel, 0, "note", NULL, 0, NULL), -ENOSPC, "full");
	require_equal(shmcoord_wheel_add(wheel, 0, "new", NULL, 0, NULL), -ENOSPC);
	require_text(tasks_of(wheel).text, "fits");
	require_sound(segment);
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	add_text(wheel, 0, "note", "fits again");
}

static int try_options(struct shmcoord_wheel_options options)
{
	struct shmcoord_wheel *refused = NULL;

	options.size = sizeof(options);
	return shmcoord_wheel_open(segment, "refused", 0, &options, &refused);
}

TEST(options_are_rounded_or_refused_and_belong_to_the_creator)
{
	struct timespec before;

	clock_gettime(CLOCK_REALTIME, &before);
	SET_UP(.slots = 3600, .step = 1);
	const struct shmcoord_wheel_info info = info_of(open_wheel(segment));
	require_text(info.name, NAME);
	require(info.slots == 4096 && info.step == 1000 && info.max_errors == 1024);
	require(info.started_at >= SHMCOORD_SEC(before.tv_sec));
	require_equal(inspect_object(segment, NAME)->wheel->slots, 4096);
	require_error(try_options((struct shmcoord_wheel_options){.step = -1}), -EINVAL, "step");
	require_error(try_options((struct shmcoord_wheel_options){.slots = 4097}), -EINVAL,
		      "slots");
	require_error(try_options((struct shmcoord_wheel_options){.max_attempts = 65536}), -EINVAL,
		      "attempts");
	require_equal(shmcoord_object_exists(segment, "refused"), 0);
	require_ok(shmcoord_object_rename(segment, NAME, "renamed", 0));
	require_text(info_of(wheel).name, "renamed");
}

TEST(a_full_segment_refuses_a_task_and_loses_none)
{
	static const char payload[1000];
	struct shmcoord_id id;
	uint64_t count = 0;

	segment = open_segment_at(test_segment(),
				  (struct shmcoord_options){.max_size = 2 * SHMCOORD_SIZE_MIN});
	wheel = open_wheel(segment);
	while (shmcoord_wheel_add(wheel, HOUR, "h", payload, sizeof(payload), &id) == 0)
		count++;
	require_error(shmcoord_wheel_add(wheel, HOUR, "h", payload, sizeof(payload), &id), -ENOSPC,
		      "no room");
	require(count > 100 && info_of(wheel).pending == count);
	require_ok(shmcoord_wheel_cancel(wheel, &id));
	require_ok(shmcoord_wheel_add(wheel, HOUR, "h", payload, sizeof(payload), &id));
	require_sound(segment);
}

TEST(a_million_tasks_fit_the_default_segment)
{
	cap_resources(30, 256);
	struct shmcoord_id first;
	struct shmcoord_id last;

	SET_UP();
	struct shmcoord_wheel *other = open_wheel(open_segment(SHMCOORD_NO_THREAD));
	for (int64_t i = 0; i < 1000000; i++)
		require_ok(shmcoord_wheel_add(wheel, HOUR + SHMCOORD_MS(i), "note", &i, sizeof(i),
					      i ? &last : &first));
	require_equal(info_of(other).pending, 1000000);
	require_ok(shmcoord_wheel_cancel(other, &first));
	require_ok(shmcoord_wheel_reschedule(other, &last, 0));
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require(same_id(seen.last.id, last));
	require_sound(segment);
}

TEST(the_limit_on_handlers_is_reached_and_passed)
{
	struct shmcoord_id id;
	char name[16];

	SET_UP();
	for (int i = 0; i < SHMCOORD_HANDLERS_MAX; i++) {
		snprintf(name, sizeof(name), "%d", i);
		id = add_text(wheel, HOUR, name, "");
	}
	require_error(shmcoord_wheel_add(wheel, 0, "more", NULL, 0, NULL), -ENOSPC, "handlers");
	add_text(wheel, HOUR, "7", "");
	require_ok(shmcoord_wheel_cancel(wheel, &id));
	add_text(wheel, HOUR, "more", "");
	require_sound(segment);
}

TEST(a_move_keeps_ids_and_a_copy_does_not)
{
	const char *large =
		"a payload that is too large for the cell of its task, and for one more";
	struct shmcoord_id beat;

	SET_UP(.max_errors = 1);
	struct shmcoord *target =
		open_segment_at(test_file("target"), (struct shmcoord_options){0});
	add_text(wheel, 0, "fail", "dropped");
	add_text(wheel, 0, "fail", "failed");
	const struct shmcoord_id id = add_text(wheel, HOUR, "note", large);
	require_equal(shmcoord_wheel_tick(wheel, 0), 2);
	add_text(wheel, 0, "note", "a");
	add_text(wheel, 0, "note", "b");
	require_ok(shmcoord_wheel_add_periodic(wheel, HOUR, HOUR, "beat", "p", 1, &beat));

	require_ok(shmcoord_object_copy(segment, NAME, target, "copy", 0));
	require_ok(shmcoord_object_move(segment, NAME, target, NAME, 0));
	require_equal(shmcoord_wheel_cancel(wheel, &id), -EIDRM);
	struct shmcoord_wheel *copy =
		make_wheel(target, "copy", (struct shmcoord_wheel_options){0});
	require_equal(shmcoord_wheel_cancel(copy, &id), -ESTALE);
	require_equal(tasks_of(copy).count, 4);
	require_sound(target);

	wheel = open_wheel(target);
	require_text(errors_of(wheel).text, "failed");
	require_equal(info_of(wheel).errors_dropped, 1);
	require_ok(shmcoord_wheel_handle(wheel, "note", note_task, &seen));
	require_ok(shmcoord_wheel_drain(copy, 0));
	while (seen.count < 2)
		require(shmcoord_wheel_tick(wheel, PATIENCE) > 0);
	require_text(seen.text, "a b");
	require_ok(shmcoord_wheel_reschedule(wheel, &id, 0));
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require_text(seen.text + strlen("a b "), large);
	require_equal(tasks_of(wheel).last.period, HOUR);
	require_range(tasks_of(wheel).last.delay, HOUR - PATIENCE, HOUR);
	require_ok(shmcoord_wheel_cancel(wheel, &beat));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_task_runs_once_and_never_early),
		ENTRY(tasks_without_a_delay_run_at_once_and_in_order),
		ENTRY(a_task_waits_for_its_handler_and_holds_up_no_other),
		ENTRY(an_id_is_good_for_one_task_of_one_wheel),
		ENTRY(a_handler_may_use_its_wheel),
		ENTRY(a_task_that_adds_itself_does_not_keep_a_tick_from_returning),
		ENTRY(retries_end_in_the_error_queue),
		ENTRY(the_error_queue_keeps_the_newest_and_counts_the_rest),
		ENTRY(the_error_queue_has_the_room_that_it_promises),
		ENTRY(payloads_and_names_of_every_size_arrive_whole),
		ENTRY(bad_arguments_change_nothing),
		ENTRY(options_are_rounded_or_refused_and_belong_to_the_creator),
		ENTRY(a_full_segment_refuses_a_task_and_loses_none),
		ENTRY(a_million_tasks_fit_the_default_segment),
		ENTRY(the_limit_on_handlers_is_reached_and_passed),
		ENTRY(a_move_keeps_ids_and_a_copy_does_not),
	};

	return RUN_TESTS(tests);
}
