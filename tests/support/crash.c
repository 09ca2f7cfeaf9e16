/* SPDX-License-Identifier: MIT */
#include "crash.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#include "await.h"
#include "tracer.h"
#include "watch.h"

#define STEPS_MAX 2000000
#define POINTS_MAX 2000

/* The victim is about to run `pc` for the nth time. */
struct place {
	uintptr_t pc;
	size_t arrival;
};

/* The places around a step that changed something. */
struct point {
	struct place before;
	struct place after;
};

enum fate {
	KILL,
	STOP,
	STOP_BEFORE /* it resumes into the change, acting on all that it read earlier */
};

static const struct scenario *scenario;
static struct tracer tracer;
static bool unblocked;
static struct point points[POINTS_MAX];
static uintptr_t steps[STEPS_MAX + 1]; /* where it began, and stood after each step */
static size_t step_count;
static cpu_set_t usual_cores;
/* Shown and never asserted, as the machine may be loaded. */
static int64_t slowest[2];

static void run_stage(void (*stage)(void))
{
	if (stage)
		stage();
}

static void unblock_once(void)
{
	if (!unblocked) {
		unblocked = true;
		run_stage(scenario->unblock);
	}
}

static void be_victim(void *unused)
{
	(void)unused;
	run_stage(scenario->prepare);
	tracer_offer();
	scenario->operate();
	tell_parent(0);
	linger();
}

static void begin_trial(void)
{
	fixture_reset();
	unblocked = false;
	run_stage(scenario->arrange);
	tracer_begin(&tracer, child_start(be_victim, NULL), scenario->operate);
	if (scenario->unblock)
		tracer.on_sleep = unblock_once;
	tracer.sleeps_to_skip = scenario->sleeps_to_skip;
	run_stage(scenario->cue);
}

static void check_segment(void)
{
	if (try_open(test_segment(), (struct shmcoord_options){.flags = SHMCOORD_READ_ONLY}) ==
	    -ENOENT)
		return;

	struct shmcoord *observer = open_segment(SHMCOORD_READ_ONLY);
	require_sound(observer);
	undo_now(observer);
}

static void kill_victim(bool completed)
{
	child_kill(tracer.child);
	check_segment();
	const int64_t start = now();
	unblock_once();
	scenario->after_death(completed);
	slowest[KILL] = MAX(slowest[KILL], now() - start);
	check_segment();
}

static void finish_victim(void)
{
	child_resume(tracer.child);
	child_hear(tracer.child);
	check_segment();
	run_stage(scenario->finished);
	kill_victim(true);
}

static void stop_victim(void)
{
	tracer_leave_stopped(&tracer);
	require(!child_has_spoken(tracer.child));
	check_segment();
	const int64_t start = now();
	unblock_once();
	run_stage(scenario->while_stopped);
	slowest[STOP] = MAX(slowest[STOP], now() - start);
	check_segment();
	finish_victim();
}

static void leave_undisturbed(void)
{
	tracer_leave_stopped(&tracer);
	unblock_once();
	finish_victim();
}

static void unpin(void *cores)
{
	require_ok(sched_setaffinity(0, sizeof(cpu_set_t), cores));
}

/* A step is two context switches, which cost least on one core. */
static void pin_to_one_core(void)
{
	cpu_set_t core;

	require_ok(sched_getaffinity(0, sizeof(usual_cores), &usual_cores));
	defer(unpin, &usual_cores);
	CPU_ZERO(&core);
	CPU_SET((size_t)sched_getcpu(), &core);
	require_ok(sched_setaffinity(0, sizeof(core), &core));
	require_ok(sched_setaffinity(tracer.child->pid, sizeof(core), &core));
}

static struct place place_of(size_t step)
{
	struct place place = {steps[step], 0};

	for (size_t i = 1; i <= step; i++)
		place.arrival += steps[i] == place.pc;
	return place;
}

/* Steps to the end or to the `limit`th point, storing the points in `found` unless NULL. */
static size_t step_through(size_t limit, struct point found[])
{
	struct watch *watch = watch_start(test_segment());
	size_t count = 0;

	pin_to_one_core();
	step_count = 0;
	steps[0] = tracer.pc;
	while (count < limit && tracer_step(&tracer)) {
		require(step_count < STEPS_MAX);
		steps[++step_count] = tracer.pc;
		if (tracer.made_call)
			watch_remap(watch);
		if (!watch_changed(watch) && !tracer.made_call)
			continue;
		if (found)
			found[count] =
				(struct point){place_of(step_count - 1), place_of(step_count)};
		count++;
	}
	undo_now(&usual_cores);
	return count;
}

/*
 * At full speed the victim may take another branch on the clock, and miss the
 * point. Stepping again, at the pace of the survey, finds its counterpart.
 */
static bool reach_point(size_t index, struct place place)
{
	begin_trial();
	if (tracer_run_to(&tracer, place.pc, place.arrival))
		return true;
	leave_undisturbed();
	begin_trial();
	return step_through(index + 1, NULL) == index + 1;
}

/* Returns whether the victim met its fate inside the operation. */
static bool run_trial(size_t index, size_t count, enum fate fate)
{
	static const char *const fates[] = {"killed at", "stopped at", "stopped before"};
	const struct place place = fate == STOP_BEFORE ? points[index].before : points[index].after;

	set_context("with the victim %s point %zu of %zu (shmcoord_open%+ld, arrival %zu)",
		    fates[fate], index + 1, count, (long)(place.pc - (uintptr_t)shmcoord_open),
		    place.arrival);
	if (!reach_point(index, place)) {
		leave_undisturbed();
		return false;
	}
	if (fate == KILL)
		kill_victim(false);
	else
		stop_victim();
	return true;
}

void crash_test(const struct scenario *chosen)
{
	size_t kills = 0;
	size_t stops = 0;

	need_tracing();
#ifdef __SANITIZE_ADDRESS__
	if (!getenv("TEST_STEP_SANITIZED"))
		skip_because("instrumented code is slow to step; set TEST_STEP_SANITIZED=1");
#endif
	scenario = chosen;
	slowest[KILL] = slowest[STOP] = 0;
	set_context("in the survey");
	begin_trial();
	const size_t count = step_through(POINTS_MAX, points);
	const size_t surveyed = step_count;
	require_range(count, 1, POINTS_MAX - 1);
	leave_undisturbed();

	for (size_t i = 0; i < count; i++) {
		kills += run_trial(i, count, KILL);
		stops += run_trial(i, count, STOP_BEFORE);
		stops += run_trial(i, count, STOP);
	}
	print_message(
		"%zu steps, %zu points: %zu kills (slowest %.0f ms), %zu stops (slowest %.0f ms)\n",
		surveyed, count, kills, (double)slowest[KILL] / 1e6, stops,
		(double)slowest[STOP] / 1e6);
	require(kills > 0 && stops > 0);
}

void crash_entry(void **state)
{
	crash_test(*state);
}
