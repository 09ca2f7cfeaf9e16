/* SPDX-License-Identifier: MIT */
/* Runners in several processes, some of which die or are stopped. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wheels.h"

struct runner {
	const char *handler;
	int (*run)(const struct shmcoord_task *task, void *context);
	uint64_t flags;
	void *context;
};

static int report(const struct shmcoord_task *task, void *context)
{
	(void)context;
	tell_parent(task->attempt);
	return 0;
}

static int report_and_wait(const struct shmcoord_task *task, void *context)
{
	report(task, context);
	return (int)hear_parent();
}

static int die(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	return raise(SIGKILL);
}

static void run_for_ever(void *argument)
{
	const struct runner *runner = argument;
	struct shmcoord_wheel *wheel = open_wheel(open_segment(runner->flags));
	int result = 0;

	require_ok(shmcoord_wheel_handle(wheel, runner->handler, runner->run, runner->context));
	while ((result = shmcoord_wheel_tick(wheel, SHMCOORD_FOREVER)) > 0)
		;
	tell_parent(result);
}

static struct shmcoord *segment;
static struct shmcoord_wheel *wheel;

static void set_up(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	wheel = make_wheel(segment, NAME, (struct shmcoord_wheel_options){.max_attempts = 3});
}

static struct child *start_idle(struct runner runner)
{
	const size_t before = count_waiters(segment, NAME);
	struct child *child = child_start(run_for_ever, &runner);

	await(count_waiters(segment, NAME) == before + 1);
	return child;
}

static void add_and_exit(void *unused)
{
	(void)unused;
	add_text(open_wheel(open_segment(0)), SHMCOORD_MS(1), "job", "left behind");
}

TEST(a_task_outlives_whoever_added_it)
{
	struct sightings seen = {0};

	child_run(add_and_exit, NULL);
	set_up();
	require_ok(shmcoord_wheel_handle(wheel, "job", note_task, &seen));
	require_equal(shmcoord_wheel_tick(wheel, PATIENCE), 1);
	require_text(seen.text, "left behind");
}

TEST(a_task_finds_its_runner_behind_others)
{
	set_up();
	add_text(wheel, HOUR, "first", "");
	add_text(wheel, 0, "nobody's", "");
	struct child *first = start_idle((struct runner){"first", report, 0, NULL});
	struct child *second = start_idle((struct runner){"second", report, 0, NULL});
	struct child *third = start_idle((struct runner){"third", report, 0, NULL});

	for (int i = 0; i < 20; i++) {
		add_text(wheel, SHMCOORD_MS(i % 2), i % 3 ? "third" : "second", "");
		require_equal(child_hear(i % 3 ? third : second), 1);
	}
	require(!child_has_spoken(first));
}

TEST(a_stopped_runner_holds_up_only_its_own_task)
{
	set_up();
	struct child *busy = start_idle((struct runner){"job", report_and_wait, 0, NULL});
	const struct shmcoord_id id = add_text(wheel, 0, "job", "");

	require_equal(child_hear(busy), 1);
	child_stop(busy);
	struct child *front = start_idle((struct runner){"job", report, 0, NULL});
	struct child *behind = start_idle((struct runner){"job", report, 0, NULL});
	await(process_state(front->pid) == 'S');
	child_stop(front);
	add_text(wheel, SHMCOORD_MS(5), "job", "");
	require_equal(child_hear(behind), 1);
	require_equal(shmcoord_wheel_cancel(wheel, &id), -EBUSY);
	child_resume(front);
	child_resume(busy);
	child_tell(busy, 0);
	await(info_of(wheel).completed == 2);
	require(!child_has_spoken(behind) && !child_has_spoken(front));
}

TEST(the_task_of_a_killed_runner_runs_again_elsewhere)
{
	for (uint64_t flags = 0; flags <= SHMCOORD_NO_THREAD; flags += SHMCOORD_NO_THREAD) {
		fixture_reset();
		set_up();
		struct child *first =
			start_idle((struct runner){"job", report_and_wait, flags, NULL});
		add_text(wheel, 0, "job", "");
		require_equal(child_hear(first), 1);
		struct child *second = start_idle((struct runner){"job", report, flags, NULL});
		child_kill(first);
		require_equal(child_hear(second), 2);
		await(info_of(wheel).pending == 0);
		require_equal(inspect_object(segment, NAME)->counters->deaths, 1);
	}
}

TEST(a_task_that_kills_every_runner_ends_in_the_error_queue)
{
	set_up();
	const struct shmcoord_id id = add_text(wheel, 0, "job", "poison");

	for (int attempt = 1; attempt <= 3; attempt++) {
		struct child *runner =
			child_start(run_for_ever, &(struct runner){"job", die, 0, NULL});

		require_equal(WTERMSIG(child_wait(runner, 0)), SIGKILL);
	}
	const struct sightings errors = errors_of(wheel);
	require_text(errors.text, "poison");
	require(errors.result == -EOWNERDEAD && errors.last.attempt == 3);
	require(same_id(errors.last.id, id));
	require_equal(info_of(wheel).pending, 0);
	require_sound(segment);
}

static void await_error(void *unused)
{
	struct shmcoord_wheel *onlooker = open_wheel(open_segment(SHMCOORD_READ_ONLY));
	struct sightings seen = {0};
	int64_t position = 0;

	(void)unused;
	for (int result = 1; result > 0; tell_parent(result))
		result = shmcoord_wheel_errors(onlooker, &position, PATIENCE, note_error, &seen);
}

TEST(an_error_wakes_its_readers_and_a_deletion_wakes_everyone)
{
	set_up();
	struct child *runner = start_idle((struct runner){"job", fail_task, 0, NULL});
	struct child *reader = child_start(await_error, NULL);

	await(process_state(reader->pid) == 'S');
	add_text(wheel, 0, "job", "");
	require_equal(child_hear(reader), 1);
	require_ok(shmcoord_object_delete(segment, NAME, 0));
	require_equal(child_hear(runner), -EIDRM);
	require_equal(child_hear(reader), -EIDRM);
	require_equal(shmcoord_wheel_add(wheel, 0, "job", NULL, 0, NULL), -EIDRM);
}

static void drain(void *unused)
{
	(void)unused;
	require_ok(shmcoord_wheel_handle(wheel, "job", fail_task, NULL));
	tell_parent(shmcoord_wheel_drain(wheel, PATIENCE));
}

TEST(draining_waits_for_tasks_that_run_or_are_cancelled_elsewhere)
{
	set_up();
	struct child *runner = start_idle((struct runner){"job", report_and_wait, 0, NULL});
	const struct shmcoord_id distant = add_text(wheel, HOUR, "job", "");

	add_text(wheel, 0, "job", "");
	add_text(wheel, HOUR, "another's", "");
	require_ok(shmcoord_wheel_add_periodic(wheel, HOUR, HOUR, "job", NULL, 0, NULL));
	require_equal(child_hear(runner), 1);
	struct child *drainer = child_start(drain, NULL);
	await(count_waiters(segment, NAME) == 1);
	require_ok(shmcoord_wheel_cancel(wheel, &distant));
	require_equal(info_of(wheel).running, 1);
	require(!child_has_spoken(drainer));
	child_tell(runner, 0);
	require_ok(child_hear(drainer));
	require_equal(info_of(wheel).pending, 2);
}

static int fork_in_handler(const struct shmcoord_task *task, void *pid)
{
	(void)task;
	*(pid_t *)pid = fork();
	if (*(pid_t *)pid == 0)
		return 1;
	require_equal(waitpid(*(pid_t *)pid, NULL, 0), *(pid_t *)pid);
	require_equal(info_of(wheel).running, 1);
	return 0;
}

TEST(a_child_forked_in_a_handler_does_not_end_its_parents_task)
{
	pid_t pid = -1;

	set_up();
	add_text(wheel, 0, "job", "");
	require_ok(shmcoord_wheel_handle(wheel, "job", fork_in_handler, &pid));
	const int count = shmcoord_wheel_tick(wheel, 0);
	if (pid == 0)
		_exit(0);
	require(count == 1 && info_of(wheel).completed == 1 && info_of(wheel).errors == 0);
}

#define JOBS 20000

static int count_run(const struct shmcoord_task *task, void *runs)
{
	uint32_t number = 0;

	memcpy(&number, task->data, sizeof(number));
	require_range(number, 0, JOBS - 1);
	require_range(atomic_fetch_add((_Atomic uint32_t *)runs + number, 1), 0, task->attempt - 1);
	return 0;
}

TEST(no_task_is_lost_among_runners_that_are_killed_at_random)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	wheel = make_wheel(segment, NAME, (struct shmcoord_wheel_options){.max_attempts = 1000});
	_Atomic uint32_t *runs = shared_memory(JOBS * sizeof(*runs));
	struct runner runner = {"job", count_run, 0, runs};
	struct generator random = generator_start(0);
	struct child *children[3];
	uint32_t kills = 0;

	for (size_t i = 0; i < COUNT_OF(children); i++)
		children[i] = child_start(run_for_ever, &runner);
	for (uint32_t number = 0; number < JOBS; number++) {
		require_ok(shmcoord_wheel_add(wheel, random_below(&random, 2000000), "job", &number,
					      sizeof(number), NULL));
		if (number % 500 == 250) {
			struct child **victim = &children[kills++ % COUNT_OF(children)];
			const uint64_t completed = info_of(wheel).completed;

			await(info_of(wheel).completed > completed || info_of(wheel).pending == 0);
			child_kill(*victim);
			*victim = child_start(run_for_ever, &runner);
		}
	}
	await(info_of(wheel).pending == 0);
	uint32_t total = 0;
	for (uint32_t number = 0; number < JOBS; number++) {
		require(runs[number] > 0);
		total += runs[number];
	}
	require_range(total, JOBS, JOBS + kills);
	require_equal(info_of(wheel).errors, 0);
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_task_outlives_whoever_added_it),
		ENTRY(a_task_finds_its_runner_behind_others),
		ENTRY(a_stopped_runner_holds_up_only_its_own_task),
		ENTRY(the_task_of_a_killed_runner_runs_again_elsewhere),
		ENTRY(a_task_that_kills_every_runner_ends_in_the_error_queue),
		ENTRY(an_error_wakes_its_readers_and_a_deletion_wakes_everyone),
		ENTRY(draining_waits_for_tasks_that_run_or_are_cancelled_elsewhere),
		ENTRY(a_child_forked_in_a_handler_does_not_end_its_parents_task),
		ENTRY(no_task_is_lost_among_runners_that_are_killed_at_random),
	};

	return RUN_TESTS(tests);
}
