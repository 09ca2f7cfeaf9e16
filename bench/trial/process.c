/* SPDX-License-Identifier: MIT */
#include "trial/process.h"

#include "trial/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t bench_try_fork(void)
{
	pid_t parent = getpid(), child = fork();
	sigset_t none;

	if (child != 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}

char *bench_find_program(const char *name)
{
	/* Relative entries are left out: trials run in another directory. */
	for (const char *entry = getenv("PATH"), *end; entry && *entry;
	     entry = *end ? end + 1 : end) {
		char *path;

		end = strchrnul(entry, ':');
		if (*entry != '/' ||
		    asprintf(&path, "%.*s/%s", (int)(end - entry), entry, name) < 0)
			continue;
		if (access(path, X_OK) == 0)
			return path;
		free(path);
	}
	return NULL;
}

static void redirect(posix_spawn_file_actions_t *actions, int from, int to)
{
	if (from < 0)
		posix_spawn_file_actions_addopen(actions, to, "/dev/null", O_RDWR, 0);
	else
		posix_spawn_file_actions_adddup2(actions, from, to);
}

pid_t bench_try_spawn(const char *const argv[], int input, int output)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int error;

	posix_spawn_file_actions_init(&actions);
	redirect(&actions, input, STDIN_FILENO);
	redirect(&actions, output, STDOUT_FILENO);
	error = posix_spawn(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	errno = error;
	return error ? -1 : child;
}

pid_t bench_fork(void)
{
	pid_t child = bench_try_fork();

	if (child < 0)
		bench_fail_errno("fork");
	return child;
}

static void join(pid_t child, const char *name)
{
	int status;

	BENCH_SYS(waitpid(child, &status, 0));
	if (WIFSIGNALED(status))
		bench_fail("%s died: %s", name, strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		bench_fail("%s exited with %d", name, WEXITSTATUS(status));
}

void bench_join(pid_t child)
{
	join(child, "a process");
}

void bench_kill(pid_t child)
{
	BENCH_SYS(kill(child, SIGKILL));
	BENCH_SYS(waitpid(child, NULL, 0));
}

static char state_of(pid_t child)
{
	char text[128] = "", path[32];
	const char *name_end;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		bench_fail_errno(path);
	close(fd);
	name_end = strrchr(text, ')');
	BENCH_CHECK(name_end != NULL);
	return name_end[2];
}

void bench_await_sleep(pid_t child)
{
	for (char state; (state = state_of(child)) != 'S'; bench_sleep(50000))
		if (state == 'Z')
			bench_fail("wrong result: a process that should wait has ended");
}

int64_t bench_command(const char *const argv[], int input, int output)
{
	int64_t began = bench_now();
	pid_t child = bench_try_spawn(argv, input, output);

	if (child < 0)
		bench_fail_errno(argv[0]);
	join(child, argv[0]);
	return bench_now() - began;
}

void bench_time_command(struct bench_trial *trial, const char *const argv[])
{
	/* The first run creates what the others find, and warms the page cache. */
	bench_command(argv, -1, -1);
	while (bench_wants_sample(trial))
		bench_sample(trial, bench_command(argv, -1, -1));
}
