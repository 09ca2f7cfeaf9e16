/* SPDX-License-Identifier: MIT */
/* Arrival order, and sleepers beside a process that never rests. */
#include <sched.h>
#include <stdatomic.h>

#include "../support/support.h"

#define JOBS 10
/* A sleeper that takes this long to wake may be passed over. */
#define OFFER_LIFE SHMCOORD_MS(10)
/* With holds of a millisecond, a sleeper gets in after a few: this allows for a loaded machine. */
#define OVERTAKES_MAX 200

static struct log {
	_Atomic uint64_t busy_rounds;
	int served;
	struct turn {
		int job;
		int64_t start;
		int64_t end;
	} turns[JOBS + 1]; /* the first is the test's own */
} * shared;

static void be_busy(void *hold_time)
{
	struct gate gate = open_gate(0);

	for (;;) {
		require_ok(gate_enter(&gate, SHMCOORD_FOREVER));
		shared->busy_rounds++;
		if (hold_time)
			sleep_until(now() + *(const int64_t *)hold_time);
		require_ok(gate_leave(&gate));
	}
}

static void be_job(void *number)
{
	struct gate gate = open_gate(0);

	require_ok(gate_enter(&gate, SHMCOORD_FOREVER));
	struct turn *turn = &shared->turns[++shared->served];
	*turn = (struct turn){*(const int *)number, now(), 0};
	sleep_until(turn->start + SHMCOORD_MS(2));
	turn->end = now();
	require_ok(gate_leave(&gate));
}

TEST(sleepers_are_served_in_order_beside_a_busy_process)
{
	struct gate gate = open_gate(SHMCOORD_NO_THREAD);
	struct child *jobs[JOBS];

	shared = shared_memory(sizeof(*shared));
	require_ok(gate_enter(&gate, 0));
	child_start(be_busy, NULL);
	for (int i = 0; i < JOBS; i++) {
		await(count_waiters(gate.segment, "gate") == (size_t)i + 1);
		jobs[i] = child_start(be_job, &(int){i + 1});
	}
	await(count_waiters(gate.segment, "gate") == JOBS + 1);
	shared->turns[0].end = now();
	require_ok(gate_leave(&gate));
	for (int i = 0; i < JOBS; i++)
		child_join(jobs[i]);

	require_equal(shared->served, JOBS);
	for (int i = 1; i <= JOBS; i++) {
		if (shared->turns[i].job != i) {
			require(shared->turns[i].start - shared->turns[i - 1].end >= OFFER_LIFE);
			break;
		}
	}
}

/* On the busy process's core, and never preempting it, a sleeper loses every race. */
static void sleep_at_a_disadvantage(void *unused)
{
	struct gate gate = open_gate(SHMCOORD_NO_THREAD);
	cpu_set_t core;

	(void)unused;
	CPU_ZERO(&core);
	CPU_SET((size_t)sched_getcpu(), &core);
	require_ok(sched_setaffinity(0, sizeof(core), &core));
	struct child *busy = child_start(be_busy, &(int64_t){SHMCOORD_MS(1)});
	require_ok(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}));
	for (int trial = 0; trial < 10; trial++) {
		const uint64_t earlier = shared->busy_rounds;

		await(shared->busy_rounds > earlier);
		const uint64_t before = shared->busy_rounds;
		require_ok(gate_enter(&gate, PATIENCE));
		require_range(shared->busy_rounds - before, 0, OVERTAKES_MAX);
		require_ok(gate_leave(&gate));
	}
	child_kill(busy);
}

TEST(a_sleeper_is_not_starved_by_a_busy_process)
{
	shared = shared_memory(sizeof(*shared));
	child_run(sleep_at_a_disadvantage, NULL);
}

TEST(a_large_request_is_not_starved_by_small_ones)
{
	struct gate gate = open_gate(SHMCOORD_NO_THREAD);
	struct shmcoord_id ids[3];

	shared = shared_memory(sizeof(*shared));
	require_ok(shmcoord_sem_set_permits(gate.sem, 3));
	for (int64_t i = 0; i < 3; i++)
		child_start(be_busy, &(int64_t){SHMCOORD_MS(1) + i * 137000});
	for (int trial = 0; trial < 10; trial++) {
		await(count_holders(gate.segment, "gate") == 3);
		const uint64_t before = shared->busy_rounds;
		require_ok(
			shmcoord_sem_acquire_many(gate.sem, 3, PATIENCE, SHMCOORD_FOREVER, 0, ids));
		require_range(shared->busy_rounds - before, 0, 3 * OVERTAKES_MAX);
		require_ok(shmcoord_sem_release_many(gate.sem, 3, ids));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GATE_ENTRY(sleepers_are_served_in_order_beside_a_busy_process),
		GATE_ENTRY(a_sleeper_is_not_starved_by_a_busy_process),
		SEM_GATE_ENTRY(a_large_request_is_not_starved_by_small_ones),
	};

	return RUN_TESTS(tests);
}
