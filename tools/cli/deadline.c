// SPDX-License-Identifier: MIT
#include <shmcoord.h>
#include <sys/param.h>
#include <time.h>

#include "deadline.h"

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return SHMCOORD_SEC(time.tv_sec) + time.tv_nsec;
}

int64_t deadline_after(int64_t duration)
{
	int64_t deadline = 0;

	return __builtin_add_overflow(now(), duration, &deadline) ? SHMCOORD_FOREVER : deadline;
}

int64_t deadline_left(int64_t deadline)
{
	if (deadline == SHMCOORD_FOREVER)
		return SHMCOORD_FOREVER;
	int64_t left = deadline - now();
	return MAX(left, 0);
}

int poll_until(struct pollfd descriptors[], nfds_t count, int64_t deadline)
{
	int64_t left = deadline_left(deadline);
	struct timespec timeout = {left / SHMCOORD_SEC(1), left % SHMCOORD_SEC(1)};

	for (nfds_t i = 0; i < count; i++)
		descriptors[i] = (struct pollfd){.fd = descriptors[i].fd, .events = POLLIN};
	int ready = ppoll(descriptors, count, left == SHMCOORD_FOREVER ? NULL : &timeout, NULL);
	return MAX(ready, 0);
}
