/* SPDX-License-Identifier: MIT */
#include "trial/crowd.h"

#include "trial/process.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define NO_PHASE (-1)

struct bench_crowd {
	_Alignas(BENCH_APART) _Atomic int phase;
	_Alignas(BENCH_APART) struct bench_guarded guarded;
	_Alignas(BENCH_APART) pthread_barrier_t start;
	_Atomic uint64_t counted, holds;
	_Atomic uint32_t workers;
	_Atomic bool reached[BENCH_DONE + 1]; /* by some worker */
	struct bench_trial *trial;
	void (*work)(struct bench_worker *worker);
	void *context;
};

static double turns_per_nanosecond;

__attribute__((noinline)) void bench_spin(uint64_t turns)
{
	uint64_t value = turns;

	/* A chain of multiplications runs at one speed, whatever else the core could overlap. */
	while (turns--) {
		value *= value;
		__asm__ volatile("" : "+r"(value));
	}
}

void bench_calibrate(void)
{
	const uint64_t turns = 100000;

	for (int attempt = 0; attempt < 50; attempt++) {
		int64_t began = bench_now();

		bench_spin(turns);
		turns_per_nanosecond =
			fmax(turns_per_nanosecond, (double)turns / (double)(bench_now() - began));
	}
}

static uint64_t turns_in(int64_t nanoseconds)
{
	return (uint64_t)llround((double)nanoseconds * turns_per_nanosecond);
}

/*
 * Waits for the start on the next core in turn. Forked workers can otherwise share one core for
 * all of a short trial, and hardly contend. Once started, they may run anywhere.
 */
static void start_apart(const struct bench_worker *worker)
{
	cpu_set_t allowed, own = {0};
	uint32_t turn;

	BENCH_SYS(sched_getaffinity(0, sizeof(allowed), &allowed));
	turn = worker->index % (uint32_t)CPU_COUNT(&allowed);
	for (size_t core = 0; core < CPU_SETSIZE; core++)
		if (CPU_ISSET(core, &allowed) && turn-- == 0)
			CPU_SET(core, &own);
	BENCH_SYS(sched_setaffinity(0, sizeof(own), &own));
	pthread_barrier_wait(&worker->crowd->start);
	BENCH_SYS(sched_setaffinity(0, sizeof(allowed), &allowed));
}

bool bench_running_slowly(struct bench_worker *worker)
{
	int phase;

	if (worker->began)
		bench_histogram_add(worker->latency, bench_now() - worker->began);
	if (worker->last_phase == NO_PHASE)
		start_apart(worker);
	if (worker->unclocked_phase == BENCH_COUNTING)
		worker->counted = worker->operations;

	phase = atomic_load_explicit(worker->phase, memory_order_relaxed);
	if (phase != worker->last_phase)
		worker->crowd->reached[phase] = true;
	worker->last_phase = phase;
	worker->operations = 1;
	worker->unclocked_phase = phase < BENCH_CLOCKING ? phase : NO_PHASE;
	if (phase == BENCH_CLOCKING)
		worker->began = bench_now();
	return phase != BENCH_DONE;
}

static void *run_worker(void *argument)
{
	struct bench_crowd *crowd = argument;
	struct bench_trial *trial = crowd->trial;
	struct bench_histogram latency = {0};
	struct bench_worker worker = {
		.trial = trial,
		.context = crowd->context,
		.index = crowd->workers++,
		.phase = &crowd->phase,
		.last_phase = NO_PHASE,
		.unclocked_phase = NO_PHASE,
		.permits = (uint64_t)trial->param[BENCH_PERMITS],
		.hold_turns = turns_in(trial->param[BENCH_HOLD]),
		.work_turns = turns_in(trial->param[BENCH_WORK]),
		.guarded = &crowd->guarded,
		.crowd = crowd,
		.latency = &latency,
	};

	crowd->work(&worker);
	crowd->counted += worker.counted;
	crowd->holds += worker.holds;
	bench_histogram_merge(&trial->latency, &latency);
	return NULL;
}

static void run_threads(struct bench_crowd *crowd, int64_t count)
{
	pthread_t *threads = bench_shared((size_t)count * sizeof(*threads));

	for (int64_t i = 1; i < count; i++) {
		errno = pthread_create(&threads[i], NULL, run_worker, crowd);
		if (errno)
			bench_fail_errno("pthread_create");
	}
	run_worker(crowd);
	for (int64_t i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* Returns how long the phase really lasted: busy workers make this process wake late. */
static int64_t run_phase(struct bench_crowd *crowd, enum bench_phase phase)
{
	int64_t began = bench_now();

	crowd->phase = (int)phase;
	do
		bench_sleep(bench_phase_length(crowd->trial, phase));
	while (!crowd->reached[phase]);
	return bench_now() - began;
}

void bench_crowd(struct bench_trial *trial, void (*work)(struct bench_worker *worker),
		 void *context)
{
	struct bench_crowd *crowd = bench_shared(sizeof(*crowd));
	int64_t processes = trial->param[BENCH_PROCESSES], threads = trial->param[BENCH_THREADS];
	pid_t *pids = bench_shared((size_t)processes * sizeof(*pids));
	pthread_barrierattr_t shared;
	int64_t elapsed;

	crowd->trial = trial;
	crowd->work = work;
	crowd->context = context;
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	BENCH_CHECK(pthread_barrier_init(&crowd->start, &shared,
					 (unsigned)(processes * threads + 1)) == 0);
	for (int64_t i = 0; i < processes; i++) {
		pid_t pid = bench_fork();

		if (pid == 0) {
			run_threads(crowd, threads);
			_exit(0);
		}
		pids[i] = pid;
	}

	pthread_barrier_wait(&crowd->start);
	run_phase(crowd, BENCH_WARMING);
	elapsed = run_phase(crowd, BENCH_COUNTING);
	run_phase(crowd, BENCH_CLOCKING);
	crowd->phase = BENCH_DONE;
	for (int64_t i = 0; i < processes; i++)
		bench_join(pids[i]);

	if (crowd->guarded.count != crowd->holds)
		bench_fail("wrong result: %" PRIu64 " holds counted to %" PRIu64
			   ", so some overlapped",
			   (uint64_t)crowd->holds, (uint64_t)crowd->guarded.count);
	bench_report(trial, crowd->counted, elapsed);
}
