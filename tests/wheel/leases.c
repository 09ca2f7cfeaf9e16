/* SPDX-License-Identifier: MIT */
/* The lease wheel: who advances it, who takes over, and who is left to sleep. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "expiries.h"

static struct shmcoord *segment;
static struct shmcoord_sem *pool;

static void set_up(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	pool = make_sem(segment, POOL, 4);
}

/* How often its threads have gone to sleep, or -1 while one is awake. */
static int64_t count_sleeps(const struct child *child)
{
	char text[256];
	glob_t found;
	int64_t total = 0;
	bool asleep = true;

	snprintf(text, sizeof(text), "/proc/%d/task/*/status", child->pid);
	require_ok(glob(text, 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		FILE *file = fopen(found.gl_pathv[i], "re");

		require(file != NULL);
		while (fgets(text, sizeof(text), file)) {
			if (strncmp(text, "State:", 6) == 0)
				asleep &= strstr(text, "sleeping") != NULL;
			if (strncmp(text, "voluntary_ctxt_switches:", 24) == 0)
				total += strtol(text + 24, NULL, 10);
		}
		fclose(file);
	}
	globfree(&found);
	return asleep ? total : -1;
}

static int64_t sleeps_of(struct child *const children[], size_t count)
{
	int64_t total = 0;

	for (size_t i = 0; i < count; i++) {
		int64_t sleeps = 0;

		await((sleeps = count_sleeps(children[i])) >= 0);
		total += sleeps;
	}
	return total;
}

/* The first is the ticker, and the second the deputy. */
static void start_bystanders(struct child *children[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		children[i] = start_bystander();
		sleeps_of(&children[i], 1);
	}
}

TEST(a_keeper_ends_permits_locks_and_objects_and_records_each_once)
{
	uint64_t token = 0;

	segment = open_segment(0);
	pool = make_sem(segment, POOL, 4);
	struct shmcoord *onlooker = open_segment(SHMCOORD_READ_ONLY);
	const int64_t start = now();

	lease(pool, HOUR);
	lease(pool, SHMCOORD_MS(30));
	lease(pool, SHMCOORD_MS(10));
	require_ok(shmcoord_lock_acquire(open_lock(segment, "lock"), "me", 0, SHMCOORD_MS(10),
					 &token));
	open_mutex(segment, "brief");
	require_equal(shmcoord_object_expire(segment, "brief", SHMCOORD_MS(10), 0), 1);
	await(count_events(onlooker, SHMCOORD_EVENT_LEASE_ENDED, POOL) == 2);
	require(now() - start >= SHMCOORD_MS(30));
	await(count_events(onlooker, SHMCOORD_EVENT_LEASE_ENDED, "lock") == 1);
	await(count_events(onlooker, SHMCOORD_EVENT_EXPIRED, "brief") == 1);
	require_ok(shmcoord_tick(segment));
	require_equal(count_events(onlooker, SHMCOORD_EVENT_LEASE_ENDED, POOL), 2);
	require_equal(held_of(pool), 1);
	require_sound(segment);
}

TEST(without_a_keeper_a_tick_does_it_or_the_next_to_attach)
{
	set_up();
	lease(pool, SHMCOORD_MS(1));
	outlast(SHMCOORD_MS(1));
	require_equal(expiries_of(segment, POOL), 0);
	require_ok(shmcoord_tick(segment));
	require_equal(expiries_of(segment, POOL), 1);

	lease(pool, SHMCOORD_MS(1));
	start_bystander();
	await(expiries_of(segment, POOL) == 2);
}

TEST(an_object_that_expires_wakes_its_waiters)
{
	set_up();
	make_sem(segment, "empty", 0);
	struct child *waiter = start_waiter(segment, (struct request){.name = "empty"});

	require_equal(shmcoord_object_expire(segment, "empty", SHMCOORD_MS(5), 0), 1);
	require_equal(child_hear(waiter), -EIDRM);
}

static void close_child(struct child *child)
{
	child_tell(child, 0);
	child_join(child);
}

TEST(another_takes_over_from_a_ticker_that_dies_is_stopped_or_closes)
{
	void (*const mishaps[])(struct child *) = {child_kill, child_stop, close_child};
	struct child *keepers[3];

	for (size_t i = 0; i < 2 * COUNT_OF(mishaps); i++) {
		fixture_reset();
		set_context("mishap %zu", i);
		set_up();
		start_bystanders(keepers, COUNT_OF(keepers));
		if (i % 2)
			mishaps[i / 2](keepers[0]);
		lease(pool, SHMCOORD_MS(100));
		if (i % 2 == 0) {
			sleeps_of(keepers, 1);
			mishaps[i / 2](keepers[0]);
		}
		await(expiries_of(segment, POOL) == 1);
	}
}

TEST(a_third_is_found_when_ticker_and_deputy_are_both_stopped)
{
	struct child *keepers[3];

	set_up();
	start_bystanders(keepers, COUNT_OF(keepers));
	child_stop(keepers[0]);
	child_stop(keepers[1]);
	lease(pool, SHMCOORD_MS(1));
	await(expiries_of(segment, POOL) == 1);
}

TEST(an_idle_segment_wakes_nobody_and_one_deadline_wakes_few)
{
	struct child *keepers[40];

	set_up();
	start_bystanders(keepers, COUNT_OF(keepers));
	lease(pool, HOUR);
	const int64_t before = sleeps_of(keepers, COUNT_OF(keepers));
	outlast(SHMCOORD_MS(1100));
	require_equal(sleeps_of(keepers, COUNT_OF(keepers)), before);

	const int64_t standing = sleeps_of(keepers + 2, COUNT_OF(keepers) - 2);
	lease(pool, SHMCOORD_MS(10));
	await(expiries_of(segment, POOL) == 1);
	/* On a busy machine the two may be late, and lose their seats to two others. */
	require_range(sleeps_of(keepers + 2, COUNT_OF(keepers) - 2) - standing, 0, 6);
}

static void use_leases(void *flags)
{
	struct shmcoord_sem *sem = open_sem(open_segment(*(uint64_t *)flags), POOL);

	for (int i = 0; i < 300; i++) {
		lease(sem, SHMCOORD_MS(1));
		outlast(SHMCOORD_MS(2));
	}
	tell_parent(0);
	linger();
}

TEST(an_idle_process_wakes_once_a_second_however_many_leases_others_use)
{
	for (uint64_t flags = 0; flags <= SHMCOORD_NO_THREAD; flags += SHMCOORD_NO_THREAD) {
		fixture_reset();
		set_up();
		struct child *idle = start_bystander();
		const int64_t before = sleeps_of(&idle, 1);
		const int64_t start = now();

		require_ok(child_hear(child_start(use_leases, &flags)));
		await(expiries_of(segment, POOL) == 300);
		/* It starts with three saved up. Faults and the burial of others add a few. */
		const int64_t wakes = sleeps_of(&idle, 1) - before;
		require_range(wakes, 0, 3 + (now() - start) / SHMCOORD_SEC(1) + 4);
	}
}

static int64_t cpu_time(clockid_t clock)
{
	struct timespec time;

	require_ok(clock_gettime(clock, &time));
	return SHMCOORD_SEC(time.tv_sec) + time.tv_nsec;
}

TEST(a_large_table_takes_a_bounded_share_of_its_keeper)
{
	enum {
		PERMITS = 200000,
		LEASES = 300
	};
	struct shmcoord_id *ids = test_memory(PERMITS * sizeof(*ids));

	segment = open_segment(0);
	pool = make_sem(segment, POOL, PERMITS + LEASES);
	require_ok(shmcoord_sem_acquire_many(pool, PERMITS, 0, HOUR, 0, ids));
	for (int i = 0; i < LEASES; i++)
		require_ok(shmcoord_sem_acquire(pool, 0, HOUR, &ids[i]));
	for (int i = 0; i < LEASES; i++)
		require_ok(shmcoord_sem_renew(pool, &ids[i], SHMCOORD_MS(100 + 2 * i)));
	const int64_t start = now();
	const int64_t before = cpu_time(CLOCK_PROCESS_CPUTIME_ID);
	outlast(SHMCOORD_MS(100 + 2 * LEASES));
	require(cpu_time(CLOCK_PROCESS_CPUTIME_ID) - before < (now() - start) / 3);
	await(expiries_of(segment, POOL) == LEASES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_keeper_ends_permits_locks_and_objects_and_records_each_once),
		ENTRY(without_a_keeper_a_tick_does_it_or_the_next_to_attach),
		ENTRY(an_object_that_expires_wakes_its_waiters),
		ENTRY(another_takes_over_from_a_ticker_that_dies_is_stopped_or_closes),
		ENTRY(a_third_is_found_when_ticker_and_deputy_are_both_stopped),
		ENTRY(an_idle_segment_wakes_nobody_and_one_deadline_wakes_few),
		ENTRY(an_idle_process_wakes_once_a_second_however_many_leases_others_use),
		ENTRY(a_large_table_takes_a_bounded_share_of_its_keeper),
	};

	return RUN_TESTS(tests);
}
