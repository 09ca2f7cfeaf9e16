/* SPDX-License-Identifier: MIT */
/* Each call on a TTL lock, and each of its errors. */
#include "lockers.h"

static struct shmcoord *segment;
static struct shmcoord_lock *lock;

static void make_lock(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	lock = open_lock(segment, NAME);
}

TEST(opening_names_what_is_wrong)
{
	struct shmcoord_lock *none = NULL;

	make_lock();
	open_mutex(segment, "guard");
	require_error(shmcoord_lock_open(segment, "guard", 0, &none), -EEXIST, "is a mutex");
	require_equal(shmcoord_lock_open(segment, "other", SHMCOORD_EXISTING, &none), -ENOENT);
	require_equal(shmcoord_lock_open(segment, NAME, 0, NULL), -EINVAL);
	require(none == NULL);
	shmcoord_lock_close(NULL);
}

TEST(busy_and_lost_are_told_apart)
{
	make_lock();
	require_owner(lock, "", 0);
	require_error(shmcoord_lock_prolong(lock, "a", LONG_TTL), -ESTALE, "never did");
	const uint64_t token = take_lock(lock, "a", LONG_TTL);
	require_error(shmcoord_lock_acquire(lock, "b", 0, LONG_TTL, NULL), -ETIMEDOUT, "busy");
	require_equal(shmcoord_lock_prolong(lock, "b", LONG_TTL), -ESTALE);
	require_equal(shmcoord_lock_release(lock, "b"), -ESTALE);
	require_owner(lock, "a", token);

	require_ok(shmcoord_lock_release(lock, "a"));
	require_error(shmcoord_lock_release(lock, "a"), -ESTALE, "released");
	require_error(shmcoord_lock_prolong(lock, "a", LONG_TTL), -ESTALE, "released");
	require_owner(lock, "", 0);
	require(take_lock(lock, "a", LONG_TTL) > token);
}

TEST(misuse_changes_nothing)
{
	const char *too_long = long_id(SHMCOORD_LOCKER_MAX + 1, 'x');

	make_lock();
	const uint64_t token = take_lock(lock, "a", LONG_TTL);
	require_error(shmcoord_lock_acquire(lock, "", 0, 1, NULL), -EINVAL, "empty");
	require_error(shmcoord_lock_prolong(lock, "", 1), -EINVAL, "empty");
	require_error(shmcoord_lock_release(lock, ""), -EINVAL, "empty");
	require_error(shmcoord_lock_acquire(lock, too_long, 0, 1, NULL), -EINVAL, "too long");
	require_error(shmcoord_lock_release(lock, too_long), -EINVAL, "too long");
	require_error(shmcoord_lock_acquire(lock, "a", 0, 0, NULL), -EINVAL, "TTL");
	require_error(shmcoord_lock_acquire_tied(lock, "a", 0, -1, NULL), -EINVAL, "TTL");
	require_error(shmcoord_lock_prolong(lock, "a", 0), -EINVAL, "TTL");
	require_equal(shmcoord_lock_acquire(NULL, "a", 0, 1, NULL), -EINVAL);
	require_equal(shmcoord_lock_prolong(NULL, "a", 1), -EINVAL);
	require_equal(shmcoord_lock_release(NULL, "a"), -EINVAL);
	require_equal(shmcoord_lock_owner(NULL, NULL, NULL, NULL), -EINVAL);
	require_equal(shmcoord_lock_set_default_wait(NULL, 0), -EINVAL);
	require_owner(lock, "a", token);
	require_range(owner_of(lock).left, LONG_TTL / 2, LONG_TTL);
}

TEST(ids_of_every_length_are_compared_exactly)
{
	char id[SHMCOORD_LOCKER_SIZE + 1] = "";

	make_lock();
	for (size_t length = 1; length <= SHMCOORD_LOCKER_MAX; length++) {
		set_context("length %zu", length);
		id[length - 1] = (char)(256 - length);
		const uint64_t token = take_lock(lock, id, LONG_TTL);
		require_owner(lock, id, token);
		for (size_t i = 0; i < length; i++) {
			const char kept = id[i];
			id[i] = kept == 'a' ? 'A' : 'a';
			require_equal(shmcoord_lock_release(lock, id), -ESTALE);
			id[i] = '\0';
			require_equal(shmcoord_lock_release(lock, id), i ? -ESTALE : -EINVAL);
			id[i] = kept;
		}
		id[length] = ' ';
		require(shmcoord_lock_release(lock, id) < 0);
		id[length] = '\0';
		require_ok(shmcoord_lock_release(lock, id));
	}
	require_sound(segment);
}

TEST(the_owner_may_lengthen_or_shorten_its_ttl)
{
	make_lock();
	const uint64_t token = take_lock(lock, "a", LONG_TTL);
	require_equal(take_lock(lock, "a", LONG_TTL / 4), token);
	require_range(owner_of(lock).left, LONG_TTL / 8, LONG_TTL / 4);
	require_ok(shmcoord_lock_prolong(lock, "a", SHMCOORD_FOREVER));
	require_equal(owner_of(lock).left, SHMCOORD_FOREVER);
	require_ok(shmcoord_lock_prolong(lock, "a", SHMCOORD_FOREVER - 1));
	require_ok(shmcoord_lock_prolong(lock, "a", LONG_TTL));
	require_range(owner_of(lock).left, LONG_TTL / 2, LONG_TTL);
	require_owner(lock, "a", token);
	require_ok(shmcoord_lock_release(lock, "a"));
	require_owner(lock, "", 0);
}

TEST(a_lapsed_lock_is_revived_only_if_nobody_has_held_it_since)
{
	make_lock();
	const uint64_t token = take_and_lapse(lock, "a");
	require_owner(lock, "", 0);
	require_error(shmcoord_lock_release(lock, "a"), -ESTALE, "TTL has passed");
	require_equal(shmcoord_lock_prolong(lock, "b", LONG_TTL), -ESTALE);
	require_ok(shmcoord_lock_prolong(lock, "a", BRIEF_TTL));
	outlast(BRIEF_TTL);
	require_ok(shmcoord_tick(segment));
	require_ok(shmcoord_lock_prolong(lock, "a", LONG_TTL));
	require_owner(lock, "a", token);

	require_ok(shmcoord_lock_prolong(lock, "a", BRIEF_TTL));
	outlast(BRIEF_TTL);
	const uint64_t rivals = take_and_release(lock, "b");
	require(rivals > token);
	require_error(shmcoord_lock_prolong(lock, "a", LONG_TTL), -ESTALE, "another has held it");

	/* Acquiring after a lapse is a new grant, even for the same locker. */
	const uint64_t again = take_and_lapse(lock, "a");
	require(take_lock(lock, "a", LONG_TTL) > again);
}

static void try_parents_lock(void *unused)
{
	(void)unused;
	require_equal(shmcoord_lock_release(lock, NULL), -ESTALE);
	require_equal(shmcoord_lock_prolong(lock, NULL, LONG_TTL), -ESTALE);
	require_equal(shmcoord_lock_acquire(lock, NULL, 0, LONG_TTL, NULL), -ETIMEDOUT);
	shmcoord_close(segment);
}

TEST(null_is_an_id_of_one_handle_in_one_process)
{
	make_lock();
	require_ok(shmcoord_lock_acquire_tied(lock, NULL, 0, LONG_TTL, NULL));
	const struct owner owner = owner_of(lock);
	require_equal(shmcoord_lock_release(open_lock(segment, NAME), NULL), -ESTALE);
	child_run(try_parents_lock, NULL);
	require_owner(lock, owner.locker, owner.token);
	require_ok(shmcoord_lock_release(lock, NULL));
}

static void hold(void *tied)
{
	uint64_t token = 0;

	require_ok((tied ? shmcoord_lock_acquire_tied : shmcoord_lock_acquire)(lock, "a", 0,
									       LONG_TTL, &token));
	tell_parent((int64_t)token);
	linger();
}

TEST(a_plain_lock_outlives_its_process)
{
	make_lock();
	struct child *holder = child_start(hold, NULL);
	const uint64_t token = (uint64_t)child_hear(holder);
	child_kill(holder);
	require_ok(shmcoord_tick(segment));
	require_owner(lock, "a", token);
	require_ok(shmcoord_lock_release(lock, "a"));
}

TEST(a_tied_lock_ends_with_its_process)
{
	make_lock();
	struct shmcoord_lock *observed = open_lock(open_segment(SHMCOORD_READ_ONLY), NAME);
	for (int first_call = 0; first_call < 3; first_call++) {
		struct child *holder = child_start(hold, "tied");
		const uint64_t token = (uint64_t)child_hear(holder);
		require_ok(shmcoord_lock_prolong(lock, "a", LONG_TTL));
		require_equal(inspect_object(segment, NAME)->holders[0]->process->pid, holder->pid);
		require_owner(observed, "a", token);
		child_kill(holder);

		require_owner(observed, "", 0);
		if (first_call == 0)
			require_owner(lock, "", 0);
		if (first_call <= 1)
			require_equal(shmcoord_lock_prolong(lock, "a", LONG_TTL), -ESTALE);
		require(take_and_release(lock, "a") > token);
	}
	require_equal(inspect_object(segment, NAME)->counters->deaths, 3);
}

TEST(closing_the_segment_ends_only_a_tied_lock)
{
	make_lock();
	struct shmcoord *other = open_segment(0);
	struct shmcoord_lock *plain = open_lock(other, "plain");
	struct shmcoord_lock *tied = open_lock(other, NAME);
	require_ok(shmcoord_lock_acquire_tied(plain, "a", 0, LONG_TTL, NULL));
	const uint64_t token = take_lock(plain, "a", LONG_TTL);
	require_ok(shmcoord_lock_acquire_tied(tied, "a", 0, BRIEF_TTL, NULL));
	outlast(BRIEF_TTL);
	require_ok(shmcoord_tick(segment));
	require_ok(shmcoord_lock_prolong(tied, "a", LONG_TTL));
	undo_now(other);
	require_equal(shmcoord_lock_release(plain, "a"), -EBADF);
	require_owner(lock, "", 0);
	require_owner(open_lock(segment, "plain"), "a", token);
}

TEST(inspection_shows_the_owner_and_the_totals)
{
	make_lock();
	take_and_lapse(lock, "a");
	require_equal(count_holders(segment, NAME), 0);
	const char *id = long_id(SHMCOORD_LOCKER_MAX, 'b');
	const uint64_t token = take_lock(lock, id, LONG_TTL);
	take_lock(lock, id, LONG_TTL);

	struct shmcoord *observer = open_segment(SHMCOORD_READ_ONLY);
	const struct shmcoord_object_info *info = inspect_object(observer, NAME);
	require_equal(info->kind, SHMCOORD_KIND_LOCK);
	require_equal(info->available, 0);
	require_equal(info->counters->grants, 2);
	require_equal(info->counters->expiries, 1);
	require_text(info->holders[0]->label, id);
	require_equal(info->holders[0]->token, token);
	require(info->holders[0]->process == NULL && !info->holders[0]->age_is_bound);
	require_range(info->holders[0]->lease_left, LONG_TTL / 2, LONG_TTL);
	require_equal(shmcoord_lock_release(open_lock(observer, NAME), id), -EROFS);
}

TEST(every_call_fails_once_it_is_gone)
{
	make_lock();
	take_lock(lock, "a", LONG_TTL);
	require_ok(shmcoord_destroy(test_segment()));
	require_equal(shmcoord_lock_acquire(lock, "a", 0, LONG_TTL, NULL), -EIDRM);
	require_equal(shmcoord_lock_prolong(lock, "a", LONG_TTL), -EIDRM);
	require_equal(shmcoord_lock_release(lock, "a"), -EIDRM);
	require_equal(shmcoord_lock_owner(lock, NULL, NULL, NULL), -EIDRM);
}

/* Returns how many were granted. */
static int fill_with_locks(int count, const char *locker)
{
	for (int i = 0; i < count; i++) {
		struct shmcoord_lock *next = NULL;
		char name[16];

		snprintf(name, sizeof(name), "%d", i);
		int result = shmcoord_lock_open(segment, name, 0, &next);
		if (result == 0)
			result = shmcoord_lock_acquire(next, locker, 0, LONG_TTL, NULL);
		shmcoord_lock_close(next);
		if (result < 0) {
			require_error(result, -ENOSPC, "no room");
			return i;
		}
	}
	return count;
}

TEST(sixty_thousand_locks_fit_a_small_file_system)
{
	make_lock();
	require_equal(fill_with_locks(60000, long_id(63, 'a')), 60000);
	require_range(inspect(segment, NAME)->memory, 0, 50 << 20);
}

TEST(a_full_segment_refuses_a_long_id_and_loses_none)
{
	const char *id = long_id(SHMCOORD_LOCKER_MAX, 'a');

	segment = open_segment_at(test_segment(),
				  (struct shmcoord_options){.max_size = SHMCOORD_SIZE_MIN});
	lock = open_lock(segment, NAME);
	const int locks = fill_with_locks(SHMCOORD_OBJECTS_MAX, "a");
	const struct shmcoord_snapshot *all = inspect(segment, NULL);
	require_equal(all->object_count, locks + 1);
	int result = 0;
	size_t granted = 0;
	for (; result == 0; granted += result == 0) {
		require(granted < (size_t)locks);
		struct shmcoord_lock *next = open_lock(segment, all->objects[granted]->name);
		require_ok(shmcoord_lock_release(next, "a"));
		result = shmcoord_lock_acquire(next, id, 0, LONG_TTL, NULL);
		undo_now(next);
	}
	require_error(result, -ENOSPC, "no room");
	take_and_release(lock, "a");
	for (size_t i = 0; i < granted; i++)
		require_text(inspect_object(segment, all->objects[i]->name)->holders[0]->label, id);
	require_sound(segment);
}

TEST(long_ids_do_not_pile_up)
{
	char *id = long_id(SHMCOORD_LOCKER_MAX, 'a');

	make_lock();
	take_and_release(lock, id);
	const uint64_t memory = inspect(segment, NAME)->memory;
	for (int i = 0; i < 5000; i++) {
		snprintf(id + 200, 16, "%d", i);
		take_and_release(lock, i % 3 ? id : "short");
	}
	require_equal(inspect(segment, NAME)->memory, memory);
}

/* The lock's record has the id of its first grant 128 bytes after its hold. */
TEST(damage_is_an_error)
{
	static const uint64_t no_such_card = UINT64_C(0x1ffff) << 18;

	make_lock();
	take_lock(lock, "a landmark", LONG_TTL);
	const size_t size = file_size(test_segment());
	char *bytes = read_file(test_segment());
	char *id = memmem(bytes, size, "a landmark", strlen("a landmark"));
	require(id != NULL);
	memcpy(id - 128, &no_such_card, sizeof(no_such_card));
	write_file(test_file("damaged"), bytes, size);

	struct shmcoord *damaged =
		open_segment_at(test_file("damaged"), (struct shmcoord_options){0});
	struct shmcoord_lock *broken = open_lock(damaged, NAME);
	require_equal(shmcoord_lock_acquire(broken, "a", PATIENCE, LONG_TTL, NULL), -EUCLEAN);
	require_equal(shmcoord_lock_prolong(broken, "a", LONG_TTL), -EUCLEAN);
	require_equal(shmcoord_lock_release(broken, "a"), -EUCLEAN);
	require_equal(shmcoord_lock_owner(broken, NULL, NULL, NULL), -EUCLEAN);
	require_equal(shmcoord_check(damaged, NULL, NULL), -EUCLEAN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(opening_names_what_is_wrong),
		ENTRY(busy_and_lost_are_told_apart),
		ENTRY(misuse_changes_nothing),
		ENTRY(ids_of_every_length_are_compared_exactly),
		ENTRY(the_owner_may_lengthen_or_shorten_its_ttl),
		ENTRY(a_lapsed_lock_is_revived_only_if_nobody_has_held_it_since),
		ENTRY(null_is_an_id_of_one_handle_in_one_process),
		ENTRY(a_plain_lock_outlives_its_process),
		ENTRY(a_tied_lock_ends_with_its_process),
		ENTRY(closing_the_segment_ends_only_a_tied_lock),
		ENTRY(inspection_shows_the_owner_and_the_totals),
		ENTRY(every_call_fails_once_it_is_gone),
		ENTRY(sixty_thousand_locks_fit_a_small_file_system),
		ENTRY(a_full_segment_refuses_a_long_id_and_loses_none),
		ENTRY(long_ids_do_not_pile_up),
		ENTRY(damage_is_an_error),
	};

	return RUN_TESTS(tests);
}
