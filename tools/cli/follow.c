// SPDX-License-Identifier: MIT
#include "follow.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

#define STACK_SIZE ((size_t)256 * 1024)

static pthread_mutex_t printing = PTHREAD_MUTEX_INITIALIZER;
static int (*chosen_step)(size_t source);
static _Atomic size_t sources_started;

void follow_lock(void)
{
	pthread_mutex_lock(&printing);
}

void follow_unlock(void)
{
	pthread_mutex_unlock(&printing);
}

static void *run(void *unused)
{
	size_t source = sources_started++;
	int status = STATUS_DONE;

	(void)unused;
	while (status == STATUS_DONE)
		status = chosen_step(source);
	follow_lock();
	_exit(status);
}

/* Those that the caller ignores stay ignored. */
static void block_ending_signals(sigset_t *set)
{
	static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
	struct sigaction action;

	sigemptyset(set);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(set, endings[i]);
	pthread_sigmask(SIG_BLOCK, set, NULL);
}

static int start_threads(size_t count)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int error = pthread_attr_init(&attributes);

	if (!error)
		error = pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (size_t i = 0; !error && i < count; i++)
		error = pthread_create(&thread, &attributes, run, NULL);
	return error;
}

void follow(size_t count, int (*step)(size_t source))
{
	sigset_t endings;

	chosen_step = step;
	block_ending_signals(&endings);
	struct pollfd watched[] = {{signalfd(-1, &endings, SFD_CLOEXEC), POLLIN, 0},
				   {STDOUT_FILENO, 0, 0}};
	int error = watched[0].fd < 0 ? errno : start_threads(count);
	while (!error && poll(watched, COUNT_OF(watched), -1) < 0)
		error = errno == EINTR ? 0 : errno;

	/* Output that nobody reads must not keep the tool alive. */
	struct timespec limit;
	clock_gettime(CLOCK_MONOTONIC, &limit);
	limit.tv_sec++;
	pthread_mutex_clocklock(&printing, CLOCK_MONOTONIC, &limit);
	if (error)
		_exit(fail("cannot follow: %s", strerror(error)));
	pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
	_exit(STATUS_DONE);
}
