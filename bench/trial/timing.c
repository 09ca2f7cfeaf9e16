/* SPDX-License-Identifier: MIT */
#include "trial/timing.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>

#define SAMPLES_MIN 3
/* Long enough that reading the clock around a batch costs it less than 0.1%. */
#define BATCH_TIME 200000

int64_t bench_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return SHMCOORD_SEC(now.tv_sec) + now.tv_nsec;
}

void bench_sleep_until(int64_t time)
{
	struct timespec until = {time / SHMCOORD_SEC(1), time % SHMCOORD_SEC(1)};

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
}

void bench_sleep(int64_t nanoseconds)
{
	bench_sleep_until(bench_now() + nanoseconds);
}

void bench_report(struct bench_trial *trial, uint64_t operations, int64_t elapsed)
{
	double each;

	if (!operations)
		bench_fail("no operation was completed");
	each = (double)elapsed / (double)operations;
	trial->figure = trial->unit == BENCH_PER_SECOND ? 1e9 / each : each;
}

int64_t bench_phase_length(const struct bench_trial *trial, enum bench_phase phase)
{
	return phase == BENCH_COUNTING ? trial->duration : trial->duration / 8;
}

static void end_phase(struct bench_timer *timer)
{
	if (timer->phase == BENCH_COUNTING) {
		bench_report(timer->trial, timer->operations, timer->elapsed);
		timer->batch = 1;
	}
	timer->phase++;
	timer->operations = 0;
	timer->elapsed = 0;
}

static void end_batch(struct bench_timer *timer, int64_t took)
{
	timer->operations += timer->batch;
	timer->elapsed += took;
	if (timer->phase == BENCH_CLOCKING)
		bench_sample(timer->trial, took);
	else if (took < BATCH_TIME)
		timer->batch *= 2;
	if (timer->elapsed >= bench_phase_length(timer->trial, timer->phase))
		end_phase(timer);
}

uint64_t bench_next_batch(struct bench_timer *timer)
{
	if (timer->batch)
		end_batch(timer, bench_now() - timer->batch_began);
	else
		timer->batch = 1;
	timer->batch_began = bench_now();
	return timer->phase == BENCH_DONE ? 0 : timer->batch;
}

bool bench_wants_sample(struct bench_trial *trial)
{
	if (!trial->sampling_since)
		trial->sampling_since = bench_now();
	return trial->latency.count < SAMPLES_MIN ||
	       bench_now() - trial->sampling_since < trial->duration;
}

void bench_sample(struct bench_trial *trial, int64_t nanoseconds)
{
	if (nanoseconds < 0)
		bench_fail("wrong result: it happened %" PRId64 " ns early", -nanoseconds);
	bench_histogram_add(&trial->latency, nanoseconds);
}
