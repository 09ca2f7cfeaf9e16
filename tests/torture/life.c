/* SPDX-License-Identifier: MIT */
/*
 * The life of one process. It lights its own fuse, a timer that sends SIGKILL or SIGSTOP some
 * microseconds later, and works on. So the signal lands at an arbitrary instruction of busy code,
 * even on one core, where another process could only send it while this one was off the processor.
 */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "torture.h"

struct fuse {
	bool exists;
	timer_t timer;
};

static struct fuse killing, stopping;
static _Atomic bool leaving;
static _Atomic bool executing;
static bool forked;

static void light(struct fuse *fuse, int signal, int64_t delay)
{
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
	const struct itimerspec setting = {.it_value.tv_nsec = delay};

	if (!fuse->exists)
		REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &fuse->timer) == 0,
			"cannot create a timer: %s", strerror(errno));
	fuse->exists = true;
	timer_settime(fuse->timer, 0, &setting, NULL);
}

void defuse(void)
{
	if (killing.exists)
		timer_delete(killing.timer);
	if (stopping.exists)
		timer_delete(stopping.timer);
}

static int64_t short_fuse(struct actor *actor)
{
	return MICROSECONDS(5) + below(actor, MICROSECONDS(100));
}

static void take_seat(struct actor *actor, uint32_t seat, uint32_t thread)
{
	actor->seat = seat;
	actor->thread = thread;
	actor->post = &stage->seats[seat].posts[thread];
	actor->patient = seat >= MORTALS && seat < MORTALS + ELDERS;
}

bool fork_actor(struct actor *actor)
{
	const uint32_t seat = MORTALS + ELDERS + below(actor, FORKS);
	int32_t vacant = 0;

	/* The supervisor reaps the child once the parent is dead, which an elder never is. */
	if (actor->thread != 0 || actor->patient || forked ||
	    !atomic_compare_exchange_strong(&stage->seats[seat].pid, &vacant, -1))
		return false;
	const pid_t child = fork();

	REQUIRE(child >= 0, "cannot fork: %s", strerror(errno));
	if (child > 0)
		return false;
	stage->seats[seat].pid = getpid();
	stage->forks++;
	forked = true;
	killing = stopping = (struct fuse){0};
	take_seat(actor, seat, 0);
	actor->random ^= (uint64_t)now();
	light(&killing, SIGKILL, random_scale(&actor->random, MICROSECONDS(16), SHMCOORD_MS(2)));
	return true;
}

static _Noreturn void exec_self(struct actor *actor)
{
	char life[64];

	snprintf(life, sizeof(life), "%u:%" PRIu64, actor->seat, random_next(&actor->random));
	stage->execs++;
	executing = true;
	execl("/proc/self/exe", "torture", "--life", life, NULL);
	fail("cannot exec: %s", strerror(errno));
}

void yield_to_exec(void)
{
	while (executing)
		pause();
}

static bool may_go_on(void)
{
	return !stage->calm && !stage->failed && !leaving;
}

/* Works for about `duration`, mostly at one activity, so that quick calls get their share. */
static void work(struct actor *actor, uint32_t favourite, int64_t duration)
{
	const int64_t end = now() + duration;

	do {
		const uint32_t chosen = one_in(actor, 16) ? below(actor, ACTIVITIES) : favourite;

		actor->post->activity = chosen;
		for (uint32_t burst = 1 + below(actor, 8); burst > 0; burst--) {
			activities[chosen]->act(actor);
			actor->post->acts++;
		}
	} while (now() < end && may_go_on());
}

/* The threads beside the first, and all of an elder's, leave most of the processor to others. */
static void *work_at_leisure(void *context)
{
	struct actor *actor = context;

	while (may_go_on()) {
		if (actor->patient && actor->thread == 0 && one_in(actor, 8))
			light(&stopping, SIGSTOP, short_fuse(actor));
		work(actor, below(actor, ACTIVITIES), MICROSECONDS(20));
		pause_for(random_scale(&actor->random, MICROSECONDS(50), SHMCOORD_MS(4)));
	}
	return NULL;
}

/* Returns if the process is to close its handles, which it may not survive. */
static void work_to_death(struct actor *actor)
{
	const uint32_t favourite = below(actor, ACTIVITIES);

	work(actor, favourite, random_scale(&actor->random, MICROSECONDS(10), MICROSECONDS(160)));
	while (!forked && one_in(actor, 4) && may_go_on()) {
		light(&stopping, SIGSTOP, short_fuse(actor));
		work(actor, favourite, MICROSECONDS(130));
	}
	if (!forked && one_in(actor, 64))
		exec_self(actor);
	light(&killing, SIGKILL, short_fuse(actor));
	if (one_in(actor, 32))
		return;
	while (may_go_on())
		work(actor, favourite, MICROSECONDS(100));
}

static void attach(struct actor *actor)
{
	struct shmcoord_options options = {.size = sizeof(options), .flags = SHMCOORD_EXISTING};

	actor->has_keeper = actor->patient ? actor->seat != MORTALS : !one_in(actor, 4);
	if (!actor->has_keeper)
		options.flags |= SHMCOORD_NO_THREAD;
	if (!actor->patient && one_in(actor, 16))
		light(&killing, SIGKILL, 2 * short_fuse(actor));
	else if (one_in(actor, 32))
		light(&stopping, SIGSTOP, 2 * short_fuse(actor));
	actor->post->activity = ACTIVITIES;
	MUST(actor, shmcoord_open(stage->segment, &options, &actor->segment));
}

void live(uint32_t seat, uint64_t seed)
{
	struct actor actors[THREADS_MAX] = {{.random = seed}};
	struct actor *first = &actors[0];
	pthread_t threads[THREADS_MAX];

	for (uint32_t i = 0; i < THREADS_MAX; i++)
		stage->seats[seat].posts[i].whereabouts = IN_CHECKER;
	take_seat(first, seat, 0);
	attach(first);
	const uint32_t count = first->patient || one_in(first, 4) ? 2 + below(first, 2) : 1;

	for (uint32_t i = 1; i < count; i++) {
		actors[i] = *first;
		actors[i].random = random_next(&first->random);
		take_seat(&actors[i], seat, i);
		REQUIRE(pthread_create(&threads[i], NULL, work_at_leisure, &actors[i]) == 0,
			"cannot start a thread");
	}
	if (first->patient)
		work_at_leisure(first);
	else
		work_to_death(first);
	leaving = true;
	for (uint32_t i = 1; i < count && !forked; i++) {
		pthread_join(threads[i], NULL);
		actor_close(&actors[i]);
	}
	first->post->activity = ACTIVITIES;
	actor_close(first);
	_exit(EXIT_SUCCESS);
}
