/* SPDX-License-Identifier: MIT */
#include "supervisor.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEVER INT64_MAX

/* The signal that a seat's process gets next. */
struct plan {
	int64_t at;
	int signal;
};

static struct plan plans[SEATS];
static uint64_t random_state;
static sigset_t awaited;

static bool is_mortal(uint32_t seat)
{
	return seat < MORTALS;
}

static void spawn_into(uint32_t seat, void (*role)(void))
{
	const uint64_t seed = random_next(&random_state);
	const pid_t supervisor = getpid();
	const pid_t child = fork();

	if (child < 0) {
		perror("cannot fork");
		stage->failed = true;
	} else if (child > 0) {
		stage->seats[seat].pid = child;
		plans[seat].at = NEVER;
	} else if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != supervisor) {
		_exit(EXIT_FAILURE);
	} else if (role) {
		role();
	} else {
		live(seat, seed);
	}
}

/* This is for those that fall asleep before they light their fuse. */
static void plan_kill(uint32_t seat)
{
	const int64_t delay = random_scale(&random_state, SHMCOORD_MS(4), SHMCOORD_MS(64));

	plans[seat] = (struct plan){is_mortal(seat) ? now() + delay : NEVER, SIGKILL};
}

/* A few stops outlast every time limit in the library. Some end in a kill. */
static void plan_end_of_stop(uint32_t seat)
{
	const uint64_t bits = random_next(&random_state);
	const int64_t most = bits % 64 ? SHMCOORD_MS(4) : SHMCOORD_MS(300);

	plans[seat].at = now() + random_scale(&random_state, MICROSECONDS(60), most);
	plans[seat].signal = is_mortal(seat) && (bits >> 8) % 8 == 0 ? SIGKILL : SIGCONT;
}

/* Returns when the next is due. */
static int64_t send_signals(void)
{
	const int64_t time = now();
	int64_t next = time + SHMCOORD_MS(100);

	for (uint32_t seat = 0; seat < MORTALS + ELDERS; seat++) {
		struct plan *plan = &plans[seat];

		if (stage->seats[seat].pid <= 0)
			continue;
		if (plan->at <= time) {
			kill(stage->seats[seat].pid, plan->signal);
			plan->at = NEVER;
			if (plan->signal == SIGCONT)
				plan_kill(seat);
		}
		if (plan->at < next)
			next = plan->at;
	}
	return next;
}

static void note_end(struct tally *tally, struct seat *seat, int status)
{
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
		tally->kills++;
		if (seat)
			tally->landed[seat->posts[0].activity][seat->posts[0].whereabouts]++;
	} else if (status != 0) {
		if (WIFSIGNALED(status))
			fprintf(stderr, "FAULT: a process died of %s\n",
				strsignal(WTERMSIG(status)));
		stage->failed = true;
	}
	if (seat)
		seat->pid = 0;
}

/* Returns whether any child is left. */
static bool reap(struct tally *tally)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
		uint32_t seat = 0;

		while (seat < SEATS && stage->seats[seat].pid != pid)
			seat++;
		if (!WIFSTOPPED(status)) {
			note_end(tally, seat < SEATS ? &stage->seats[seat] : NULL, status);
		} else if (seat < SEATS) {
			tally->stops++;
			plan_end_of_stop(seat);
		}
	}
	return pid == 0;
}

static void await_news(void)
{
	const int64_t left = send_signals() - now();
	const struct timespec timeout = {.tv_nsec = left > 0 ? left : 0};
	const int signal = sigtimedwait(&awaited, NULL, &timeout);

	if (signal > 0 && signal != SIGCHLD) {
		fprintf(stderr, "%s\n", strsignal(signal));
		stage->failed = true;
	}
}

static void report_hang(void)
{
	fprintf(stderr, "FAULT: progress: some have not finished\n");
	for (uint32_t seat = 0; seat < SEATS; seat++)
		for (uint32_t i = 0; i < THREADS_MAX && stage->seats[seat].pid > 0; i++) {
			const struct post *post = &stage->seats[seat].posts[i];

			if (post->whereabouts != IN_CHECKER)
				fprintf(stderr, "  process %d is in %s\n", stage->seats[seat].pid,
					post->call);
		}
	stage->failed = true;
}

static void end_all(void)
{
	pause_for(SHMCOORD_MS(200)); /* for whoever found the fault to describe it */
	for (uint32_t seat = 0; seat < MORTALS + ELDERS; seat++)
		if (stage->seats[seat].pid > 0)
			kill(stage->seats[seat].pid, SIGKILL);
	while (wait(NULL) > 0)
		;
}

static bool await_all(struct tally *tally)
{
	const int64_t end = now() + PATIENCE;

	while (!stage->failed && reap(tally)) {
		await_news();
		if (now() > end)
			report_hang();
	}
	if (stage->failed)
		end_all();
	return !stage->failed;
}

static bool run_alone(void (*role)(void))
{
	struct tally ignored = {0};

	spawn_into(0, role);
	return await_all(&ignored);
}

bool supervisor_start(uint64_t seed)
{
	random_state = seed;
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGHUP);
	sigaddset(&awaited, SIGINT);
	sigaddset(&awaited, SIGTERM);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return run_alone(prepare_all);
}

bool supervise_round(struct tally *tally, uint64_t kills, int64_t end)
{
	stage->calm = false;
	for (uint32_t seat = 0; seat < SEATS; seat++)
		stage->seats[seat].pid = 0;
	while (!stage->failed && tally->kills < kills && now() < end) {
		for (uint32_t seat = 0; seat < MORTALS + ELDERS; seat++)
			if (stage->seats[seat].pid == 0) {
				spawn_into(seat, NULL);
				plan_kill(seat);
			}
		await_news();
		reap(tally);
	}
	const int64_t calm = now();

	stage->calm = true;
	if (!await_all(tally))
		return false;
	if (now() - calm > tally->longest_calm)
		tally->longest_calm = now() - calm;
	tally->rounds++;
	return run_alone(audit_all);
}
