/* SPDX-License-Identifier: MIT */
/* Deleting, renaming, copying and moving, for every kind. */
#include "specimens.h"

TEST(a_deleted_object_is_gone_and_its_name_is_free)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(0);

		require_missing(segment, "it");
		it->make(segment, "it");
		require_specimen(it, segment, "it");
		require_ok(shmcoord_object_delete(segment, "it", SHMCOORD_IF_UNUSED));
		require_missing(segment, "it");
		require_error(shmcoord_object_delete(segment, "it", 0), -ENOENT, "\"it\"");
		specimens[0].make(segment, "it");
		require_sound(segment);
	}
}

TEST(an_object_in_use_is_refused_and_works_on)
{
	for_each_specimen(it)
	{
		if (!it->hold)
			continue;
		struct shmcoord *segment = open_segment(0);
		struct shmcoord *holder = open_segment(0);
		struct shmcoord *other = open_other("other", 0);

		it->make(segment, "it");
		it->make(segment, "spare");
		it->hold(holder, "it");
		require_error(shmcoord_object_delete(segment, "it", SHMCOORD_IF_UNUSED), -EBUSY,
			      "in use");
		require_error(shmcoord_object_move(segment, "it", other, NULL, 0), -EBUSY,
			      "in use");
		require_error(shmcoord_object_rename(segment, "spare", "it", SHMCOORD_REPLACE),
			      -EBUSY, "in use");
		require_error(shmcoord_object_copy(segment, "spare", NULL, "it", SHMCOORD_REPLACE),
			      -EBUSY, "in use");
		require_missing(other, "it");
		require_equal(count_holders(segment, "it"), 1);
		require_specimen(it, segment, "spare");

		require_ok(shmcoord_object_move(segment, "it", other, NULL, SHMCOORD_FORCE));
		require_specimen(it, other, "it");
		require_sound(segment);
	}
}

TEST(deleting_wakes_waiters_and_stales_handles)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *old = make_sem(segment, "pool", 1);
	struct child *holder = start_holder((struct request){.name = "pool"});
	struct child *first = start_waiter(segment, (struct request){.name = "pool"});
	struct child *too_many =
		start_waiter(segment, (struct request){.name = "pool", .count = 2});
	struct shmcoord_id id;

	require_ok(shmcoord_object_delete(segment, "pool", 0));
	require_equal(child_hear(first), -EIDRM);
	require_equal(child_hear(too_many), -EIDRM);
	struct shmcoord_sem *fresh = make_sem(segment, "pool", 1);
	take_permit(fresh);
	require_equal(actor_release(holder), -EIDRM);
	require_error(shmcoord_sem_acquire(old, 0, SHMCOORD_FOREVER, &id), -EIDRM, "deleted");
	require_equal(held_of(fresh), 1);
	require_sound(segment);
}

static void use_inherited_handle(void *sem)
{
	struct shmcoord_id id;

	hear_parent();
	require_equal(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id), -EIDRM);
}

/* The child has pinned nothing, so the record is reused under its handle. */
TEST(a_forked_childs_stale_handle_does_not_reach_a_reused_record)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct child *child = child_start(use_inherited_handle, sem);

	undo_now(sem);
	require_ok(shmcoord_object_delete(segment, "pool", 0));
	sem = make_sem(segment, "pool", 1);
	child_tell(child, 0);
	child_join(child);
	require_free(sem, 1);
}

TEST(memory_comes_back_once_the_last_user_has_gone)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	undo_now(make_sem(segment, "first", 1));
	const uint64_t before = inspect(segment, NULL)->memory;
	undo_now(make_sem(segment, "pool", 100000));
	uint64_t size = 0;
	require_ok(shmcoord_object_memory(segment, "pool", &size));
	require_range(size, 100000 * 32, 2 * 100000 * 32);
	struct child *holder = start_holder((struct request){.name = "pool"});

	require_ok(shmcoord_object_delete(segment, "pool", 0));
	require(inspect(segment, NULL)->memory > before + size / 2);
	child_kill(holder);
	require_ok(shmcoord_tick(segment));
	require_equal(inspect(segment, NULL)->memory, before);
}

TEST(space_is_reused_for_ever)
{
	struct shmcoord *segment = open_segment_at(
		test_segment(), (struct shmcoord_options){.max_size = SHMCOORD_SIZE_MIN});

	for (uint32_t round = 0; round < 500; round++) {
		undo_now(make_sem(segment, "pool", (int32_t)(1 + round * 37 % 8192)));
		require_ok(shmcoord_object_delete(segment, "pool", 0));
	}
	require_sound(segment);
}

TEST(a_rename_replaces_only_when_told_to)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(0);

		it->make(segment, "old");
		struct shmcoord_sem *rival = make_sem(segment, "new", 7);
		require_error(shmcoord_object_rename(segment, "old", "new", 0), -EEXIST, "\"new\"");
		require_error(shmcoord_object_rename(segment, "none", "new", 0), -ENOENT,
			      "\"none\"");
		require_error(shmcoord_object_rename(segment, "old", "", 0), -EINVAL, "empty");
		require_ok(shmcoord_object_rename(segment, "old", "old", 0));
		require_free(rival, 7);

		require_ok(shmcoord_object_rename(segment, "old", "new", SHMCOORD_REPLACE));
		require_missing(segment, "old");
		require_specimen(it, segment, "new");
		require_equal(shmcoord_sem_add_permits(rival, 1), -EIDRM);
		require_sound(segment);
	}
}

TEST(holders_and_waiters_follow_a_rename)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	make_sem(segment, "old", 1);
	struct child *holder = start_holder((struct request){.name = "old"});
	struct child *waiter = start_waiter(segment, (struct request){.name = "old"});

	require_ok(shmcoord_object_rename(segment, "old", "new", 0));
	require_equal(count_holders(segment, "new"), 1);
	require_ok(actor_release(holder));
	require_ok(child_hear(waiter));
}

TEST(a_copy_has_the_contents_but_no_holds)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(0);
		struct shmcoord *other = open_other("other", 0);

		it->make(segment, "it");
		if (it->hold)
			it->hold(segment, "it");
		require_error(shmcoord_object_copy(segment, "it", open_segment(0), NULL,
						   SHMCOORD_REPLACE | SHMCOORD_FORCE),
			      -EINVAL, "itself");
		require_ok(shmcoord_object_copy(segment, "it", NULL, "twin", 0));
		require_error(shmcoord_object_copy(segment, "it", NULL, "twin", 0), -EEXIST,
			      "\"twin\"");
		require_ok(shmcoord_object_copy(open_segment(SHMCOORD_READ_ONLY), "it", other, NULL,
						0));
		require_specimen(it, segment, "twin");
		require_specimen(it, other, "it");
		require_equal(count_holders(segment, "it"), it->hold != NULL);
		require_sound(segment);
		require_sound(other);
	}
}

TEST(an_id_is_no_good_on_a_copy)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct shmcoord_id id;

	require_ok(shmcoord_sem_acquire_many(sem, 1, 0, PATIENCE, SHMCOORD_DETACHED, &id));
	require_ok(shmcoord_object_copy(segment, "pool", NULL, "twin", 0));
	struct shmcoord_sem *twin = open_sem(segment, "twin");
	take_permit(twin);
	require_equal(shmcoord_sem_release(twin, &id), -ESTALE);
	require_ok(shmcoord_sem_release(sem, &id));
}

TEST(a_move_leaves_one_object)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(0);
		struct shmcoord *other = open_other("other", 0);

		it->make(segment, "it");
		make_sem(other, "it", 3);
		require_error(shmcoord_object_move(segment, "it", other, NULL, 0), -EEXIST,
			      "\"it\"");
		require_error(shmcoord_object_move(segment, "it", open_segment(0), "new", 0),
			      -EINVAL, "rename");
		require_ok(it->probe(segment, "it"));

		require_ok(shmcoord_object_move(segment, "it", other, "away", 0));
		require_missing(segment, "it");
		require_ok(shmcoord_object_move(other, "away", segment, NULL, 0));
		require_missing(other, "away");
		require_specimen(it, segment, "away");
		require_sound(segment);
		require_sound(other);
	}
}

TEST(a_move_that_does_not_fit_changes_nothing)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord *small = open_segment_at(
		test_file("small"), (struct shmcoord_options){.max_size = SHMCOORD_SIZE_MIN});
	struct shmcoord_sem *sem = make_sem(segment, "pool", 100000);

	require_error(shmcoord_object_move(segment, "pool", small, NULL, 0), -ENOSPC, "no room");
	require_missing(small, "pool");
	take_permit(sem);
	require_sound(small);
}

static void acquire_until_deleted(void *inside)
{
	struct shmcoord_sem *sem = open_sem(open_segment(SHMCOORD_NO_THREAD), "pool");
	struct shmcoord_id id;
	int result = 0;

	tell_parent(0);
	while ((result = shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &id)) == 0) {
		++*(volatile int64_t *)inside;
		require_ok(shmcoord_sem_release(sem, &id));
	}
	require_equal(result, -EIDRM);
}

/* A release that failed would show a permit that was held as its semaphore moved. */
TEST(a_move_never_takes_a_permit_from_under_its_holder)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord *other = open_other("other", SHMCOORD_NO_THREAD);
	volatile int64_t *grants = shared_memory(sizeof(*grants));

	for (int round = 0; round < 20; round++) {
		undo_now(make_sem(segment, "pool", 1));
		*grants = 0;
		struct child *user = child_start(acquire_until_deleted, (void *)grants);
		child_hear(user);
		await(*grants > 0);
		int result = 0;
		await((result = shmcoord_object_move(segment, "pool", other, NULL,
						     SHMCOORD_REPLACE)) != -EBUSY);
		require_ok(result);
		child_join(user);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_deleted_object_is_gone_and_its_name_is_free),
		ENTRY(an_object_in_use_is_refused_and_works_on),
		ENTRY(deleting_wakes_waiters_and_stales_handles),
		ENTRY(a_forked_childs_stale_handle_does_not_reach_a_reused_record),
		ENTRY(memory_comes_back_once_the_last_user_has_gone),
		ENTRY(space_is_reused_for_ever),
		ENTRY(a_rename_replaces_only_when_told_to),
		ENTRY(holders_and_waiters_follow_a_rename),
		ENTRY(a_copy_has_the_contents_but_no_holds),
		ENTRY(an_id_is_no_good_on_a_copy),
		ENTRY(a_move_leaves_one_object),
		ENTRY(a_move_that_does_not_fit_changes_nothing),
		ENTRY(a_move_never_takes_a_permit_from_under_its_holder),
	};

	return RUN_TESTS(tests);
}
