/* SPDX-License-Identifier: MIT */
/* What it costs to do nothing. */
#include "rows/holds.h"
#include "trial/process.h"
#include "trial/timing.h"

#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int64_t processor_time(const pid_t pids[], int64_t count)
{
	int64_t sum = 0;

	for (int64_t i = 0; i < count; i++) {
		struct timespec used;
		clockid_t clock;

		BENCH_CHECK(clock_getcpuclockid(pids[i], &clock) == 0);
		BENCH_SYS(clock_gettime(clock, &used));
		sum += SHMCOORD_SEC(used.tv_sec) + used.tv_nsec;
	}
	return sum;
}

static int64_t waiter_count(struct shmcoord *segment)
{
	struct shmcoord_snapshot *snapshot;
	size_t count;

	BENCH_OK(shmcoord_inspect(segment, "s", &snapshot));
	count = snapshot->objects[0]->waiter_count;
	shmcoord_snapshot_free(snapshot);
	return (int64_t)count;
}

static void sleeping_waiters(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_segment();
	struct shmcoord_sem *sem = bench_sem(segment, "s", 1);
	int64_t waiters = trial->size, began, used;
	pid_t *pids = bench_shared((size_t)(waiters + 1) * sizeof(*pids));
	struct shmcoord_id *held = bench_take_permits(sem, 1);

	for (int64_t i = 0; i < waiters; i++) {
		pid_t pid = bench_fork();

		if (pid == 0) {
			bench_permit_pair(sem, SHMCOORD_FOREVER);
			_exit(0);
		}
		pids[i] = pid;
	}
	/* The holder's keeper thread may work on the waiters' behalf, so it counts too. */
	pids[waiters] = getpid();
	while (waiter_count(segment) < waiters)
		bench_sleep(SHMCOORD_MS(10));
	bench_sleep(bench_phase_length(trial, BENCH_WARMING));

	began = bench_now();
	used = -processor_time(pids, waiters + 1);
	bench_sleep(trial->duration);
	used += processor_time(pids, waiters + 1);
	trial->figure = 100 * (double)used / (double)(bench_now() - began);

	BENCH_CHECK(waiter_count(segment) == waiters);
	BENCH_OK(shmcoord_sem_release(sem, held));
	for (int64_t i = 0; i < waiters; i++)
		bench_join(pids[i]);
}

/* A thread that wakes and sleeps again makes one voluntary context switch. */
static long wakeups_of_other_threads(void)
{
	struct rusage all, own;

	BENCH_SYS(getrusage(RUSAGE_SELF, &all));
	BENCH_SYS(getrusage(RUSAGE_THREAD, &own));
	return all.ru_nvcsw - own.ru_nvcsw;
}

static void attached_process(struct bench_trial *trial)
{
	long wakeups;

	bench_permit_pair(bench_sem(bench_segment(), "s", 1), BENCH_LEASE);
	bench_sleep(bench_phase_length(trial, BENCH_WARMING));
	wakeups = -wakeups_of_other_threads();
	bench_sleep(trial->duration);
	wakeups += wakeups_of_other_threads();
	trial->figure = (double)wakeups * 1e9 / (double)trial->duration;
}

const struct bench_row bench_idle_rows[] = {
	{
		.name = "idle/waiters",
		.what = "the share of a core that 1,000 waiting processes use",
		.unit = BENCH_PERCENT_OF_CORE,
		.time_scale = 30,
		.max_rounds = 1,
		.sides = {{"shmcoord", .run = sleeping_waiters, .target = {BENCH_AT_MOST, 2},
			   .size = 1000}},
	},
	{
		.name = "idle/attached",
		.what = "the wake-ups of a process that is attached and does nothing",
		.unit = BENCH_WAKEUPS_PER_SECOND,
		.time_scale = 30,
		.max_rounds = 1,
		.sides = {{"shmcoord", .run = attached_process, .target = {BENCH_AT_MOST, 1}}},
	},
	{0},
};
