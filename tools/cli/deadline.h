/* SPDX-License-Identifier: MIT */
/* Points in time, in nanoseconds of CLOCK_MONOTONIC. SHMCOORD_FOREVER never comes. */
#ifndef TOOL_DEADLINE_H
#define TOOL_DEADLINE_H

#include <poll.h>
#include <stdint.h>

int64_t deadline_after(int64_t duration);
/* 0 once it has passed. */
int64_t deadline_left(int64_t deadline);
/* Sleeps until a descriptor is readable, and returns how many are. It ignores negative ones. */
int poll_until(struct pollfd descriptors[], nfds_t count, int64_t deadline);

#endif
