/* SPDX-License-Identifier: MIT */
/* Random calls on a clock that the test controls, against a plain list of tasks. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "wheels.h"

#define TASKS 200
#define ATTEMPTS 3
#define YEAR (HOUR * 24 * 365)

static int64_t fake_now; /* 0: the real one */

/* The library calls this in place of libc's. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (clock != CLOCK_MONOTONIC || fake_now == 0)
		return (int)syscall(SYS_clock_gettime, clock, time);
	*time = (struct timespec){fake_now / SHMCOORD_SEC(1), fake_now % SHMCOORD_SEC(1)};
	return 0;
}

static void thaw(void *unused)
{
	(void)unused;
	fake_now = 0;
}

struct task {
	bool live;
	struct shmcoord_id id;
	int64_t due, origin, period;
	uint32_t handler, attempts, size;
	uint64_t order; /* when it was last given a time */
};

static const char *const handlers[] = {"a", "a handler whose name does not fit its cell", "c"};

static struct model {
	struct generator random;
	struct shmcoord_wheel *wheel;
	int64_t step;
	bool handled[COUNT_OF(handlers)];
	struct task tasks[TASKS];
	uint64_t orders, completed, failed;
	int runs;
	struct task last[COUNT_OF(handlers)]; /* to have run in this tick */
} model;

/* Every magnitude is as likely as any other. */
static int64_t random_span(uint32_t bits)
{
	const uint64_t value = (uint64_t)random_below(&model.random, 1U << 30) << 30 |
			       random_below(&model.random, 1U << 30);

	return (int64_t)(value >> (59 - random_below(&model.random, bits)));
}

static int64_t random_delay(void)
{
	return random_below(&model.random, 10) == 0 ? 0 : random_span(58);
}

static void schedule(struct task *task, int64_t due)
{
	task->due = due;
	task->order = ++model.orders;
}

static struct task *task_with(struct shmcoord_id id)
{
	for (struct task *task = model.tasks; task < model.tasks + TASKS; task++)
		if (task->live && same_id(task->id, id))
			return task;
	fail_now("the wheel has a task that the model has not");
}

static int decide(const struct shmcoord_task *given, struct task *task)
{
	const uint32_t choice = random_below(&model.random, 10);

	if (choice < 2) {
		const int64_t delay = random_delay();

		require_equal(shmcoord_task_retry(given, delay),
			      task->attempts < ATTEMPTS ? 0 : -ERANGE);
		schedule(task, fake_now + delay);
		if (task->attempts < ATTEMPTS)
			return 0;
	}
	task->live = choice > 3 && task->period != 0;
	if (choice < 3) {
		model.failed++;
		return 1;
	}
	model.completed++;
	if (choice == 3)
		require_ok(shmcoord_task_end(given));
	if (task->live) {
		task->attempts = 0;
		schedule(task, task->origin + ((fake_now - task->origin) / task->period + 1) *
						      task->period);
	}
	return 0;
}

static int run(const struct shmcoord_task *given, void *context)
{
	struct task *task = task_with(given->id);
	struct task *last = &model.last[task->handler];

	(void)context;
	require(model.handled[task->handler] && task->due <= fake_now);
	require_text(given->handler, handlers[task->handler]);
	require_equal(given->attempt, ++task->attempts);
	require_equal(given->period, task->period);
	require_equal(given->size, task->size);
	require_pattern(given->data, task->size, (uint32_t)(task - model.tasks));
	/* A task with no delay counts as due from the start of its tick. */
	require(!last->live || task->due > last->due - 2 * model.step);
	*last = *task;
	model.runs++;
	return decide(given, task);
}

static void tick(void)
{
	const uint64_t orders = model.orders;

	model.runs = 0;
	memset(model.last, 0, sizeof(model.last));
	const int count = shmcoord_wheel_tick(model.wheel, 0);
	require_equal(count, model.runs);
	for (const struct task *task = model.tasks; task < model.tasks + TASKS; task++)
		if (task->live && model.handled[task->handler] && task->order <= orders)
			require(task->due > fake_now - model.step);
}

static void add(struct task *task)
{
	unsigned char payload[200];
	const int64_t delay = random_delay();

	*task = (struct task){
		.live = true,
		.origin = fake_now + delay,
		.period = random_below(&model.random, 5) == 0 ? 1 + random_span(50) : 0,
		.handler = random_below(&model.random, COUNT_OF(handlers)),
		.size = random_below(&model.random, sizeof(payload)),
	};
	schedule(task, task->origin);
	fill_pattern(payload, task->size, (uint32_t)(task - model.tasks));
	const char *handler = handlers[task->handler];
	require_ok(task->period
			   ? shmcoord_wheel_add_periodic(model.wheel, delay, task->period, handler,
							 payload, task->size, &task->id)
			   : shmcoord_wheel_add(model.wheel, delay, handler, payload, task->size,
						&task->id));
}

/* Mostly to just before or after some task's time, where a wheel's mistakes are. */
static void pass_time(const struct task *near)
{
	const int64_t offsets[] = {-1, 0, model.step - 1, model.step};
	const int64_t target = near->due + offsets[random_below(&model.random, COUNT_OF(offsets))];

	if (near->live && target > fake_now && target - fake_now < random_span(56))
		fake_now = target;
	else
		fake_now += random_span(36);
}

static void step(void)
{
	struct task *task = &model.tasks[random_below(&model.random, TASKS)];
	const uint32_t choice = random_below(&model.random, 100);
	const int expected = task->live ? 0 : -ESTALE;

	if (choice < 45 && !task->live) {
		add(task);
	} else if (choice < 10 || choice == 45) {
		require_equal(shmcoord_wheel_cancel(model.wheel, &task->id), expected);
		task->live = false;
	} else if (choice < 20 || choice == 46) {
		const int64_t delay = random_delay();

		require_equal(shmcoord_wheel_reschedule(model.wheel, &task->id, delay), expected);
		task->origin = fake_now + delay;
		schedule(task, task->origin);
	} else if (choice == 47) {
		const bool handled = model.handled[task->handler] ^= true;

		require_ok(shmcoord_wheel_handle(model.wheel, handlers[task->handler],
						 handled ? run : NULL, NULL));
	} else if (choice < 80) {
		pass_time(task);
	} else {
		tick();
	}
}

static int compare_task(const struct shmcoord_task *given, void *count)
{
	const struct task *task = task_with(given->id);

	require_range(given->delay, task->due - fake_now - model.step + 1, task->due - fake_now);
	require_equal(given->attempt, task->attempts);
	++*(uint64_t *)count;
	return 0;
}

static void compare(struct shmcoord *segment)
{
	const struct shmcoord_wheel_info info = info_of(model.wheel);
	uint64_t live = 0;
	uint64_t listed = 0;

	for (int i = 0; i < TASKS; i++)
		live += model.tasks[i].live;
	require_ok(shmcoord_wheel_list(model.wheel, compare_task, &listed));
	require(listed == live && info.pending == live);
	require_equal(info.completed, model.completed);
	require_equal(info.errors + info.errors_dropped, model.failed);
	require_sound(segment);
}

static struct shmcoord *open_with_frozen_clock(void)
{
	fake_now = now();
	defer(thaw, &fake_now);
	return open_segment(SHMCOORD_NO_THREAD);
}

TEST(the_wheel_agrees_with_a_list)
{
	const int64_t steps[] = {1000, SHMCOORD_MS(1), 1 << 20, SHMCOORD_SEC(1)};

	for (uint32_t round = 0; round < 14; round++) {
		fixture_reset();
		struct shmcoord *segment = open_with_frozen_clock();
		model = (struct model){.random = generator_start(round),
				       .step = steps[round % COUNT_OF(steps)]};
		model.wheel = make_wheel(segment, NAME,
					 (struct shmcoord_wheel_options){.step = model.step,
									 .slots = 64U << round % 7,
									 .max_attempts = ATTEMPTS});
		for (int i = 1; i <= 20000; i++) {
			step();
			if (i % 1000 == 0)
				compare(segment);
		}
		require(model.completed > 500 && model.failed > 50);
	}
}

TEST(tasks_of_one_time_keep_their_order_down_every_level)
{
	struct shmcoord_wheel *wheel = open_wheel(open_with_frozen_clock());
	const int64_t due = fake_now + 30 * YEAR;
	struct sightings seen = {0};
	char expected[sizeof(seen.text)] = "";
	int count = 0;

	require_ok(shmcoord_wheel_handle(wheel, "note", note_task, &seen));
	for (; fake_now < due; fake_now += (due - fake_now) / 2 + 1) {
		const char text[] = {(char)('A' + count), 0};
		const size_t used = strlen(expected);

		require_equal(shmcoord_wheel_tick(wheel, 0), 0);
		add_text(wheel, due - fake_now, "note", text);
		snprintf(expected + used, sizeof(expected) - used, "%s%s", count++ ? " " : "",
			 text);
	}
	fake_now += SHMCOORD_MS(1);
	require_equal(shmcoord_wheel_tick(wheel, 0), count);
	require_text(seen.text, expected);
}

static int require_next(const struct shmcoord_task *task, void *last)
{
	int number = 0;

	memcpy(&number, task->data, sizeof(number));
	require(number > *(int *)last && number % 3 != 0);
	*(int *)last = number;
	return 0;
}

/* Some are pushed out of a long intake, some out of a short one, and some are still in it. */
TEST(many_tasks_of_one_time_keep_their_order_through_the_intake)
{
	enum {
		COUNT = 30000
	};
	struct shmcoord *segment = open_with_frozen_clock();
	struct shmcoord_wheel *wheel = open_wheel(segment);
	struct shmcoord_id *ids = test_memory(COUNT * sizeof(*ids));
	const int64_t due = fake_now + HOUR;
	int last = 0;

	require_ok(shmcoord_wheel_handle(wheel, "next", require_next, &last));
	for (int number = 0; number < COUNT; number++) {
		if (number == COUNT - 10)
			fake_now = due - 1;
		require_ok(shmcoord_wheel_add(wheel, due - fake_now, "next", &number,
					      sizeof(number), &ids[number]));
		if (number % 6 == 0)
			require_ok(shmcoord_wheel_cancel(wheel, &ids[number]));
	}
	for (int number = 3; number < COUNT; number += 6)
		require_ok(shmcoord_wheel_cancel(wheel, &ids[number]));
	require_sound(segment);
	fake_now += SHMCOORD_MS(1);
	require_equal(shmcoord_wheel_tick(wheel, 0), COUNT / 3 * 2);
	require_sound(segment);
}

/* Ticking through the years would outlast any test. */
TEST(leases_and_objects_end_on_time_across_any_gap)
{
	struct shmcoord *segment = open_with_frozen_clock();
	struct shmcoord_sem *sems[60];
	int64_t ends[COUNT_OF(sems)];
	char name[16];

	model = (struct model){.random = generator_start(99)};
	for (size_t i = 0; i < COUNT_OF(sems); i++) {
		const int64_t span = SHMCOORD_MS(1) + random_span(58);
		struct shmcoord_id id;

		snprintf(name, sizeof(name), "%zu", i);
		sems[i] = make_sem(segment, name, 1);
		ends[i] = fake_now + span;
		if (i % 2)
			require_ok(shmcoord_sem_acquire(sems[i], 0, span, &id));
		else
			require_equal(shmcoord_object_expire(segment, name, span, 0), 1);
	}
	for (;;) {
		int64_t next = INT64_MAX;

		require_ok(shmcoord_tick(segment));
		require_sound(segment);
		for (size_t i = 0; i < COUNT_OF(sems); i++) {
			int32_t permits = 0;

			snprintf(name, sizeof(name), "%zu", i);
			const bool ended =
				i % 2 ? inspect_object(segment, name)->counters->expiries == 1
				      : shmcoord_sem_permits(sems[i], &permits) == -EIDRM;
			require(ended ? fake_now >= ends[i] : fake_now < ends[i] + DEADLINE_GRAIN);
			const int64_t time =
				ends[i] + (fake_now < ends[i] - 1 ? -1 : DEADLINE_GRAIN);
			if (!ended && time < next)
				next = time;
		}
		if (next == INT64_MAX)
			break;
		fake_now = next;
	}
}

TEST(an_expiry_that_is_put_off_or_cleared_deletes_nothing)
{
	struct shmcoord *segment = open_with_frozen_clock();
	const int64_t ttls[] = {2 * HOUR, SHMCOORD_FOREVER};

	open_mutex(segment, "kept");
	for (size_t i = 0; i < COUNT_OF(ttls); i++) {
		require_equal(shmcoord_object_expire(segment, "kept", HOUR, 0), 1);
		require_ok(shmcoord_tick(segment));
		require_equal(shmcoord_object_expire(segment, "kept", ttls[i], 0), 1);
		fake_now += HOUR + SHMCOORD_SEC(1);
		require_ok(shmcoord_tick(segment));
		require_equal(shmcoord_object_exists(segment, "kept"), SHMCOORD_KIND_MUTEX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(the_wheel_agrees_with_a_list),
		ENTRY(tasks_of_one_time_keep_their_order_down_every_level),
		ENTRY(many_tasks_of_one_time_keep_their_order_through_the_intake),
		ENTRY(leases_and_objects_end_on_time_across_any_gap),
		ENTRY(an_expiry_that_is_put_off_or_cleared_deletes_nothing),
	};

	return RUN_TESTS(tests);
}
