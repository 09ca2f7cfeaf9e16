/* SPDX-License-Identifier: MIT */
/* Threads exclude each other as processes do, through one handle or several. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "../support/support.h"

#define THREADS 4
#define ROUNDS 50000

/* Plain, so that ThreadSanitizer checks the ordering of one handle's holds. */
static uint64_t plain_total;
/* It cannot see that two mappings are one memory, so several handles are judged by this. */
static _Atomic int inside;

static pthread_barrier_t start;

static void *count_under_gate(void *gate)
{
	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++) {
		require_ok(gate_enter(gate, PATIENCE));
		plain_total++;
		if (i % 512 == 0)
			sched_yield();
		require_ok(gate_leave(gate));
	}
	return NULL;
}

static void *be_alone_in_gate(void *gate)
{
	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++) {
		const int64_t wait = i % 3 == 0 ? PATIENCE : (i % 3 - 1) * INT64_C(20000);
		const int result = gate_enter(gate, wait);

		if (result == -ETIMEDOUT && wait != PATIENCE)
			continue;
		require_ok(result);
		require_equal(inside++, 0);
		if (i % 512 == 0)
			sched_yield();
		inside--;
		require_ok(gate_leave(gate));
	}
	return NULL;
}

static void run_threads(void *(*body)(void *gate), struct gate gates[THREADS])
{
	pthread_t threads[THREADS];

	require_ok(pthread_barrier_init(&start, NULL, THREADS));
	for (size_t i = 0; i < THREADS; i++)
		require_ok(pthread_create(&threads[i], NULL, body, &gates[i]));
	for (size_t i = 0; i < THREADS; i++)
		require_ok(pthread_join(threads[i], NULL));
	require_ok(pthread_barrier_destroy(&start));
	require_equal(count_waiters(gates[0].segment, "gate"), 0);
	require_ok(gate_enter(&gates[0], 0));
	require_sound(gates[0].segment);
}

TEST(threads_with_one_handle_take_turns)
{
	const struct gate gate = open_gate(0);
	struct gate gates[THREADS] = {gate, gate, gate, gate};

	plain_total = 0;
	run_threads(count_under_gate, gates);
	require_equal(plain_total, THREADS * ROUNDS);
}

TEST(threads_with_their_own_handles_take_turns)
{
	struct gate gates[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		gates[i] = open_gate(i % 2 ? SHMCOORD_NO_THREAD : 0);
	run_threads(be_alone_in_gate, gates);
}

static void *enter(void *gate)
{
	require_ok(gate_enter(gate, PATIENCE));
	return NULL;
}

TEST(a_thread_of_the_holder_waits_and_another_may_release)
{
	struct gate holder = open_gate(0);
	struct gate waiter = holder;
	pthread_t thread;

	require_ok(gate_enter(&holder, 0));
	require_ok(pthread_create(&thread, NULL, enter, &waiter));
	await(count_waiters(holder.segment, "gate") == 1);
	require_ok(gate_leave(&holder));
	require_ok(pthread_join(thread, NULL));
	require_ok(gate_leave(&waiter));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GATE_ENTRY(threads_with_one_handle_take_turns),
		GATE_ENTRY(threads_with_their_own_handles_take_turns),
		GATE_ENTRY(a_thread_of_the_holder_waits_and_another_may_release),
	};

	return RUN_TESTS(tests);
}
