/* SPDX-License-Identifier: MIT */
/* A semaphore's limit, permits, leases and ids, with nobody waiting. */
#include "../support/support.h"

static struct shmcoord *segment;

static struct shmcoord_sem *make_pool(int32_t permits)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	return make_sem(segment, "pool", permits);
}

static int try_take(struct shmcoord_sem *sem)
{
	struct shmcoord_id id;

	return shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id);
}

static int64_t lease_of(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	int64_t left = 0;

	require_ok(shmcoord_sem_lease_left(sem, id, &left));
	return left;
}

static void require_stale(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	char label[SHMCOORD_LABEL_SIZE];
	int64_t left = 0;
	uint32_t slot = 0;

	require_equal(shmcoord_sem_lease_left(sem, id, &left), -ESTALE);
	require_equal(shmcoord_sem_slot(sem, id, &slot), -ESTALE);
	require_equal(shmcoord_sem_label(sem, id, label), -ESTALE);
	require_equal(shmcoord_sem_wanted(sem, id), -ESTALE);
	require_equal(shmcoord_sem_revoke(sem, id, 0), -ESTALE);
	require_equal(shmcoord_sem_revoke(sem, id, SHMCOORD_FORCE), -ESTALE);
	require_equal(shmcoord_sem_renew(sem, id, PATIENCE), -ESTALE);
	require_equal(shmcoord_sem_release_many(sem, 1, id), -ESTALE);
	require_error(shmcoord_sem_release(sem, id), -ESTALE, "permit");
}

TEST(a_new_semaphore_has_no_permits_until_they_are_set_once)
{
	struct shmcoord_sem *sem = open_sem(open_segment(0), "pool");

	require_equal(permits_of(sem), 0);
	require_equal(held_of(sem), 0);
	require_free(sem, 0);
	require_ok(shmcoord_sem_try_set_permits(sem, 2));
	require_error(shmcoord_sem_try_set_permits(sem, 5), -EEXIST, "already");
	require_free(sem, 2);
}

TEST(any_setting_counts_as_set)
{
	require_equal(shmcoord_sem_try_set_permits(make_pool(0), 1), -EEXIST);

	struct shmcoord_sem *added = open_sem(segment, "added");
	require_ok(shmcoord_sem_add_permits(added, 3));
	require_equal(shmcoord_sem_try_set_permits(added, 1), -EEXIST);
	require_free(added, 3);
}

TEST(adding_may_take_the_limit_below_zero)
{
	struct shmcoord_sem *sem = make_pool(5);

	require_ok(shmcoord_sem_add_permits(sem, -10));
	require_equal(available_of(sem), -5);
	require_equal(try_take(sem), -ETIMEDOUT);
	require_ok(shmcoord_sem_add_permits(sem, 6));
	require_free(sem, 1);
}

TEST(bad_numbers_change_nothing)
{
	struct shmcoord_sem *sem = make_pool(2);
	struct shmcoord_id id = take_permit(sem);
	struct shmcoord_id ids[3];

	require_error(shmcoord_sem_set_permits(sem, -1), -EINVAL, "-1");
	require_error(shmcoord_sem_set_permits(sem, SHMCOORD_PERMITS_MAX + 1), -ENOSPC, "1048576");
	require_equal(shmcoord_sem_try_set_permits(open_sem(segment, "new"), -1), -EINVAL);
	require_equal(shmcoord_sem_suggest_permits(open_sem(segment, "new"), -1), -EINVAL);
	require_equal(shmcoord_sem_add_permits(sem, INT32_MAX), -ENOSPC);
	require_equal(shmcoord_sem_add_permits(sem, INT32_MIN), -ERANGE);
	require_error(shmcoord_sem_acquire(sem, 0, 0, ids), -EINVAL, "lease");
	require_error(shmcoord_sem_acquire(sem, 0, -1, ids), -EINVAL, "lease");
	require_error(shmcoord_sem_acquire_many(sem, 1, 0, 0, 0, ids), -EINVAL, "lease");
	require_error(shmcoord_sem_renew(sem, &id, 0), -EINVAL, "lease");
	require_error(shmcoord_sem_acquire_many(sem, 1, 0, 1, 0x8000, ids), -EINVAL, "flag");
	require_error(shmcoord_sem_revoke(sem, &id, 0x8000), -EINVAL, "flag");
	require_equal(shmcoord_sem_acquire_many(sem, 0, 0, 1, 0, ids), -EINVAL);
	require_equal(shmcoord_sem_acquire_many(sem, SHMCOORD_PERMITS_MAX + 1, 0, 1, 0, ids),
		      -ENOSPC);
	require_error(shmcoord_sem_acquire_many(sem, 3, PATIENCE, 1, SHMCOORD_WITHIN_LIMIT, ids),
		      -ERANGE, "3");
	require_equal(shmcoord_sem_release_many(sem, 0, &id), -EINVAL);
	require_equal(permits_of(sem), 2);
	require_equal(lease_of(sem, &id), SHMCOORD_FOREVER);
	require_free(sem, 1);
}

TEST(a_busy_semaphore_times_out_and_never_early)
{
	struct shmcoord_sem *sem = make_pool(1);
	struct shmcoord_id id = take_permit(sem);

	require_error(try_take(sem), -ETIMEDOUT, "busy");
	require_equal(shmcoord_sem_acquire(sem, INT64_MIN, 1, &id), -ETIMEDOUT);
	const int64_t start = now();
	require_equal(shmcoord_sem_acquire(sem, SHMCOORD_MS(30), 1, &id), -ETIMEDOUT);
	require_range(now() - start, SHMCOORD_MS(30), PATIENCE);
	require_equal(count_waiters(segment, "pool"), 0);
}

TEST(slots_are_distinct_and_below_the_limit)
{
	enum {
		PERMITS = 300
	};
	struct shmcoord_sem *sem = make_pool(PERMITS);
	bool taken[PERMITS] = {false};

	for (int i = 0; i < PERMITS; i++) {
		const struct shmcoord_id id = take_permit(sem);
		const uint32_t slot = slot_of(sem, &id);

		require(slot < PERMITS && !taken[slot]);
		taken[slot] = true;
	}
	require_equal(try_take(sem), -ETIMEDOUT);
}

TEST(a_shrink_grants_nothing_until_fewer_are_held)
{
	struct shmcoord_sem *sem = make_pool(4);
	struct shmcoord_id by_slot[4];

	for (int i = 0; i < 4; i++) {
		const struct shmcoord_id id = take_permit(sem);

		by_slot[slot_of(sem, &id)] = id;
	}
	require_equal(held_of(open_sem(open_segment(0), "pool")), 4);
	require_ok(shmcoord_sem_set_permits(sem, 2));
	for (int i = 0; i < 3; i++) {
		require_equal(available_of(sem), i - 2);
		require_equal(try_take(sem), -ETIMEDOUT);
		require_ok(shmcoord_sem_release(sem, &by_slot[i]));
	}
	require_free(sem, 1);
	const struct shmcoord_id id = take_permit(sem);
	require_range(slot_of(sem, &id), 0, 1);
}

TEST(a_lapsed_lease_is_reported_and_its_successor_untouched)
{
	struct shmcoord_sem *sem = make_pool(1);
	struct shmcoord_id first;
	struct shmcoord_id second;
	const int64_t start = now();

	require_ok(shmcoord_sem_acquire(sem, 0, SHMCOORD_MS(30), &first));
	require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &second));
	require_range(now() - start, SHMCOORD_MS(30), PATIENCE - 1);
	require_stale(sem, &first);
	require_ok(shmcoord_sem_release(sem, &second));
	require_stale(sem, &second);
	require_free(sem, 1);
}

TEST(a_lapsed_lease_is_stale_even_if_nobody_took_it)
{
	struct shmcoord_sem *sem = make_pool(1);
	struct shmcoord_id id = take_permit(sem);

	require_ok(shmcoord_sem_renew(sem, &id, SHMCOORD_MS(1)));
	outlast(SHMCOORD_MS(1));
	require_stale(sem, &id);
	require_free(sem, 1);
}

TEST(renewing_replaces_the_lease)
{
	static const int64_t leases[] = {SHMCOORD_SEC(1000), SHMCOORD_SEC(100),
					 SHMCOORD_SEC(30000000)};
	struct shmcoord_sem *sem = make_pool(1);
	const struct shmcoord_id id = take_permit(sem);

	for (size_t i = 0; i < COUNT_OF(leases); i++) {
		const int64_t start = now();

		require_ok(shmcoord_sem_renew(sem, &id, leases[i]));
		const int64_t left = lease_of(sem, &id);
		require_range(left, leases[i] - (now() - start) - DEADLINE_GRAIN, leases[i]);
	}
	require_ok(shmcoord_sem_renew(sem, &id, SHMCOORD_FOREVER - 1));
	require(lease_of(sem, &id) > SHMCOORD_FOREVER / 4);
	require_ok(shmcoord_sem_renew(sem, &id, SHMCOORD_FOREVER));
	require_equal(lease_of(sem, &id), SHMCOORD_FOREVER);
}

TEST(invented_and_foreign_ids_are_stale)
{
	struct shmcoord_sem *sem = make_pool(1);
	const struct shmcoord_id id = take_permit(sem);
	const struct shmcoord_id neighbours = take_permit(make_sem(segment, "other", 1));
	struct shmcoord *elsewhere =
		open_segment_at(test_file("elsewhere"), (struct shmcoord_options){0});
	const struct shmcoord_id namesakes = take_permit(make_sem(elsewhere, "pool", 1));

	require_stale(sem, &(struct shmcoord_id){{0, 0}});
	require_stale(sem, &(struct shmcoord_id){{UINT64_MAX, UINT64_MAX}});
	require_stale(sem, &neighbours);
	require_stale(sem, &namesakes);
	for (int bit = 0; bit < 128; bit++) {
		struct shmcoord_id mistyped = id;

		mistyped.word[bit / 64] ^= UINT64_C(1) << bit % 64;
		require_stale(sem, &mistyped);
	}
	require_ok(shmcoord_sem_release(sem, &id));
}

TEST(only_the_holding_handle_renews_or_releases)
{
	struct shmcoord_sem *sem = make_pool(1);
	struct shmcoord_sem *stranger = open_sem(open_segment(0), "pool");
	const struct shmcoord_id id = take_permit(sem);

	require_error(shmcoord_sem_release(stranger, &id), -EPERM, "held by");
	require_equal(shmcoord_sem_release_many(stranger, 1, &id), -EPERM);
	require_equal(shmcoord_sem_renew(stranger, &id, 1), -EPERM);
	require_equal(lease_of(stranger, &id), SHMCOORD_FOREVER);
	require_equal(slot_of(stranger, &id), 0);
	require_ok(shmcoord_sem_release(open_sem(segment, "pool"), &id));
}

TEST(a_detached_permit_outlives_its_process_and_obeys_anyone)
{
	struct shmcoord_sem *sem = make_pool(2);

	child_kill(start_holder(
		(struct request){.name = "pool", .count = 2, .flags = SHMCOORD_DETACHED}));
	require_ok(shmcoord_tick(segment));
	require_free(sem, 0);
	const struct shmcoord_object_info *pool = inspect_object(segment, "pool");
	require_equal(pool->holder_count, 2);
	require(pool->holders[0]->process == NULL);
	require_ok(shmcoord_sem_release(sem, &pool->holders[0]->id));
	require_ok(shmcoord_sem_renew(sem, &pool->holders[1]->id, 1));
	outlast(1);
	require_free(sem, 2);
}

TEST(several_are_taken_and_released_all_or_none)
{
	struct shmcoord_sem *sem = make_pool(4);
	struct shmcoord_id ids[3];
	struct shmcoord_id more[2];

	require_ok(shmcoord_sem_acquire_many(sem, 3, 0, SHMCOORD_SEC(1000), 0, ids));
	require_equal(shmcoord_sem_acquire_many(sem, 2, 0, SHMCOORD_FOREVER, 0, more), -ETIMEDOUT);
	require_free(sem, 1);
	require_range(lease_of(sem, &ids[2]), 1, SHMCOORD_SEC(1000));

	const struct shmcoord_id repeated[] = {ids[0], ids[1], ids[0]};
	require_error(shmcoord_sem_release_many(sem, 3, repeated), -EINVAL, "twice");
	require_ok(shmcoord_sem_release(sem, &ids[2]));
	require_equal(shmcoord_sem_release_many(sem, 3, ids), -ESTALE);
	require_equal(held_of(sem), 2);
	require_ok(shmcoord_sem_release_many(sem, 2, ids));
	require_free(sem, 4);
}

TEST(a_permit_is_asked_back_or_taken)
{
	struct shmcoord_sem *sem = make_pool(1);
	struct shmcoord_sem *stranger = open_sem(open_segment(0), "pool");
	struct shmcoord_id id = take_permit(sem);

	require_equal(shmcoord_sem_wanted(sem, &id), 0);
	require_ok(shmcoord_sem_revoke(stranger, &id, 0));
	require_ok(shmcoord_sem_renew(sem, &id, SHMCOORD_SEC(1000)));
	require_equal(shmcoord_sem_wanted(sem, &id), 1);
	require(inspect_object(segment, "pool")->holders[0]->wanted);
	require_free(stranger, 0);
	require_ok(shmcoord_sem_release(sem, &id));

	id = take_permit(sem);
	require_equal(shmcoord_sem_wanted(sem, &id), 0);
	require_ok(shmcoord_sem_revoke(stranger, &id, SHMCOORD_FORCE));
	require_stale(sem, &id);
	require_free(stranger, 1);
}

TEST(a_proposal_applies_only_to_an_idle_unconfigured_semaphore)
{
	struct shmcoord_sem *sem = open_sem(open_segment(0), "pool");

	require_ok(shmcoord_sem_suggest_permits(sem, 0));
	require_equal(permits_of(sem), 1);
	require_ok(shmcoord_sem_suggest_permits(sem, 17));
	take_permit(sem);
	require_ok(shmcoord_sem_suggest_permits(sem, 17));
	require_ok(shmcoord_sem_suggest_permits(sem, 0));
	require_error(shmcoord_sem_suggest_permits(sem, 23), -EBUSY, "17");
	require_error(shmcoord_sem_suggest_permits(sem, 23), -EBUSY, "23");
	require_equal(permits_of(sem), 17);
	require_ok(shmcoord_sem_set_permits(sem, 5));
	require_ok(shmcoord_sem_suggest_permits(sem, 23));
	require_equal(permits_of(sem), 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_new_semaphore_has_no_permits_until_they_are_set_once),
		ENTRY(any_setting_counts_as_set),
		ENTRY(adding_may_take_the_limit_below_zero),
		ENTRY(bad_numbers_change_nothing),
		ENTRY(a_busy_semaphore_times_out_and_never_early),
		ENTRY(slots_are_distinct_and_below_the_limit),
		ENTRY(a_shrink_grants_nothing_until_fewer_are_held),
		ENTRY(a_lapsed_lease_is_reported_and_its_successor_untouched),
		ENTRY(a_lapsed_lease_is_stale_even_if_nobody_took_it),
		ENTRY(renewing_replaces_the_lease),
		ENTRY(invented_and_foreign_ids_are_stale),
		ENTRY(only_the_holding_handle_renews_or_releases),
		ENTRY(a_detached_permit_outlives_its_process_and_obeys_anyone),
		ENTRY(several_are_taken_and_released_all_or_none),
		ENTRY(a_permit_is_asked_back_or_taken),
		ENTRY(a_proposal_applies_only_to_an_idle_unconfigured_semaphore),
	};

	return RUN_TESTS(tests);
}
