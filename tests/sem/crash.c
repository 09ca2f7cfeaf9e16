/* SPDX-License-Identifier: MIT */
/* Taking and ending permits, with the victim stopped or killed at every point. */
#include "../support/support.h"

#define PERMITS 4
#define LEASE SHMCOORD_SEC(1000)

static struct shmcoord *segment;
static struct shmcoord_sem *sem;
static struct shmcoord_sem *victims;
static struct shmcoord_id ids[PERMITS];
static bool replaced;

static void make_pool(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	sem = make_sem(segment, "pool", PERMITS);
}

static void attach(void)
{
	victims = open_sem(open_segment(0), "pool");
}

/* All that the victim does not hold can be had, and inspection shows `count` or none. */
static void use_the_rest(int32_t count)
{
	const int32_t held = held_of(sem);

	require(held == 0 || held == count);
	require_equal(count_holders(segment, "pool"), held);
	require_free(sem, (uint32_t)(PERMITS - held));
}

static void use_all_but_one(void)
{
	use_the_rest(1);
}

static void use_all_but_three(void)
{
	use_the_rest(3);
}

static void require_three_held(void)
{
	require_free(sem, PERMITS - 3);
}

static void require_none_held(void)
{
	require_free(sem, PERMITS);
}

static void require_no_leak(bool completed)
{
	(void)completed;
	require_none_held();
	require_equal(count_waiters(segment, "pool"), 0);
}

static void take_leased(void)
{
	require_ok(shmcoord_sem_acquire(victims, PATIENCE, LEASE, ids));
}

static const struct scenario acquire_with_a_lease = {
	.arrange = make_pool,
	.prepare = attach,
	.operate = take_leased,
	.while_stopped = use_all_but_one,
	.after_death = require_no_leak,
};

static void attach_and_take(void)
{
	attach();
	take_leased();
}

static void renew(void)
{
	require_ok(shmcoord_sem_renew(victims, ids, LEASE / 2));
}

static const struct scenario renew_a_lease = {
	.arrange = make_pool,
	.prepare = attach_and_take,
	.operate = renew,
	.while_stopped = use_all_but_one,
	.after_death = require_no_leak,
};

/* As if its lease ended while it was stopped, and another took the slot. */
static void replace_holder(void)
{
	const struct shmcoord_object_info *pool = inspect_object(segment, "pool");

	if (pool->holder_count == 1)
		require_ok(shmcoord_sem_revoke(sem, &pool->holders[0]->id, SHMCOORD_FORCE));
	require_ok(shmcoord_sem_acquire_many(sem, PERMITS, 0, SHMCOORD_FOREVER, 0, ids));
	replaced = true;
}

static void renew_and_release_if_held(void)
{
	const int renewed = shmcoord_sem_renew(victims, ids, LEASE / 2);
	const int released = shmcoord_sem_release(victims, ids);

	require(renewed == 0 || renewed == -ESTALE);
	require(released == renewed || released == -ESTALE);
}

static void require_successor_untouched(bool completed)
{
	for (size_t i = 0; replaced && i < PERMITS; i++) {
		int64_t left = 0;

		require_ok(shmcoord_sem_lease_left(sem, &ids[i], &left));
		require_equal(left, SHMCOORD_FOREVER);
		require_ok(shmcoord_sem_release(sem, &ids[i]));
	}
	replaced = false;
	require_no_leak(completed);
}

static const struct scenario renew_and_release_what_has_passed_on = {
	.arrange = make_pool,
	.prepare = attach_and_take,
	.operate = renew_and_release_if_held,
	.while_stopped = replace_holder,
	.after_death = require_successor_untouched,
};

static void leave_lapsed_leases(void)
{
	require_ok(shmcoord_sem_acquire_many(sem, PERMITS, 0, 1, 0, ids));
	outlast(1);
}

static const struct scenario take_a_lapsed_permit = {
	.arrange = make_pool,
	.prepare = attach,
	.cue = leave_lapsed_leases,
	.operate = take_leased,
	.while_stopped = use_all_but_one,
	.after_death = require_no_leak,
};

static void take_three(void)
{
	require_ok(shmcoord_sem_acquire_many(victims, 3, PATIENCE, LEASE, 0, ids));
}

static const struct scenario acquire_several = {
	.arrange = make_pool,
	.prepare = attach,
	.operate = take_three,
	.while_stopped = use_all_but_three,
	.finished = require_three_held,
	.after_death = require_no_leak,
};

static void hold_two(void)
{
	make_pool();
	require_ok(shmcoord_sem_acquire_many(sem, 2, 0, SHMCOORD_FOREVER, 0, ids));
}

static void release_two(void)
{
	require_ok(shmcoord_sem_release_many(sem, 2, ids));
}

static const struct scenario wait_for_several = {
	.arrange = hold_two,
	.prepare = attach,
	.operate = take_three,
	.unblock = release_two,
	.while_stopped = use_all_but_three,
	.finished = require_three_held,
	.after_death = require_no_leak,
};

static void attach_and_take_three(void)
{
	attach();
	take_three();
}

static void release_three(void)
{
	require_ok(shmcoord_sem_release_many(victims, 3, ids));
}

static const struct scenario release_several = {
	.arrange = make_pool,
	.prepare = attach_and_take_three,
	.operate = release_three,
	.while_stopped = use_all_but_three,
	.finished = require_none_held,
	.after_death = require_no_leak,
};

/* Detached permits outlive the victim, so they show whether it did all or nothing. */
static void release_survivors(int32_t count)
{
	const struct shmcoord_object_info *pool = inspect_object(segment, "pool");

	require_equal(pool->holder_count, count);
	require_free(sem, (uint32_t)(PERMITS - count));
	for (size_t i = 0; i < pool->holder_count; i++)
		require_ok(shmcoord_sem_release(sem, &pool->holders[i]->id));
	require_none_held();
}

static void take_three_detached(void)
{
	require_ok(shmcoord_sem_acquire_many(victims, 3, PATIENCE, LEASE, SHMCOORD_DETACHED, ids));
}

static void require_three_taken_or_none(bool completed)
{
	release_survivors(completed || held_of(sem) > 0 ? 3 : 0);
}

static const struct scenario acquire_several_detached = {
	.arrange = make_pool,
	.prepare = attach,
	.operate = take_three_detached,
	.while_stopped = use_all_but_three,
	.after_death = require_three_taken_or_none,
};

static void hold_three_detached(void)
{
	make_pool();
	require_ok(shmcoord_sem_acquire_many(sem, 3, 0, LEASE, SHMCOORD_DETACHED, ids));
}

static void renew_or_find_released(void)
{
	require_equal(shmcoord_sem_renew(sem, &ids[1], LEASE), held_of(sem) > 0 ? 0 : -ESTALE);
	use_all_but_three();
}

static void require_three_released_or_none(bool completed)
{
	release_survivors(completed || held_of(sem) < 3 ? 0 : 3);
}

static const struct scenario release_several_detached = {
	.arrange = hold_three_detached,
	.prepare = attach,
	.operate = release_three,
	.while_stopped = renew_or_find_released,
	.after_death = require_three_released_or_none,
};

static void take_one_detached(void)
{
	require_ok(shmcoord_sem_acquire_many(victims, 1, PATIENCE, LEASE, SHMCOORD_DETACHED, ids));
}

static void require_one_taken_or_none(bool completed)
{
	release_survivors(completed || held_of(sem) > 0);
}

static const struct scenario acquire_one_detached = {
	.arrange = make_pool,
	.prepare = attach,
	.operate = take_one_detached,
	.while_stopped = use_all_but_one,
	.after_death = require_one_taken_or_none,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(acquire_with_a_lease),
		SCENARIO(renew_a_lease),
		SCENARIO(renew_and_release_what_has_passed_on),
		SCENARIO(take_a_lapsed_permit),
		SCENARIO(acquire_several),
		SCENARIO(wait_for_several),
		SCENARIO(release_several),
		SCENARIO(acquire_several_detached),
		SCENARIO(release_several_detached),
		SCENARIO(acquire_one_detached),
	};

	return RUN_TESTS(tests);
}
