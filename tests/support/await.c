/* SPDX-License-Identifier: MIT */
#include "await.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "fixture.h"

int64_t now(void)
{
	struct timespec time;

	require_ok(clock_gettime(CLOCK_MONOTONIC, &time));
	return SHMCOORD_SEC(time.tv_sec) + time.tv_nsec;
}

void sleep_until(int64_t time)
{
	const struct timespec end = {time / SHMCOORD_SEC(1), time % SHMCOORD_SEC(1)};

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
		continue;
}

void outlast(int64_t lease)
{
	sleep_until(now() + lease + DEADLINE_GRAIN);
}

void await_pause(const char *file, int line, const char *text, int64_t start)
{
	const int64_t waited = now() - start;

	if (waited > PATIENCE)
		fail_at(file, line, "never became true: %s", text);
	sleep_until(start + waited + MIN(20000 + waited / 4, SHMCOORD_MS(10)));
}

size_t count_waiters(struct shmcoord *segment, const char *name)
{
	struct shmcoord_snapshot *snapshot = inspect(segment, name);
	const size_t count = snapshot->objects[0]->waiter_count;

	undo_now(snapshot);
	return count;
}

size_t count_holders(struct shmcoord *segment, const char *name)
{
	struct shmcoord_snapshot *snapshot = inspect(segment, name);
	const size_t count = snapshot->objects[0]->holder_count;

	undo_now(snapshot);
	return count;
}

char process_state(pid_t pid)
{
	char path[32];
	char text[128] = "";

	(void)snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	const int file = open(path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return 0;
	const ssize_t length = read(file, text, sizeof(text) - 1);
	close(file);

	const char *name_end = strrchr(text, ')');
	if (length <= 0 || !name_end)
		return 0;
	return name_end[2];
}
