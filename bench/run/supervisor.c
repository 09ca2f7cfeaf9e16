/* SPDX-License-Identifier: MIT */
#include "run/supervisor.h"

#include "trial/process.h"
#include "trial/timing.h"

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_DIRECTORY "trial"
/* A trial has hung if it takes this much longer than ten times its duration. */
#define PATIENCE SHMCOORD_SEC(60)

static char directory[PATH_MAX];
static struct bench_trial *trial;
static sigset_t awaited;
static int interruption;

static struct {
	const struct bench_facility *facility;
	const char *missing;
} started[16];
static size_t started_count;

static void block_signals(void)
{
	static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
	struct sigaction action;

	sigemptyset(&awaited);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&awaited, endings[i]);
	/* If it were inherited as ignored, children could not be waited for. */
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&awaited, SIGCHLD);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
}

void bench_supervisor_start(const char *parent)
{
	char name[] = "shmcoord-bench.XXXXXX";

	trial = mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (trial == MAP_FAILED)
		err(1, "mmap");
	/* Orphans come here, so that one trial's are known to be gone before the next begins. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	block_signals();
	if (chdir(parent) < 0 || !mkdtemp(name) || !realpath(name, directory) || chdir(name) < 0)
		err(1, "cannot make a directory in %s (choose another with --dir)", parent);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	if (remove(path) < 0)
		warn("cannot remove %s", path);
	return 0;
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void bench_supervisor_stop(void)
{
	for (size_t i = 0; i < started_count; i++)
		if (!started[i].missing && started[i].facility->stop)
			started[i].facility->stop();
	if (chdir("/") < 0)
		warn("cannot leave %s", directory);
	remove_tree(directory);
	if (interruption)
		raise(interruption);
	sigprocmask(SIG_UNBLOCK, &awaited, NULL);
}

bool bench_interrupted(void)
{
	return interruption != 0;
}

static const char *start_once(const struct bench_facility *facility)
{
	for (size_t i = 0; i < started_count; i++)
		if (started[i].facility == facility)
			return started[i].missing;
	if (started_count == COUNT_OF(started))
		return "too many facilities are in use";
	started[started_count].facility = facility;
	return started[started_count++].missing = facility->start();
}

const char *bench_prepare(const struct bench_side *side)
{
	if (!side->run)
		return "its library was missing at build time";
	if (side->program) {
		char *path = bench_find_program(side->program);

		if (!path)
			return "it is not installed";
		free(path);
	}
	return side->needs ? start_once(side->needs) : NULL;
}

static void fail(const char *what, const char *why)
{
	if (!trial->failed)
		snprintf(trial->failure, sizeof(trial->failure), "%s: %s", what, why);
	trial->failed = true;
}

static _Noreturn void run_side(const struct bench_side *side)
{
	bench_trial_enter(trial);
	/* Its process group names all that it starts, and the terminal's signals miss it. */
	BENCH_SYS(setsid());
	BENCH_SYS(mkdir(TRIAL_DIRECTORY, 0700));
	BENCH_SYS(chdir(TRIAL_DIRECTORY));
	side->run(trial);
	_exit(0);
}

/* Leaves the child unreaped, so that its id cannot be reused before its group is killed. */
static bool has_ended(pid_t child)
{
	siginfo_t info = {0};

	waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT);
	if (info.si_pid && info.si_code != CLD_EXITED)
		fail("the trial died", strsignal(info.si_status));
	else if (info.si_pid && info.si_status)
		fail("the trial died", "it exited with an error");
	return info.si_pid != 0;
}

static void await_end(pid_t child)
{
	const struct timespec patience = {.tv_sec = (PATIENCE + 10 * trial->duration) /
						    SHMCOORD_SEC(1)};

	for (;;) {
		int received = sigtimedwait(&awaited, NULL, &patience);

		if (received < 0 && errno == EAGAIN) {
			fail("the trial hung", "it was killed");
			return;
		}
		if (received > 0 && received != SIGCHLD) {
			interruption = received;
			fail("interrupted", strsignal(received));
			return;
		}
		if (has_ended(child))
			return;
	}
}

static void end_group(pid_t leader)
{
	/* The leader first: it may not have made its group yet. */
	kill(leader, SIGKILL);
	kill(-leader, SIGKILL);
	waitpid(leader, NULL, 0);
	while (waitpid(-leader, NULL, 0) > 0)
		continue;
}

const struct bench_trial *bench_supervise(const struct bench_side *side,
					  const struct bench_trial *plan)
{
	pid_t child;

	*trial = *plan;
	child = bench_try_fork();
	if (child == 0)
		run_side(side);
	if (child < 0) {
		fail("fork", strerror(errno));
		return trial;
	}
	await_end(child);
	end_group(child);
	remove_tree(TRIAL_DIRECTORY);
	return trial;
}
