/* SPDX-License-Identifier: MIT */
/*
 * The task wheel. A task whose adding returned is run to its end unless it is cancelled; never
 * early, never after its cancellation, and again only if its runner died or asked for that.
 */
#include <inttypes.h>

#include "payload.h"

enum {
	TASKS_MAX = 32768, /* in a round */
	RUNS_MAX = 64,     /* that a thread remembers from one tick */
	FAILURE = 7
};

/* What is known of a task. Each is set only once it is true. */
enum {
	ADDED = 1,
	CANCELLING = 2, /* so it may be gone */
	CANCELLED = 4,
	FINISHED = 8, /* its handler got to the end */
	SETTLED = 16, /* and the tick that ran it returned */
	REPORTED = 32 /* it is in the error queue */
};

struct task {
	_Atomic int64_t not_before;
	_Atomic uint32_t facts;
	_Atomic uint32_t attempt;
};

struct evidence {
	_Atomic uint32_t count;
	uint32_t round;
	int64_t next_error;
	struct task tasks[TASKS_MAX];
};

_Static_assert(sizeof(struct evidence) <= AREA_SIZE, "the evidence fits its area");

struct run {
	struct task *task;
	uint32_t attempt;
};

static _Thread_local struct run runs[RUNS_MAX];
static _Thread_local uint32_t run_count;

static struct evidence *evidence(void)
{
	return area(AREA_TASKS);
}

static bool fails(const struct task *task)
{
	return (task - evidence()->tasks) % 128 == 1;
}

static bool retries(const struct task *task)
{
	return (task - evidence()->tasks) % 16 == 2;
}

static struct task *identify(const struct shmcoord_task *given)
{
	const uint64_t seed = payload_verify("tasks: a payload", given->data, given->size);

	REQUIRE(seed / TASKS_MAX == evidence()->round, "tasks: one of an earlier round is back");
	return &evidence()->tasks[seed % TASKS_MAX];
}

static int run_task(const struct shmcoord_task *given, void *context)
{
	struct actor *actor = context;
	const enum whereabouts caller = actor->post->whereabouts;

	actor->post->whereabouts = IN_CHECKER;
	struct task *task = identify(given);
	const int64_t not_before = task->not_before;

	REQUIRE(now() >= not_before, "tasks: one ran early");
	REQUIRE(atomic_exchange(&task->attempt, given->attempt) < given->attempt,
		"tasks: attempt %u was made twice", given->attempt);
	linger(actor);
	REQUIRE(!(task->facts & CANCELLED), "tasks: one ran though it was cancelled");
	REQUIRE(!(task->facts & SETTLED), "tasks: one ran again after it had ended");
	REQUIRE(task->attempt == given->attempt, "tasks: one is running in two places");
	if (retries(task) && given->attempt == 1) {
		MUST(actor, shmcoord_task_retry(given, MICROSECONDS(100)));
	} else {
		task->facts |= FINISHED;
		if (run_count < RUNS_MAX)
			runs[run_count++] = (struct run){task, given->attempt};
	}
	actor->post->whereabouts = caller;
	return fails(task) ? FAILURE : 0;
}

/* Several names, so that the wheel's table of handlers is in use too. */
static const char *const handlers[] = {"first", "second", "a third, with a much longer name"};

static void open_wheel(struct actor *actor)
{
	const struct shmcoord_wheel_options options = {
		.size = sizeof(options),
		.step = MICROSECONDS(20),
		.slots = 64,
		.max_attempts = UINT16_MAX,
	};

	if (actor->wheel)
		return;
	INSIST(actor, shmcoord_wheel_open(actor->segment, "wheel", 0, &options, &actor->wheel));
	for (size_t i = 0; i < COUNT_OF(handlers); i++)
		if (actor->patient || !one_in(actor, 4))
			INSIST(actor,
			       shmcoord_wheel_handle(actor->wheel, handlers[i], run_task, actor));
}

static void tick(struct actor *actor)
{
	const int64_t wait = bounded_wait(actor);

	run_count = 0;
	TRY(actor, shmcoord_wheel_tick(actor->wheel, wait), -ETIMEDOUT);
	for (uint32_t i = 0; i < run_count; i++) {
		const uint32_t facts = atomic_fetch_or(&runs[i].task->facts, SETTLED);

		REQUIRE(runs[i].task->attempt == runs[i].attempt && !(facts & CANCELLED),
			"tasks: one was taken from a runner that is alive");
	}
}

static void cancel(struct actor *actor, struct task *task, const struct shmcoord_id *id)
{
	task->facts |= CANCELLING;
	if (TRY(actor, shmcoord_wheel_cancel(actor->wheel, id), -EBUSY, -ESTALE, -ETIMEDOUT) < 0)
		task->facts &= ~(uint32_t)CANCELLING;
	else
		REQUIRE(!(atomic_fetch_or(&task->facts, CANCELLED) & SETTLED),
			"tasks: one was cancelled after it had ended");
}

static void postpone(struct actor *actor, struct task *task, const struct shmcoord_id *id,
		     int64_t delay)
{
	const int64_t not_before = now() + delay;

	if (TRY(actor, shmcoord_wheel_reschedule(actor->wheel, id, delay), -EBUSY, -ESTALE,
		-ETIMEDOUT) == 0)
		task->not_before = not_before;
}

/* The wheel keeps near and distant tasks in different ways. */
static int64_t any_delay(struct actor *actor)
{
	if (one_in(actor, 4))
		return 0;
	return random_scale(&actor->random, MICROSECONDS(16), SHMCOORD_MS(140));
}

static void add(struct actor *actor)
{
	const uint32_t number = evidence()->count++;

	if (number >= TASKS_MAX)
		return;
	struct task *task = &evidence()->tasks[number];
	struct payload payload;
	struct shmcoord_id id;
	const uint32_t size =
		payload_fill(&payload, (uint64_t)evidence()->round * TASKS_MAX + number);
	const char *handler = handlers[below(actor, COUNT_OF(handlers))];
	const int64_t delay = any_delay(actor);

	task->not_before = now() + delay;
	if (TRY(actor, shmcoord_wheel_add(actor->wheel, delay, handler, &payload, size, &id),
		-ETIMEDOUT) < 0) {
		task->facts |= CANCELLED;
		return;
	}
	task->facts |= ADDED;
	linger(actor);
	if (one_in(actor, 4))
		postpone(actor, task, &id, delay + short_lease(actor));
	if (one_in(actor, 4))
		cancel(actor, task, &id);
}

static void use_wheel(struct actor *actor)
{
	open_wheel(actor);
	if (one_in(actor, 4))
		tick(actor);
	else
		add(actor);
}

static int note_error(const struct shmcoord_task_error *error, void *context)
{
	struct task *task = identify(error->task);

	(void)context;
	REQUIRE(fails(task) && error->result == FAILURE, "tasks: an error of %d was made up",
		error->result);
	REQUIRE(!(atomic_fetch_or(&task->facts, REPORTED) & REPORTED),
		"tasks: an error was reported twice");
	return 0;
}

static void audit_wheel(struct actor *actor)
{
	struct evidence *all = evidence();
	struct shmcoord_wheel_info info = {.size = sizeof(info)};

	open_wheel(actor);
	MUST(actor, shmcoord_wheel_drain(actor->wheel, PATIENCE / 2));
	MUST(actor, shmcoord_wheel_errors(actor->wheel, &all->next_error, 0, note_error, NULL));
	MUST(actor, shmcoord_wheel_describe(actor->wheel, &info));
	REQUIRE(info.pending == 0 && info.running == 0,
		"tasks: a drained wheel counts %" PRIu64 " pending and %" PRIu64 " running",
		info.pending, info.running);
	for (struct task *task = all->tasks; task < all->tasks + TASKS_MAX; task++) {
		const uint32_t facts = task->facts;

		if ((facts & ADDED) && !(facts & CANCELLING)) {
			REQUIRE(facts & FINISHED, "tasks: one was lost");
			REQUIRE(!fails(task) || (facts & REPORTED), "tasks: an error was lost");
		}
	}
	memset(all->tasks, 0, sizeof(all->tasks));
	all->count = 0;
	all->round++;
}

const struct activity tasks_activity = {"tasks", open_wheel, use_wheel, audit_wheel};
