/* SPDX-License-Identifier: MIT */
/* Idle time and time to live, for every kind. */
#include "specimens.h"

#include <time.h>

#define HOUR SHMCOORD_SEC(3600)
/* Stamps are milliseconds, and the coarse clock lags by a few. */
#define SLACK SHMCOORD_MS(20)

static int64_t ttl_of(struct shmcoord *segment, const char *name)
{
	int64_t ttl = 0;

	require_ok(shmcoord_object_ttl(segment, name, &ttl));
	return ttl;
}

static int64_t idle_time_of(struct shmcoord *segment, const char *name)
{
	int64_t idle = -1;

	require_ok(shmcoord_object_idle_time(segment, name, &idle));
	return idle;
}

TEST(use_and_touch_reset_the_idle_time)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(0);

		it->make(segment, "it");
		outlast(2 * SLACK);
		require(idle_time_of(segment, "it") >= 2 * SLACK);
		int64_t start = now();
		require_ok(shmcoord_object_touch(segment, "it"));
		int64_t idle = idle_time_of(segment, "it");
		require_range(idle, 0, now() - start);

		outlast(2 * SLACK);
		start = now();
		it->verify(segment, "it");
		idle = idle_time_of(open_segment(SHMCOORD_READ_ONLY), "it");
		require_range(idle, 0, now() - start + SLACK);
	}
}

TEST(a_grant_after_a_burst_is_not_missed)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct shmcoord_id id;

	for (int i = 0; i < 10000; i++) {
		id = take_permit(sem);
		require_ok(shmcoord_sem_release(sem, &id));
	}
	outlast(2 * SLACK);
	const int64_t start = now();
	take_permit(sem);
	const int64_t idle = idle_time_of(segment, "pool");
	require_range(idle, 0, now() - start + SLACK);
	outlast(2 * SLACK);
	require(idle_time_of(segment, "pool") >= 2 * SLACK);
}

TEST(conditions_decide_whether_a_time_to_live_is_set)
{
	struct shmcoord *segment = open_segment(0);

	make_sem(segment, "it", 1);
	require_equal(ttl_of(segment, "it"), SHMCOORD_FOREVER);
	require_equal(shmcoord_object_expire(segment, "it", HOUR, SHMCOORD_IF_SET), 0);
	require_equal(shmcoord_object_expire(segment, "it", HOUR, SHMCOORD_IF_LATER), 0);
	require_equal(shmcoord_object_expire(segment, "it", 2 * HOUR, SHMCOORD_IF_UNSET), 1);
	require_equal(shmcoord_object_expire(segment, "it", HOUR, SHMCOORD_IF_UNSET), 0);
	require_equal(shmcoord_object_expire(segment, "it", 3 * HOUR, SHMCOORD_IF_EARLIER), 0);
	require_range(ttl_of(segment, "it"), 2 * HOUR - PATIENCE, 2 * HOUR);
	require_equal(
		shmcoord_object_expire(segment, "it", HOUR, SHMCOORD_IF_SET | SHMCOORD_IF_EARLIER),
		1);
	require_range(inspect_object(segment, "it")->ttl, HOUR - PATIENCE, HOUR);
	require_equal(shmcoord_object_expire(segment, "it", SHMCOORD_FOREVER, SHMCOORD_IF_SET), 1);
	require_equal(ttl_of(segment, "it"), SHMCOORD_FOREVER);

	require_error(shmcoord_object_expire(segment, "it", 0, 0), -EINVAL, "longer than zero");
	require_error(shmcoord_object_expire(segment, "it", HOUR, SHMCOORD_FORCE), -EINVAL,
		      "flags");
	require_error(shmcoord_object_expire(segment, "none", HOUR, 0), -ENOENT, "\"none\"");
}

TEST(a_time_of_day_becomes_a_time_to_live)
{
	struct shmcoord *segment = open_segment(0);
	const int64_t wall = SHMCOORD_SEC(time(NULL));

	make_sem(segment, "it", 1);
	require_equal(shmcoord_object_expire_at(segment, "it", wall + HOUR, 0), 1);
	require_range(ttl_of(segment, "it"), HOUR - PATIENCE, HOUR);
	require_equal(shmcoord_object_expire_at(segment, "it", wall - HOUR, 0), 1);
	require_missing(segment, "it");
}

TEST(an_object_expires_with_no_keeper_to_see_to_it)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

		it->make(segment, "it");
		require_equal(shmcoord_object_expire(segment, "it", 1, 0), 1);
		outlast(1);
		require_missing(segment, "it");
		require_equal(it->probe(segment, "it"), -ENOENT);
		require_equal(inspect(segment, NULL)->object_count, 0);
		require_equal(permits_of(open_sem(segment, "it")), 0);
		require_equal(ttl_of(segment, "it"), SHMCOORD_FOREVER);
		require_sound(segment);
	}
}

TEST(a_time_to_live_survives_a_rename_a_copy_and_a_move)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord *other = open_other("other", 0);

	make_sem(segment, "a", 1);
	require_equal(shmcoord_object_expire(segment, "a", HOUR, 0), 1);
	require_ok(shmcoord_object_rename(segment, "a", "b", 0));
	require_ok(shmcoord_object_copy(segment, "b", NULL, "c", 0));
	require_ok(shmcoord_object_move(segment, "c", other, "d", 0));
	require_range(ttl_of(other, "d"), HOUR - PATIENCE, HOUR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(use_and_touch_reset_the_idle_time),
		ENTRY(a_grant_after_a_burst_is_not_missed),
		ENTRY(conditions_decide_whether_a_time_to_live_is_set),
		ENTRY(a_time_of_day_becomes_a_time_to_live),
		ENTRY(an_object_expires_with_no_keeper_to_see_to_it),
		ENTRY(a_time_to_live_survives_a_rename_a_copy_and_a_move),
	};

	return RUN_TESTS(tests);
}
