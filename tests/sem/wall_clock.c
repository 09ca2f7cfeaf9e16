/* SPDX-License-Identifier: MIT */
/* Waits and leases under a wall clock that steps. This program's clock_gettime() replaces libc's.
 */
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>

#include "../support/support.h"

#define PERIOD SHMCOORD_MS(200)

static _Atomic int64_t step_time = INT64_MAX;
static _Atomic int step_seconds;
static _Atomic int reads;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int clock_gettime(clockid_t clock, struct timespec *time)
{
	struct timespec steady;

	reads++;
	if (syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &steady) != 0 ||
	    syscall(SYS_clock_gettime, clock, time) != 0)
		return -1;
	if ((clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) &&
	    SHMCOORD_SEC(steady.tv_sec) + steady.tv_nsec >= step_time)
		time->tv_sec += step_seconds;
	return 0;
}

static int64_t schedule_step(int seconds)
{
	step_seconds = seconds;
	step_time = now() + PERIOD / 4;
	return now();
}

static void wait_and_lease_across(int seconds)
{
	struct shmcoord_sem *sem = make_sem(open_segment(0), "pool", 1);
	struct shmcoord_id id;

	int64_t start = schedule_step(seconds);
	const int reads_before = reads;
	require_ok(shmcoord_sem_acquire(sem, 0, PERIOD, &id));
	require(reads > reads_before);
	require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &id));
	require_range(now() - start, PERIOD, PATIENCE - 1);

	start = schedule_step(seconds);
	require_equal(shmcoord_sem_acquire(sem, PERIOD, SHMCOORD_FOREVER, &id), -ETIMEDOUT);
	require_range(now() - start, PERIOD, PATIENCE);
}

TEST(a_step_forward_shortens_nothing)
{
	wait_and_lease_across(3600);
}

TEST(a_step_back_stretches_nothing)
{
	wait_and_lease_across(-3600);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_step_forward_shortens_nothing),
		ENTRY(a_step_back_stretches_nothing),
	};

	return RUN_TESTS(tests);
}
