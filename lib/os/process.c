// SPDX-License-Identifier: MIT
#include "os/process.h"

#include "os/clock.h"
#include "os/error.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

int sc_read_text(const char *path, char *text, size_t size)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return -1;
	ssize_t length = read(descriptor, text, size - 1);
	int saved = errno;
	(void)close(descriptor);
	errno = saved;
	if (length < 0)
		return -1;
	text[length] = '\0';
	return 0;
}

uint64_t sc_process_namespace(const char *kind)
{
	char path[64];
	struct stat status;
	(void)snprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

bool sc_process_stopped(int32_t pid)
{
	char path[64];
	char text[256];
	(void)snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (sc_read_text(path, text, sizeof(text)) < 0)
		return false;
	// The state follows the command, which may itself have parentheses.
	const char *end = strrchr(text, ')');
	return end && (strncmp(end, ") T", 3) == 0 || strncmp(end, ") t", 3) == 0);
}

int sc_boot_id(uint64_t *out)
{
	static _Atomic uint64_t known;
	*out = sc_peek(&known);
	if (*out != 0)
		return 0;
	char text[64];
	if (sc_read_text("/proc/sys/kernel/random/boot_id", text, sizeof(text)) < 0)
		return sc_fail_errno("cannot read the boot id; shmcoord needs /proc");
	*out = sc_hash(0, text, strlen(text));
	sc_poke(&known, *out);
	return 0;
}

int sc_random(void *bytes, size_t size)
{
	while (getrandom(bytes, size, 0) < 0)
		if (errno != EINTR)
			return sc_fail_errno("cannot get random bytes");
	return 0;
}

int sc_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all;
	sigset_t previous;
	(void)sigfillset(&all);
	(void)pthread_sigmask(SIG_SETMASK, &all, &previous);
	errno = pthread_create(thread, NULL, run, argument);
	int result = errno == 0 ? 0 : sc_fail_errno("cannot start a thread");
	(void)pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return result;
}

void sc_thread_prepare(const char *name)
{
	(void)prctl(PR_SET_NAME, name);
	(void)prctl(PR_SET_TIMERSLACK, 1UL);
}

bool sc_thread_join(pthread_t thread, int64_t wait)
{
	struct timespec deadline = sc_timespec(sc_after(sc_clock_read(CLOCK_REALTIME), wait));
	return pthread_timedjoin_np(thread, NULL, &deadline) != ETIMEDOUT;
}

void sc_thread_yield(void)
{
	(void)sched_yield();
}
