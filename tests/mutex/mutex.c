/* SPDX-License-Identifier: MIT */
/* What is particular to the mutex. tests/waiting has what it shares with the semaphore. */
#include "../support/support.h"

static const struct request guard = {.name = "guard", .mutex = true};

TEST(it_is_not_reentrant)
{
	struct shmcoord_mutex *mutex = open_mutex(open_segment(0), "guard");

	require(!shmcoord_mutex_held_here(mutex));
	require_ok(shmcoord_mutex_acquire(mutex, 0));
	require_error(shmcoord_mutex_acquire(mutex, -1), -ETIMEDOUT, "busy");
	const int64_t start = now();
	require_equal(shmcoord_mutex_acquire(mutex, SHMCOORD_MS(30)), -ETIMEDOUT);
	require_range(now() - start, SHMCOORD_MS(30), PATIENCE);
	require(shmcoord_mutex_held_here(mutex));
	require_ok(shmcoord_mutex_release(mutex));
	require(!shmcoord_mutex_held_here(mutex));
}

TEST(it_belongs_to_the_segment_handle)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	struct shmcoord_mutex *twin = open_mutex(segment, "guard");
	struct shmcoord_mutex *stranger = open_mutex(open_segment(0), "guard");

	require_error(shmcoord_mutex_release(mutex), -EPERM, "not held");
	require_ok(shmcoord_mutex_acquire(mutex, SHMCOORD_FOREVER));
	require(!shmcoord_mutex_held_here(stranger));
	require_equal(shmcoord_mutex_release(stranger), -EPERM);
	require_equal(shmcoord_mutex_acquire(stranger, 0), -ETIMEDOUT);
	require(shmcoord_mutex_held_here(twin));
	require_ok(shmcoord_mutex_release(twin));
	require_equal(shmcoord_mutex_release(mutex), -EPERM);
	require_ok(shmcoord_mutex_acquire(stranger, 0));
}

TEST(a_death_is_reported_until_a_holder_releases)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	struct child *first = start_holder(guard);
	struct child *second = start_waiter(segment, guard);

	const struct shmcoord_object_info *object = inspect_object(segment, "guard");
	require(!object->owner_died);
	require_equal(object->available, 0);
	require_equal(object->holders[0]->process->pid, first->pid);
	require_equal(object->holders[0]->lease_left, SHMCOORD_FOREVER);
	child_kill(first);
	require_equal(child_hear(second), SHMCOORD_OWNER_DIED);
	/* Its keeper counts the death after freeing the mutex, and must not be killed in between.
	 */
	await(inspect_object(segment, "guard")->counters->deaths == 1);
	child_kill(second);
	require(inspect_object(segment, "guard")->owner_died);
	require_ok(shmcoord_tick(segment));
	require(inspect_object(segment, "guard")->owner_died);

	require_equal(shmcoord_mutex_acquire(mutex, 0), SHMCOORD_OWNER_DIED);
	require_ok(shmcoord_mutex_release(mutex));
	require_ok(shmcoord_mutex_acquire(mutex, 0));
	object = inspect_object(segment, "guard");
	require(!object->owner_died);
	require_equal(object->counters->grants, 4);
	require_equal(object->counters->deaths, 2);
}

TEST(a_waiters_death_is_not_an_owners)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");

	require_ok(shmcoord_mutex_acquire(mutex, 0));
	struct child *waiter = start_waiter(segment, guard);
	child_stop(waiter);
	require_ok(shmcoord_mutex_release(mutex));
	child_kill(waiter);
	require_ok(shmcoord_mutex_acquire(mutex, PATIENCE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(it_is_not_reentrant),
		ENTRY(it_belongs_to_the_segment_handle),
		ENTRY(a_death_is_reported_until_a_holder_releases),
		ENTRY(a_waiters_death_is_not_an_owners),
	};

	return RUN_TESTS(tests);
}
