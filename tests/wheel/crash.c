/* SPDX-License-Identifier: MIT */
/* Each change to a task wheel, with the victim stopped or killed at every point. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wheels.h"

#define LONG_NAME "a handler with a name that spills"
#define LONG_TEXT "a payload that takes its own cell and two more, as it is longer than 64 bytes"

static struct shmcoord *segment;
static struct shmcoord_wheel *wheel;
static struct shmcoord_wheel *victims;
static struct shmcoord_id id;
static uint64_t others; /* tasks that the operation must leave alone */
static struct sightings *runs;

static void make(int64_t step, uint32_t attempts)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	wheel = make_wheel(
		segment, NAME,
		(struct shmcoord_wheel_options){
			.step = step, .slots = 64, .max_errors = 2, .max_attempts = attempts});
	runs = shared_memory(sizeof(*runs));
	for (others = 0; others < 2; others++)
		add_text(wheel, HOUR, "other", "");
}

static void make_plain(void)
{
	make(SHMCOORD_SEC(1000), 2);
}

static void attach(void)
{
	victims = open_wheel(open_segment(0));
}

/* Whatever the victim holds, looking goes on. */
static void look(void)
{
	require_range(tasks_of(wheel).count, others, others + 4);
	require_range(errors_of(wheel).count, 0, 1);
}

/* Runs what is due, and returns how many tasks that was. Only the others are then left. */
static int run_the_rest(const char *handler, const char *text)
{
	struct sightings seen = {0};

	require_ok(shmcoord_wheel_handle(wheel, handler, note_task, &seen));
	require_ok(shmcoord_wheel_drain(wheel, PATIENCE));
	if (seen.count == 1)
		require_text(seen.text, text);
	require_equal(info_of(wheel).pending, others);
	require_equal(tasks_of(wheel).count, others);
	return seen.count;
}

static void add_long_task(void)
{
	add_text(victims, 0, LONG_NAME, LONG_TEXT);
}

static void added_or_not(bool completed)
{
	require_range(run_the_rest(LONG_NAME, LONG_TEXT), completed, 1);
}

static const struct scenario adding = {
	.arrange = make_plain,
	.prepare = attach,
	.operate = add_long_task,
	.while_stopped = look,
	.after_death = added_or_not,
};

/* The first tier has 511 cells, of which the others and their handler have taken three. */
static void make_full_tier(void)
{
	static const char filler[16 + 253 * 48];

	make_plain();
	for (; others < 4; others++)
		require_ok(shmcoord_wheel_add(wheel, HOUR, "other", filler, sizeof(filler), NULL));
}

static void add_short_task(void)
{
	add_text(victims, 0, "job", "short");
}

static void grown_or_not(bool completed)
{
	require_range(run_the_rest("job", "short"), completed, 1);
}

static const struct scenario adding_to_a_pool_that_must_grow = {
	.arrange = make_full_tier,
	.prepare = attach,
	.operate = add_short_task,
	.after_death = grown_or_not,
};

static int report(const struct shmcoord_task *task, void *context)
{
	(void)context;
	tell_parent(task->attempt);
	return 0;
}

static void sleep_as_runner(void *unused)
{
	(void)unused;
	require_ok(shmcoord_wheel_handle(wheel, "job", report, NULL));
	require_equal(shmcoord_wheel_tick(wheel, PATIENCE), 1);
}

static struct child *sleeper;

static void start_sleeper(void)
{
	sleeper = child_start(sleep_as_runner, NULL);
	await(count_waiters(segment, NAME) == 1 && process_state(sleeper->pid) == 'S');
}

static void sleeper_runs_it(bool completed)
{
	struct shmcoord_wheel *onlooker = open_wheel(open_segment(SHMCOORD_READ_ONLY));

	if (!completed && tasks_of(onlooker).count == (int)others && !child_has_spoken(sleeper))
		add_text(wheel, 0, "job", "");
	require_equal(child_hear(sleeper), 1);
	child_join(sleeper);
}

static const struct scenario adding_for_a_runner_that_sleeps = {
	.arrange = make_plain,
	.prepare = attach,
	.cue = start_sleeper,
	.operate = add_short_task,
	.after_death = sleeper_runs_it,
};

static void make_long_task(void)
{
	make_plain();
	id = add_text(wheel, HOUR, LONG_NAME, LONG_TEXT);
}

static void cancel_task(void)
{
	require_ok(shmcoord_wheel_cancel(victims, &id));
}

static void cancelled_or_not(bool completed)
{
	const int result = shmcoord_wheel_reschedule(wheel, &id, 0);

	require(result == -ESTALE || (result == 0 && !completed));
	require_equal(run_the_rest(LONG_NAME, LONG_TEXT), result == 0);
}

static const struct scenario cancelling = {
	.arrange = make_long_task,
	.prepare = attach,
	.operate = cancel_task,
	.while_stopped = look,
	.after_death = cancelled_or_not,
};

/* Near tasks skip the intake. With this step they are still not due for minutes. */
static void make_task_on_the_wheel(void)
{
	make_plain();
	const struct shmcoord_id husk = add_text(wheel, 1, "other", "");

	id = add_text(wheel, 1, LONG_NAME, LONG_TEXT);
	require_ok(shmcoord_wheel_cancel(wheel, &husk));
}

static const struct scenario cancelling_beside_a_husk = {
	.arrange = make_task_on_the_wheel,
	.prepare = attach,
	.operate = cancel_task,
	.after_death = cancelled_or_not,
};

static void make_periodic_task(void)
{
	make_plain();
	require_ok(shmcoord_wheel_add_periodic(wheel, HOUR, 100 * HOUR, "job", "beat", 4, &id));
}

static void reschedule_task(void)
{
	require_ok(shmcoord_wheel_reschedule(victims, &id, 0));
}

/* Its time and the beat of its later runs change together. */
static void rescheduled_or_not(bool completed)
{
	require_ok(shmcoord_wheel_handle(wheel, "job", note_task, runs));
	const int count = shmcoord_wheel_tick(wheel, 0);
	const int64_t expected = count ? 100 * HOUR : HOUR;

	require_range(count, completed, 1);
	require_range(tasks_of(wheel).last.delay, expected - PATIENCE, expected);
	require_ok(shmcoord_wheel_cancel(wheel, &id));
}

static const struct scenario rescheduling = {
	.arrange = make_periodic_task,
	.prepare = attach,
	.operate = reschedule_task,
	.after_death = rescheduled_or_not,
};

/* With a step of 1 us, these come down two levels or more, together. */
static void make_tasks_that_cascade(void)
{
	make(1000, 2);
	add_text(wheel, SHMCOORD_MS(3), "job", "a");
	add_text(wheel, SHMCOORD_MS(3), "job", "b");
	outlast(SHMCOORD_MS(3));
	/* A copy has all its tasks in its intake. */
	require_ok(shmcoord_object_rename(segment, NAME, "original", 0));
	require_ok(shmcoord_object_copy(segment, "original", segment, NAME, 0));
	wheel = open_wheel(segment);
}

static void attach_as_runner(void)
{
	attach();
	require_ok(shmcoord_wheel_handle(victims, "job", note_task, runs));
}

static void run_two(void)
{
	require_equal(shmcoord_wheel_tick(victims, 0), 2);
}

static void each_ran(bool completed)
{
	const int before = runs->count;

	require_ok(shmcoord_wheel_handle(wheel, "job", note_task, runs));
	require_ok(shmcoord_wheel_drain(wheel, PATIENCE));
	require(strchr(runs->text, 'a') && strchr(runs->text, 'b'));
	require_range(runs->count, 2, completed ? before : 3);
	/* Nothing runs twice without being told so. */
	require(runs->count == 2 || inspect_object(segment, NAME)->counters->deaths == 1);
	require(info_of(wheel).pending == others && errors_of(wheel).count == 0);
}

static const struct scenario ticking_through_a_cascade = {
	.arrange = make_tasks_that_cascade,
	.prepare = attach_as_runner,
	.operate = run_two,
	.while_stopped = look,
	.after_death = each_ran,
};

static void make_task_with_one_attempt(void)
{
	make(SHMCOORD_SEC(1000), 1);
	id = add_text(wheel, 0, "job", "doomed");
}

static void attach_to_fail(void)
{
	attach();
	require_ok(shmcoord_wheel_handle(victims, "job", fail_task, NULL));
}

static void run_one(void)
{
	require_equal(shmcoord_wheel_tick(victims, 0), 1);
}

static void failed_once(bool completed)
{
	require_ok(shmcoord_wheel_handle(wheel, "job", fail_task, NULL));
	require_range(shmcoord_wheel_tick(wheel, 0), 0, !completed);
	const struct sightings errors = errors_of(wheel);

	require_text(errors.text, "doomed");
	require(errors.result == 7 || (errors.result == -EOWNERDEAD && !completed));
	require(same_id(errors.last.id, id) && errors.last.attempt == 1);
	require_equal(info_of(wheel).pending, others);
}

static const struct scenario failing = {
	.arrange = make_task_with_one_attempt,
	.prepare = attach_to_fail,
	.operate = run_one,
	.while_stopped = look,
	.after_death = failed_once,
};

static int retry_later(const struct shmcoord_task *task, void *context)
{
	(void)context;
	return shmcoord_task_retry(task, 10 * HOUR);
}

static void make_due_task(void)
{
	make_plain();
	id = add_text(wheel, 0, "job", "due");
}

static void attach_to_retry(void)
{
	attach();
	require_ok(shmcoord_wheel_handle(victims, "job", retry_later, NULL));
}

static void put_off_or_due(bool completed)
{
	const struct shmcoord_task task = tasks_of(wheel).last;

	require(same_id(task.id, id) && !task.running);
	require(task.delay <= 0 ? !completed : task.delay > 9 * HOUR && task.attempt == 1);
	require_ok(shmcoord_wheel_reschedule(wheel, &id, 0));
	require_equal(run_the_rest("job", "due"), 1);
}

static const struct scenario retrying = {
	.arrange = make_due_task,
	.prepare = attach_to_retry,
	.operate = run_one,
	.after_death = put_off_or_due,
};

/* It dies with the latch, and with its task running: the payload is on no page. */
static int die_adding(const struct shmcoord_task *task, void *context)
{
	(void)task;
	signal(SIGSEGV, _exit);
	return shmcoord_wheel_add(wheel, 0, "other", context, 8, NULL);
}

static void leave_wreckage(void *unused)
{
	void *unreadable = mmap(unused, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require_ok(shmcoord_wheel_handle(wheel, "job", die_adding, unreadable));
	shmcoord_wheel_tick(wheel, 0);
}

static void wreck(void)
{
	struct child *wrecker = child_start(leave_wreckage, NULL);
	require_equal(WEXITSTATUS(child_wait(wrecker, 0)), SIGSEGV);
}

static void attach_without_keeper(void)
{
	victims = open_wheel(open_segment(SHMCOORD_NO_THREAD));
}

static void repair(void)
{
	require_equal(info_of(victims).running, 0);
}

static void repaired(bool completed)
{
	(void)completed;
	require_equal(tasks_of(wheel).last.attempt, 1);
	require_equal(run_the_rest("job", "due"), 1);
}

static const struct scenario repairing_after_another = {
	.arrange = make_due_task,
	.prepare = attach_without_keeper,
	.cue = wreck,
	.operate = repair,
	.after_death = repaired,
};

static void stop_here(int signal)
{
	(void)signal;
	raise(SIGSTOP);
}

static void stop_while_adding(void *unused)
{
	void *unreadable = mmap(unused, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	signal(SIGSEGV, stop_here);
	shmcoord_wheel_add(wheel, 0, "other", unreadable, 8, NULL);
}

TEST(a_process_that_is_stopped_with_the_latch_is_named)
{
	char words[32];

	make_due_task();
	struct child *stopped = child_start(stop_while_adding, NULL);
	require(WIFSTOPPED(child_wait(stopped, WUNTRACED)));
	snprintf(words, sizeof(words), "process %d ", stopped->pid);
	require_error(shmcoord_wheel_cancel(wheel, &id), -ETIMEDOUT, words);
	look();
	child_kill(stopped);
	require_equal(run_the_rest("job", "due"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(adding),
		SCENARIO(adding_to_a_pool_that_must_grow),
		SCENARIO(adding_for_a_runner_that_sleeps),
		SCENARIO(cancelling),
		SCENARIO(cancelling_beside_a_husk),
		SCENARIO(rescheduling),
		SCENARIO(ticking_through_a_cascade),
		SCENARIO(failing),
		SCENARIO(retrying),
		SCENARIO(repairing_after_another),
		ENTRY(a_process_that_is_stopped_with_the_latch_is_named),
	};

	return RUN_TESTS(tests);
}
