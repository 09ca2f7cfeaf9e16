/* SPDX-License-Identifier: MIT */
/* Task wheels, and the lease wheel. */
#include "rows/lateness.h"
#include "trial/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_LIBUV
#include <uv.h>
#endif

#define HANDLER "handler"
#define PICKS (1U << 20)

/* Which pending task to replace next, and the new one's delay. Both sides get the same. */
struct pick {
	uint32_t task;
	uint32_t milliseconds;
};

/* From one minute to an hour, so that none falls due. */
static uint32_t random_milliseconds(void)
{
	return 60000 + bench_random(3540000);
}

static struct pick *make_picks(const struct bench_trial *trial)
{
	struct pick *picks = bench_shared(PICKS * sizeof(*picks));

	for (uint32_t i = 0; i < PICKS; i++)
		picks[i] =
			(struct pick){bench_random((uint32_t)trial->size), random_milliseconds()};
	return picks;
}

static struct shmcoord_wheel *open_wheel(void)
{
	struct shmcoord_wheel *wheel = NULL;

	BENCH_OK(shmcoord_wheel_open(bench_segment(), "w", 0, NULL, &wheel));
	return wheel;
}

static struct shmcoord_id *fill(struct shmcoord_wheel *wheel, int64_t count)
{
	struct shmcoord_id *ids = bench_shared((size_t)count * sizeof(*ids));

	for (int64_t i = 0; i < count; i++)
		BENCH_OK(shmcoord_wheel_add(wheel, SHMCOORD_MS(random_milliseconds()), HANDLER, &i,
					    sizeof(i), &ids[i]));
	return ids;
}

static void replace_task(struct bench_trial *trial)
{
	const struct pick *picks = make_picks(trial);
	struct shmcoord_wheel *wheel = open_wheel();
	struct shmcoord_id *ids = fill(wheel, trial->size);
	uint64_t turn = 0;

	BENCH_TIMED (trial) {
		const struct pick pick = picks[turn++ % PICKS];
		const uint64_t payload = turn;

		BENCH_OK(shmcoord_wheel_cancel(wheel, &ids[pick.task]));
		BENCH_OK(shmcoord_wheel_add(wheel, SHMCOORD_MS(pick.milliseconds), HANDLER,
					    &payload, sizeof(payload), &ids[pick.task]));
	}
}

/* The floor: follow the caller's id to one record, and stamp that with the precise time. */
static void replace_bare_record(struct bench_trial *trial)
{
	const struct pick *picks = make_picks(trial);
	struct shmcoord_id *ids = bench_shared((size_t)trial->size * sizeof(*ids));
	volatile int64_t(*records)[8] = bench_shared((size_t)trial->size * sizeof(*records));
	uint64_t turn = 0;

	for (int64_t i = 0; i < trial->size; i++) {
		ids[i].word[0] = (uint64_t)i;
		records[i][0] = 1;
	}
	BENCH_TIMED (trial) {
		const struct pick pick = picks[turn++ % PICKS];
		volatile int64_t *due = records[ids[pick.task].word[0]];

		BENCH_CHECK(*due > 0);
		*due = bench_now() + SHMCOORD_MS(pick.milliseconds);
	}
}

#ifdef HAVE_LIBUV
static void never_fires(uv_timer_t *timer)
{
	(void)timer;
	bench_fail("a libuv timer fired");
}

/* libuv counts a delay from the time that its loop last read, so it reads no clock here. */
static void replace_uv_timer(struct bench_trial *trial)
{
	const struct pick *picks = make_picks(trial);
	uv_timer_t *timers = bench_shared((size_t)trial->size * sizeof(*timers));
	uv_loop_t loop;
	uint64_t turn = 0;

	BENCH_CHECK(uv_loop_init(&loop) == 0);
	for (int64_t i = 0; i < trial->size; i++)
		BENCH_CHECK(uv_timer_init(&loop, &timers[i]) == 0 &&
			    uv_timer_start(&timers[i], never_fires, random_milliseconds(), 0) == 0);
	BENCH_TIMED (trial) {
		const struct pick pick = picks[turn++ % PICKS];

		BENCH_CHECK(uv_timer_stop(&timers[pick.task]) == 0);
		BENCH_CHECK(uv_timer_start(&timers[pick.task], never_fires, pick.milliseconds, 0) ==
			    0);
	}
}
#else
#define replace_uv_timer NULL
#endif

static int sample_lateness(const struct shmcoord_task *task, void *trial)
{
	int64_t deadline = 0;

	memcpy(&deadline, task->data, sizeof(deadline));
	bench_sample(trial, bench_now() - deadline);
	return 0;
}

static void task_lateness(struct bench_trial *trial)
{
	struct shmcoord_wheel *wheel = open_wheel();

	BENCH_OK(shmcoord_wheel_handle(wheel, HANDLER, sample_lateness, trial));
	while (bench_wants_sample(trial)) {
		const int64_t delay = bench_next_delay(), deadline = bench_now() + delay;

		BENCH_OK(shmcoord_wheel_add(wheel, delay, HANDLER, &deadline, sizeof(deadline),
					    NULL));
		BENCH_CHECK(shmcoord_wheel_tick(wheel, SHMCOORD_FOREVER) == 1);
	}
}

static int do_nothing(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	return 0;
}

static void run_task(struct bench_trial *trial)
{
	struct shmcoord_wheel *wheel = open_wheel();

	fill(wheel, trial->size);
	BENCH_OK(shmcoord_wheel_handle(wheel, HANDLER, do_nothing, NULL));
	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_wheel_add(wheel, 0, HANDLER, NULL, 0, NULL));
		BENCH_CHECK(shmcoord_wheel_tick(wheel, 0) == 1);
	}
}

static void add_payload(struct bench_trial *trial)
{
	struct shmcoord_wheel *wheel = open_wheel();
	const void *payload = bench_shared((size_t)trial->size);
	struct shmcoord_id id;

	fill(wheel, 1);
	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_wheel_add(wheel, SHMCOORD_SEC(60), HANDLER, payload,
					    (size_t)trial->size, &id));
		BENCH_OK(shmcoord_wheel_cancel(wheel, &id));
	}
}

static int count_task(const struct shmcoord_task *task, void *count)
{
	(void)task;
	++*(int64_t *)count;
	return 0;
}

static void list_tasks(struct bench_trial *trial)
{
	struct shmcoord_wheel *wheel = open_wheel();

	fill(wheel, trial->size);
	BENCH_TIMED (trial) {
		int64_t count = 0;

		BENCH_OK(shmcoord_wheel_list(wheel, count_task, &count));
		BENCH_CHECK(count == trial->size);
	}
}

const struct bench_row bench_task_rows[] = {
	{
		.name = "task/thousand",
		.what = "cancel a random one of 1,000 pending tasks, and add another",
		.sides = {{"shmcoord", .run = replace_task, .size = 1000},
			  {"libuv", .run = replace_uv_timer, .target = {BENCH_TIMES_FASTER, 1.5},
			   .size = 1000},
			  {"bare loop", .run = replace_bare_record, .size = 1000}},
	},
	{
		.name = "task/million",
		.what = "the same among 1,000,000",
		.max_rounds = 3,
		.sides = {{"shmcoord", .run = replace_task, .size = 1000000},
			  {"libuv", .run = replace_uv_timer, .target = {BENCH_TIMES_FASTER, 3},
			   .size = 1000000},
			  {"bare loop", .run = replace_bare_record, .size = 1000000}},
	},
	{
		.name = "lateness/task",
		.what = "from a task's time until its handler runs, 99th percentile",
		.percentile = 99,
		.time_scale = 4,
		.sides = {{"shmcoord", .run = task_lateness},
			  {"clock_nanosleep", .run = bench_sleep_lateness,
			   .target = {BENCH_LONGER_BY, SHMCOORD_MS(1)}}},
	},
	{
		.name = "task/run",
		.what = "add a task that is due, and run it",
		BENCH_GROWTH(run_task, 10000, 100000, "pending", BENCH_FLAT),
	},
	{
		.name = "task/payload",
		.what = "add and cancel a task with a large payload",
		BENCH_GROWTH(add_payload, 1600, 16000, "bytes", BENCH_LINEAR),
	},
	{
		.name = "task/list",
		.what = "list a wheel's tasks",
		BENCH_GROWTH(list_tasks, 10000, 100000, "pending", BENCH_LINEAR),
	},
	{0},
};
