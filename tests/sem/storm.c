/* SPDX-License-Identifier: MIT */
/* Many processes on four permits, killed and stopped at random instants, and watched. */
#include <stdatomic.h>

#include "../support/support.h"

enum {
	PERMITS = 4,
	WORKERS = 6,
	KILLS = 300
};

static struct shared {
	/* The worker that uses each slot, from 1. Its killer clears it before the kill. */
	_Atomic uint32_t users[PERMITS];
	_Atomic uint64_t jobs;
} * shared;

static void do_job(struct shmcoord_sem *sem, uint32_t worker, struct generator *generator)
{
	const uint32_t count = 1 + random_below(generator, 3);
	const int64_t wait =
		random_below(generator, 4) ? PATIENCE : random_below(generator, 100000);
	const int64_t lease = random_below(generator, 2) ? SHMCOORD_SEC(1000) : SHMCOORD_FOREVER;
	struct shmcoord_id ids[3];
	const int result = shmcoord_sem_acquire_many(sem, count, wait, lease, 0, ids);

	if (result == -ETIMEDOUT && wait != PATIENCE)
		return;
	require_ok(result);
	for (uint32_t i = 0; i < count; i++) {
		require_range(slot_of(sem, &ids[i]), 0, PERMITS - 1);
		require_equal(atomic_exchange(&shared->users[slot_of(sem, &ids[i])], worker), 0);
	}
	shared->jobs++;
	if (random_below(generator, 8) == 0)
		sleep_until(now() + 50000);
	for (uint32_t i = 0; i < count; i++)
		require_equal(atomic_exchange(&shared->users[slot_of(sem, &ids[i])], 0), worker);
	require_ok(count == 1 ? shmcoord_sem_release(sem, ids)
			      : shmcoord_sem_release_many(sem, count, ids));
}

static void work(void *argument)
{
	const uint32_t serial = *(const uint32_t *)argument;
	struct generator generator = generator_start(serial);
	struct shmcoord_sem *sem =
		open_sem(open_segment(serial % 8 ? 0 : SHMCOORD_NO_THREAD), "pool");

	for (;;)
		do_job(sem, serial, &generator);
}

static void stop_and_kill(struct child *child, uint32_t serial)
{
	child_stop(child);
	for (size_t slot = 0; slot < PERMITS; slot++) {
		uint32_t expected = serial;

		atomic_compare_exchange_strong(&shared->users[slot], &expected, 0);
	}
	child_kill(child);
	undo_now(child);
}

TEST(no_slot_is_shared_and_none_is_lost)
{
	struct generator generator = generator_start(0);
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", PERMITS);
	struct child *workers[WORKERS] = {NULL};
	uint32_t serials[WORKERS] = {0};

	shared = shared_memory(sizeof(*shared));
	for (uint32_t serial = 1; serial <= WORKERS + KILLS; serial++) {
		const uint32_t i =
			serial <= WORKERS ? serial - 1 : random_below(&generator, WORKERS);
		const uint64_t jobs = shared->jobs;

		if (workers[i])
			stop_and_kill(workers[i], serials[i]);
		serials[i] = serial;
		workers[i] = child_start(work, &serials[i]);
		await(shared->jobs > jobs + 20);

		struct shmcoord *observer = open_segment(SHMCOORD_READ_ONLY);
		require_range(count_holders(observer, "pool"), 0, PERMITS);
		require_sound(observer);
		undo_now(observer);
		require_ok(shmcoord_sem_set_permits(sem, serial % 4 ? PERMITS : 3));
	}
	for (size_t i = 0; i < WORKERS; i++)
		stop_and_kill(workers[i], serials[i]);
	require_ok(shmcoord_sem_set_permits(sem, PERMITS));
	require_free(sem, PERMITS);
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(no_slot_is_shared_and_none_is_lost),
	};

	return RUN_TESTS(tests);
}
