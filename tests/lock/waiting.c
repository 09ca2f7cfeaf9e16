/* SPDX-License-Identifier: MIT */
/* Waiting for a TTL lock. tests/waiting has what it shares with mutexes and semaphores. */
#include "lockers.h"

static struct shmcoord *segment;
static struct shmcoord_lock *lock;

static uint64_t make_held_lock(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	lock = open_lock(segment, NAME);
	return take_lock(lock, "a", LONG_TTL);
}

/* Tells the token. */
static void wait_as(void *locker)
{
	uint64_t token = 0;

	require_ok(shmcoord_lock_acquire(lock, locker, SHMCOORD_DEFAULT_WAIT, LONG_TTL, &token));
	tell_parent((int64_t)token);
}

static struct child *queue_up(char *locker)
{
	const size_t ahead = count_waiters(segment, NAME);

	require_ok(shmcoord_lock_set_default_wait(lock, SHMCOORD_FOREVER));
	struct child *waiter = child_start(wait_as, locker);
	await(count_waiters(segment, NAME) == ahead + 1);
	return waiter;
}

TEST(the_default_wait_can_be_changed)
{
	const int64_t wait = SHMCOORD_MS(20);

	make_held_lock();
	require_error(shmcoord_lock_acquire(lock, "b", SHMCOORD_DEFAULT_WAIT, LONG_TTL, NULL),
		      -ETIMEDOUT, "try later");
	require_ok(shmcoord_lock_set_default_wait(lock, wait));
	const int64_t start = now();
	require_error(shmcoord_lock_acquire(lock, "b", SHMCOORD_DEFAULT_WAIT, LONG_TTL, NULL),
		      -ETIMEDOUT, "ran out");
	require_range(now() - start, wait, PATIENCE);
	require_error(shmcoord_lock_acquire(lock, "b", -1, LONG_TTL, NULL), -ETIMEDOUT,
		      "try later");
	require_equal(inspect_object(segment, NAME)->counters->timeouts, 1);
}

TEST(a_ttl_never_ends_early_and_runs_from_the_grant)
{
	const int64_t ttl = SHMCOORD_MS(30);

	make_held_lock();
	const int64_t start = now();
	require_ok(shmcoord_lock_prolong(lock, "a", ttl));
	require_ok(shmcoord_lock_acquire(lock, "b", PATIENCE, LONG_TTL, NULL));
	const int64_t left = owner_of(lock).left;
	require_range(now() + left + DEADLINE_GRAIN - start, ttl + LONG_TTL, PATIENCE + LONG_TTL);
}

TEST(sleepers_are_served_in_order_and_the_owner_passes_them)
{
	char ids[][2] = {"b", "c", "d"};
	struct child *waiters[COUNT_OF(ids)];

	uint64_t token = make_held_lock();
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		waiters[i] = queue_up(ids[i]);
	/* Long enough for the queue to close to newcomers. */
	require_equal(shmcoord_lock_acquire(lock, "e", SHMCOORD_MS(20), LONG_TTL, NULL),
		      -ETIMEDOUT);
	const char *owner = "a";
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		require_equal(take_lock(lock, owner, LONG_TTL), token);
		require_ok(shmcoord_lock_release(lock, owner));
		const uint64_t next = (uint64_t)child_hear(waiters[i]);
		require(next > token);
		token = next;
		owner = ids[i];
		require_owner(lock, owner, token);
	}
}

TEST(waiters_with_one_id_share_a_grant)
{
	char id[] = "b";

	make_held_lock();
	struct child *first = queue_up(id);
	struct child *second = queue_up(id);
	require_ok(shmcoord_lock_release(lock, "a"));
	require_equal(child_hear(first), child_hear(second));
}

/* A sleeper that is not woken looks about once a second. One prompt trial shows that it was. */
TEST(a_shortened_ttl_wakes_the_sleeper)
{
	char id[] = "b";

	for (int trial = 0; trial < 10; trial++) {
		fixture_reset();
		make_held_lock();
		struct child *waiter = queue_up(id);
		sleep_until(now() + SHMCOORD_MS(100));
		const int64_t start = now();
		require_ok(shmcoord_lock_prolong(lock, "a", SHMCOORD_MS(60)));
		child_hear(waiter);
		if (now() - start < SHMCOORD_MS(200))
			return;
	}
	fail_now("the sleeper was never woken, and had to look for itself");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(the_default_wait_can_be_changed),
		ENTRY(a_ttl_never_ends_early_and_runs_from_the_grant),
		ENTRY(sleepers_are_served_in_order_and_the_owner_passes_them),
		ENTRY(waiters_with_one_id_share_a_grant),
		ENTRY(a_shortened_ttl_wakes_the_sleeper),
	};

	return RUN_TESTS(tests);
}
