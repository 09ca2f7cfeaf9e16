/* SPDX-License-Identifier: MIT */
/* Running tasks in the library's threads: start, quit and drain. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "wheels.h"

static struct shmcoord *segment;
static struct shmcoord_wheel *wheel;
static atomic_int begun, ended;
static sem_t go_on;

static int count(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	ended++;
	return 0;
}

static int block(const struct shmcoord_task *task, void *context)
{
	begun++;
	require_ok(sem_wait(&go_on));
	return count(task, context);
}

static void set_up(uint32_t threads)
{
	segment = open_segment(0);
	wheel = open_wheel(segment);
	begun = ended = 0;
	require_ok(sem_init(&go_on, 0, 0));
	require_ok(shmcoord_wheel_handle(wheel, "count", count, NULL));
	require_ok(shmcoord_wheel_handle(wheel, "block", block, NULL));
	require_ok(shmcoord_wheel_start(wheel, threads));
}

static void *quit(void *unused)
{
	require_ok(shmcoord_wheel_quit(wheel));
	require_equal(ended, begun);
	return unused;
}

TEST(quitting_waits_for_what_has_begun_and_loses_nothing)
{
	pthread_t quitter;

	set_up(2);
	require_error(shmcoord_wheel_start(wheel, 1), -EALREADY, "already");
	require_equal(shmcoord_wheel_start(wheel, 0), -EINVAL);
	add_text(wheel, 0, "block", "");
	const struct shmcoord_id id = add_text(wheel, HOUR, "count", "");
	await(begun == 1 && count_waiters(segment, NAME) == 1);
	require_ok(pthread_create(&quitter, NULL, quit, NULL));
	await(count_waiters(segment, NAME) == 0);
	require_ok(shmcoord_wheel_reschedule(wheel, &id, 0));
	require_ok(sem_post(&go_on));
	require_ok(pthread_join(quitter, NULL));
	require(ended == 1 && info_of(wheel).pending == 1);

	require_ok(shmcoord_wheel_quit(wheel));
	require_ok(shmcoord_wheel_start(wheel, 1));
	await(ended == 2);
}

TEST(threads_run_tasks_side_by_side)
{
	set_up(4);
	await(count_waiters(segment, NAME) == 4);
	for (int i = 0; i < 4; i++)
		add_text(wheel, SHMCOORD_MS(1), "block", "");
	await(begun == 4);
	require_error(shmcoord_wheel_drain(wheel, SHMCOORD_MS(2)), -ETIMEDOUT, "pending");
	require_equal(shmcoord_wheel_start(wheel, 1), -EALREADY);
	for (int i = 0; i < 4; i++)
		require_ok(sem_post(&go_on));
	add_text(wheel, SHMCOORD_MS(20), "count", "");
	require_ok(shmcoord_wheel_drain(wheel, PATIENCE));
	require(ended == 5 && count_waiters(segment, NAME) == 0);
}

static int quit_from_within(const struct shmcoord_task *task, void *context)
{
	require_equal(shmcoord_wheel_quit(wheel), -EDEADLK);
	return count(task, context);
}

TEST(a_sleeping_thread_takes_up_a_handler_given_later)
{
	set_up(1);
	add_text(wheel, 0, "later", "");
	await(count_waiters(segment, NAME) == 1);
	require_ok(shmcoord_wheel_handle(wheel, "later", quit_from_within, NULL));
	await(ended == 1);
}

TEST(closing_the_segment_or_deleting_the_wheel_ends_its_threads)
{
	set_up(2);
	require_ok(shmcoord_wheel_add_periodic(wheel, 0, SHMCOORD_MS(1), "count", NULL, 0, NULL));
	await(ended >= 3);
	undo_now(segment);
	undo_now(wheel);

	set_up(1);
	await(ended >= 3);
	require_ok(shmcoord_object_delete(segment, NAME, 0));
	const int result = shmcoord_wheel_quit(wheel);
	require(result == 0 || result == -EIDRM);
}

#define EACH 3000

static void *add_and_cancel(void *cancelled)
{
	char payload[100] = "";
	struct shmcoord_id id;

	for (size_t i = 0; i < EACH; i++) {
		require_ok(shmcoord_wheel_add(wheel, (int64_t)(i % 3) * 300000, "count", payload,
					      i % sizeof(payload), &id));
		if (i % 2 && shmcoord_wheel_cancel(wheel, &id) == 0)
			++*(atomic_int *)cancelled;
	}
	return NULL;
}

static int ignore(const struct shmcoord_task *task, void *context)
{
	(void)context;
	require_text(task->handler, "count");
	return 0;
}

TEST(each_task_of_many_threads_is_run_or_cancelled_once)
{
	atomic_int cancelled = 0;
	pthread_t adders[3];

	set_up(3);
	for (size_t i = 0; i < COUNT_OF(adders); i++)
		require_ok(pthread_create(&adders[i], NULL, add_and_cancel, &cancelled));
	for (int i = 0; i < 20; i++) {
		require_ok(shmcoord_wheel_list(wheel, ignore, NULL));
		require_sound(segment);
	}
	for (size_t i = 0; i < COUNT_OF(adders); i++)
		require_ok(pthread_join(adders[i], NULL));
	require_ok(shmcoord_wheel_drain(wheel, PATIENCE));
	require_equal(ended + cancelled, COUNT_OF(adders) * EACH);
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(quitting_waits_for_what_has_begun_and_loses_nothing),
		ENTRY(threads_run_tasks_side_by_side),
		ENTRY(a_sleeping_thread_takes_up_a_handler_given_later),
		ENTRY(closing_the_segment_or_deleting_the_wheel_ends_its_threads),
		ENTRY(each_task_of_many_threads_is_run_or_cancelled_once),
	};

	return RUN_TESTS(tests);
}
