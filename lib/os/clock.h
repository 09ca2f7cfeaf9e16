// SPDX-License-Identifier: MIT
// Clocks, in nanoseconds.
#ifndef SC_OS_CLOCK_H
#define SC_OS_CLOCK_H

#include "os/compiler.h"

#include <time.h>

#define SC_US(n) ((int64_t)(n)*1000)
#define SC_MS(n) ((int64_t)(n)*1000000)
#define SC_SECOND INT64_C(1000000000)
#define SC_NEVER INT64_MAX

SC_INLINE int64_t sc_clock_read(clockid_t clock)
{
	struct timespec time;
	(void)clock_gettime(clock, &time);
	return time.tv_sec * SC_SECOND + time.tv_nsec;
}

// Saturates, so that SHMCOORD_FOREVER after any time is SC_NEVER.
SC_INLINE int64_t sc_after(int64_t time, int64_t duration)
{
	int64_t sum = 0;
	if (__builtin_add_overflow(time, duration, &sum))
		return duration > 0 ? SC_NEVER : INT64_MIN;
	return sum;
}

// The time from `then` to `now`; never negative, whatever a damaged segment holds.
static inline int64_t sc_since(int64_t then, int64_t now)
{
	return then >= 0 && then < now ? now - then : 0;
}

static inline struct timespec sc_timespec(int64_t time)
{
	time = SC_MAX(time, 0);
	return (struct timespec){.tv_sec = time / SC_SECOND, .tv_nsec = time % SC_SECOND};
}

// How far this process's CLOCK_MONOTONIC is ahead of the host's.
int sc_clock_namespace_offset(int64_t *out);

void sc_clock_sleep(int64_t duration);

#endif
