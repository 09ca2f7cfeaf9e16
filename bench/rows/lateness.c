/* SPDX-License-Identifier: MIT */
/* How long after its deadline something happens. */
#include "rows/lateness.h"

#include <errno.h>

int64_t bench_next_delay(void)
{
	return SHMCOORD_MS(1) + bench_random(SHMCOORD_MS(1));
}

void bench_sleep_lateness(struct bench_trial *trial)
{
	while (bench_wants_sample(trial)) {
		int64_t deadline = bench_now() + bench_next_delay();

		bench_sleep_until(deadline);
		bench_sample(trial, bench_now() - deadline);
	}
}

static void lease_lateness(struct bench_trial *trial)
{
	struct shmcoord_sem *holder = bench_sem(bench_segment(), "s", 1);
	struct shmcoord_sem *waiter = bench_sem(bench_segment(), "s", 1);
	struct shmcoord_id lapsed, granted;

	while (bench_wants_sample(trial)) {
		int64_t lease = bench_next_delay(), deadline = bench_now() + lease;

		BENCH_OK(shmcoord_sem_acquire(holder, 0, lease, &lapsed));
		BENCH_OK(
			shmcoord_sem_acquire(waiter, SHMCOORD_FOREVER, SHMCOORD_FOREVER, &granted));
		bench_sample(trial, bench_now() - deadline);
		BENCH_CHECK(shmcoord_sem_release(holder, &lapsed) == -ESTALE);
		BENCH_OK(shmcoord_sem_release(waiter, &granted));
	}
}

const struct bench_row bench_lateness_rows[] = {
	{
		.name = "lateness/lease",
		.what = "from the end of a lease until the waiter runs, 99th percentile",
		.percentile = 99,
		.time_scale = 4,
		.sides = {{"shmcoord", .run = lease_lateness},
			  {"clock_nanosleep", .run = bench_sleep_lateness,
			   .target = {BENCH_LONGER_BY, SHMCOORD_MS(1)}}},
	},
	{0},
};
