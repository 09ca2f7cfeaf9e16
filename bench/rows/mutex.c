/* SPDX-License-Identifier: MIT */
/* The mutex, beside glibc's robust one. */
#include "trial/crowd.h"

#include <pthread.h>

static pthread_mutex_t *glibc_mutex(void)
{
	pthread_mutex_t *mutex = bench_shared(sizeof(pthread_mutex_t));
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	BENCH_CHECK(pthread_mutex_init(mutex, &attributes) == 0);
	return mutex;
}

static void ours_pair(struct bench_trial *trial)
{
	struct shmcoord_mutex *mutex = bench_mutex(bench_segment(), "m");

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_mutex_acquire(mutex, SHMCOORD_FOREVER));
		BENCH_OK(shmcoord_mutex_release(mutex));
	}
}

static void glibc_pair(struct bench_trial *trial)
{
	pthread_mutex_t *mutex = glibc_mutex();

	BENCH_TIMED (trial) {
		BENCH_CHECK(pthread_mutex_lock(mutex) == 0);
		BENCH_CHECK(pthread_mutex_unlock(mutex) == 0);
	}
}

static void ours_worker(struct bench_worker *worker)
{
	struct shmcoord_mutex *mutex = worker->context;

	/* The forked process attaches here, before the clock starts. */
	BENCH_OK(shmcoord_mutex_acquire(mutex, SHMCOORD_FOREVER));
	BENCH_OK(shmcoord_mutex_release(mutex));
	while (bench_running(worker)) {
		BENCH_OK(shmcoord_mutex_acquire(mutex, SHMCOORD_FOREVER));
		bench_hold(worker);
		BENCH_OK(shmcoord_mutex_release(mutex));
		bench_work(worker);
	}
}

static void ours_contended(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_segment();

	bench_crowd(trial, ours_worker, bench_mutex(segment, "m"));
	BENCH_OK(shmcoord_check(segment, NULL, NULL));
}

static void glibc_worker(struct bench_worker *worker)
{
	pthread_mutex_t *mutex = worker->context;

	while (bench_running(worker)) {
		BENCH_CHECK(pthread_mutex_lock(mutex) == 0);
		bench_hold(worker);
		BENCH_CHECK(pthread_mutex_unlock(mutex) == 0);
		bench_work(worker);
	}
}

static void glibc_contended(struct bench_trial *trial)
{
	bench_crowd(trial, glibc_worker, glibc_mutex());
}

const struct bench_row bench_mutex_rows[] = {
	{
		.name = "mutex/pair",
		.what = "acquire and release a mutex",
		.sides = {{"shmcoord", .run = ours_pair},
			  {"glibc robust", .run = glibc_pair, .target = {BENCH_TIMES_FASTER, 2}}},
	},
	{
		.name = "mutex/contended",
		.what = "processes take turns at a mutex",
		.unit = BENCH_PER_SECOND,
		.params = {[BENCH_PROCESSES] = BENCH_VALUES(2, 8, 32),
			   [BENCH_THREADS] = BENCH_VALUES(1),
			   [BENCH_HOLD] = BENCH_VALUES(0)},
		.time_scale = 2,
		.sides = {{"shmcoord", .run = ours_contended},
			  {"glibc robust", .run = glibc_contended,
			   .target = {BENCH_TIMES_FASTER, 2}}},
	},
	{
		.name = "mutex/working",
		.what = "processes take turns at a mutex, and work between holds",
		.unit = BENCH_PER_SECOND,
		.params = {[BENCH_PROCESSES] = BENCH_VALUES(2, 8, 32),
			   [BENCH_THREADS] = BENCH_VALUES(1),
			   [BENCH_HOLD] = BENCH_VALUES(0),
			   [BENCH_WORK] = BENCH_VALUES(25, 100)},
		.time_scale = 2,
		.sides = {{"shmcoord", .run = ours_contended},
			  {"glibc robust", .run = glibc_contended,
			   .target = {BENCH_TIMES_FASTER, 1.2}}},
	},
	{0},
};
