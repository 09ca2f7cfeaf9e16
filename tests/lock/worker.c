/* SPDX-License-Identifier: MIT */
/* The guarded worker, within one process. */
#include <pthread.h>
#include <stdatomic.h>

#include "lockers.h"

#define OPTIONS(...)                                                                               \
	((struct shmcoord_worker_options){.size = sizeof(struct shmcoord_worker_options),          \
					  __VA_ARGS__})
/* No stall of the machine comes near this TTL. */
#define STEADY(...) OPTIONS(.ttl = LONG_TTL, __VA_ARGS__)

static struct shmcoord *segment;
static struct shmcoord_lock *lock;
static _Atomic int runs;
static _Atomic int heard;
static _Atomic bool interrupted;

static void make_lock(void)
{
	segment = open_segment(0);
	lock = open_lock(segment, NAME);
	runs = heard = 0;
	interrupted = false;
}

/* Returns the int at `status`. */
static int verify(struct shmcoord_worker *worker, uint64_t token, void *status)
{
	runs++;
	require_equal(owner_of(lock).token, token);
	require_ok(shmcoord_worker_check(worker));
	require_ok(shmcoord_worker_sleep(worker, SHMCOORD_MS(1)));
	require_equal(stats_of(worker).token, token);
	require_range(stats_of(worker).held_for, SHMCOORD_MS(1), PATIENCE);
	require_error(shmcoord_worker_run(worker, 0, NULL), -EBUSY, "already running");
	return status ? *(int *)status : 0;
}

static int sleep_until_told(struct shmcoord_worker *worker, uint64_t token, void *unused)
{
	(void)token;
	(void)unused;
	runs++;
	heard = shmcoord_worker_sleep(worker, SHMCOORD_FOREVER);
	return 0;
}

TEST(done_failed_and_busy_are_different_results)
{
	int wanted = 0;
	int status = -1;

	make_lock();
	struct shmcoord_worker *worker = make_worker(segment, STEADY(), verify, &wanted);
	require_ok(shmcoord_worker_run(worker, 0, &status));
	require_equal(status, 0);
	wanted = -ETIMEDOUT;
	require_equal(shmcoord_worker_run(worker, 0, &status), SHMCOORD_WORK_FAILED);
	require_equal(status, wanted);

	take_lock(lock, "a", LONG_TTL);
	require_equal(shmcoord_worker_run(worker, 0, NULL), -ETIMEDOUT);
	require_equal(shmcoord_worker_run(worker, SHMCOORD_MS(5), NULL), -ETIMEDOUT);
	require_equal(runs, 2);
	const struct shmcoord_worker_stats stats = stats_of(worker);
	require(stats.grants == 2 && stats.successes == 1 && stats.failures == 1);
	require(stats.errors == 0 && stats.losses == 0 && stats.token == 0 && !stats.running);
	require_error(shmcoord_worker_check(worker), -EPERM, "not running");
}

/* Has a rival take the lock, and returns success, having asked or not. */
static int be_robbed(struct shmcoord_worker *worker, uint64_t token, void *asks)
{
	require_ok(shmcoord_lock_release(lock, owner_of(lock).locker));
	require(take_lock(lock, "thief", LONG_TTL) > token);
	if (asks)
		require_error(shmcoord_worker_check(worker), -ESTALE, "lost");
	return 0;
}

TEST(work_that_lost_the_lock_is_not_done)
{
	make_lock();
	for (int asks = 0; asks < 2; asks++) {
		struct shmcoord_worker *worker =
			make_worker(segment, STEADY(), be_robbed, asks ? &asks : NULL);
		require_error(shmcoord_worker_run(worker, 0, NULL), -ESTALE, "lost");
		require(stats_of(worker).losses == 1 && stats_of(worker).successes == 0);
		require_ok(shmcoord_lock_release(lock, "thief"));
	}
}

static int fail_twice(struct shmcoord_worker *worker, uint64_t token, void *unused)
{
	(void)worker;
	(void)token;
	(void)unused;
	return ++runs <= 2;
}

TEST(it_retries_after_the_restart_delay)
{
	const int64_t delay = SHMCOORD_MS(20);

	make_lock();
	struct shmcoord_worker *worker =
		make_worker(segment, STEADY(.flags = SHMCOORD_WORKER_RETRY, .restart_delay = delay),
			    fail_twice, NULL);
	const int64_t start = now();
	require_ok(shmcoord_worker_run(worker, 0, NULL));
	require_range(now() - start, 2 * delay, PATIENCE);
	require(runs == 3 && stats_of(worker).failures == 2 && stats_of(worker).successes == 1);
}

TEST(a_started_worker_runs_until_it_is_stopped)
{
	make_lock();
	struct shmcoord_worker *worker =
		make_worker(segment, STEADY(.restart_delay = 1), fail_twice, NULL);
	require_ok(shmcoord_worker_stop(worker));
	for (int start = 0; start < 2; start++) {
		const int before = runs;

		require_ok(shmcoord_worker_start(worker));
		require_equal(shmcoord_worker_start(worker), -EBUSY);
		await(runs > before + 5);
		require_ok(shmcoord_worker_stop(worker));
		require(!stats_of(worker).running);
		require_owner(lock, "", 0);
	}
	require_equal(stats_of(worker).failures, 2);
}

TEST(stopping_ends_a_wait_a_delay_and_the_work)
{
	make_lock();
	struct shmcoord_worker *active = make_worker(segment, STEADY(), sleep_until_told, NULL);
	struct shmcoord_worker *standby =
		make_worker(segment, STEADY(.restart_delay = SHMCOORD_FOREVER), verify, NULL);
	require_ok(shmcoord_worker_start(active));
	await(runs == 1);
	require_ok(shmcoord_worker_start(standby));
	await(count_waiters(segment, NAME) == 1);
	require_ok(shmcoord_worker_stop(standby));
	require(runs == 1 && count_waiters(segment, NAME) == 0);

	require_ok(shmcoord_worker_start(standby));
	require_ok(shmcoord_worker_stop(active));
	require_equal(heard, -ECANCELED);
	await(stats_of(standby).successes == 1);
	require_ok(shmcoord_worker_stop(standby));
	require_equal(runs, 2);
}

static int stop_itself(struct shmcoord_worker *worker, uint64_t token, void *unused)
{
	(void)unused;
	require_ok(shmcoord_worker_stop(worker));
	require_error(shmcoord_worker_check(worker), -ECANCELED, "asked to stop");
	/* Work that is slow to stop keeps the lock. */
	const uint64_t prolongs = stats_of(worker).prolongs;
	await(stats_of(worker).prolongs > prolongs + 2);
	require_equal(owner_of(lock).token, token);
	runs++;
	return 0;
}

TEST(the_work_may_stop_its_own_worker)
{
	make_lock();
	struct shmcoord_worker *worker =
		make_worker(segment, STEADY(.prolong_interval = SHMCOORD_MS(1)), stop_itself, NULL);
	require_equal(shmcoord_worker_run(worker, 0, NULL), -ECANCELED);
	require_ok(shmcoord_worker_start(worker));
	await(!stats_of(worker).running);
	require_equal(runs, 2);
}

static void note_interruption(void *context)
{
	require(context == &interrupted && !interrupted);
	interrupted = true;
}

static int block(struct shmcoord_worker *worker, uint64_t token, void *context)
{
	(void)context;
	be_robbed(worker, token, NULL);
	await(interrupted);
	return 0;
}

TEST(work_that_blocks_is_interrupted)
{
	make_lock();
	struct shmcoord_worker *worker = make_worker(
		segment, STEADY(.prolong_interval = SHMCOORD_MS(1), .interrupt = note_interruption),
		block, (void *)&interrupted);
	require_equal(shmcoord_worker_run(worker, 0, NULL), -ESTALE);
}

TEST(new_settings_apply_at_once)
{
	make_lock();
	struct shmcoord_worker *worker = make_worker(
		segment, STEADY(.flags = SHMCOORD_WORKER_PAUSED), sleep_until_told, NULL);
	require_equal(shmcoord_worker_run(worker, 0, NULL), -ETIMEDOUT);
	require_ok(shmcoord_worker_start(worker));
	await(count_waiters(segment, NAME) == 1);
	take_and_release(lock, "a");
	require_equal(runs, 0);

	require_ok(shmcoord_worker_configure(worker, &OPTIONS(.ttl = LONG_TTL / 4)));
	await(runs == 1);
	require_range(owner_of(lock).left, 1, LONG_TTL / 4);
	/* The new margin is more than the old TTL. */
	require_ok(shmcoord_worker_configure(worker, &STEADY(.stop_margin = LONG_TTL / 2)));
	require_range(owner_of(lock).left, LONG_TTL / 2, LONG_TTL);
	require(stats_of(worker).late == 0 && heard == 0);

	require_ok(shmcoord_worker_configure(
		worker, &STEADY(.flags = SHMCOORD_WORKER_PAUSED, .restart_delay = 1)));
	await(stats_of(worker).successes == 1 && count_waiters(segment, NAME) == 1);
	require(runs == 1 && heard == SHMCOORD_PLEASE_FINISH);
}

TEST(bad_options_are_refused_and_change_nothing)
{
	struct shmcoord_worker *none = NULL;
	struct shmcoord_worker_stats unsized = {0};

	make_lock();
	require_error(shmcoord_worker_open(segment, "other", 0,
					   &OPTIONS(.stop_margin = SHMCOORD_MS(900)), verify, NULL,
					   &none),
		      -EINVAL, "margin of 900 ms and a prolong interval of 100 ms do not fit");
	require_equal(shmcoord_worker_open(segment, "other", SHMCOORD_EXISTING, NULL, verify, NULL,
					   &none),
		      -ENOENT);
	require_equal(shmcoord_worker_open(segment, NAME, 0, NULL, NULL, NULL, &none), -EINVAL);
	require_equal(shmcoord_worker_open(open_segment(SHMCOORD_READ_ONLY), NAME, 0, NULL, verify,
					   NULL, &none),
		      -EROFS);
	require_equal(shmcoord_worker_open(open_segment(SHMCOORD_NO_THREAD), NAME, 0, NULL, verify,
					   NULL, &none),
		      -ENOTSUP);

	struct shmcoord_worker *worker = make_worker(segment, STEADY(), sleep_until_told, NULL);
	require_ok(shmcoord_worker_start(worker));
	await(runs == 1);
	require_error(shmcoord_worker_configure(worker, &OPTIONS(.ttl = -1)), -EINVAL, "TTL");
	require_error(shmcoord_worker_configure(worker, &OPTIONS(.restart_delay = -1)), -EINVAL,
		      "negative");
	require_error(shmcoord_worker_configure(worker, &OPTIONS(.flags = 4)), -EINVAL, "flag");
	require_error(shmcoord_worker_get_stats(worker, &unsized), -EINVAL, "size");
	require_range(owner_of(lock).left, LONG_TTL / 2, LONG_TTL);

	require_equal(shmcoord_worker_run(NULL, 0, NULL), -EINVAL);
	require_equal(shmcoord_worker_start(NULL), -EINVAL);
	require_equal(shmcoord_worker_stop(NULL), -EINVAL);
	require_equal(shmcoord_worker_check(NULL), -EINVAL);
	shmcoord_worker_close(NULL);
}

TEST(deletion_ends_the_worker)
{
	make_lock();
	struct shmcoord_worker *worker = make_worker(
		segment, STEADY(.prolong_interval = SHMCOORD_MS(1)), sleep_until_told, NULL);
	require_ok(shmcoord_worker_start(worker));
	await(runs == 1);
	require_ok(shmcoord_destroy(test_segment()));
	await(!stats_of(worker).running);
	require_equal(heard, -EIDRM);
	require_error(shmcoord_worker_stop(worker), -EIDRM, "deleted");
}

static void *run_until_stopped(void *worker)
{
	require_equal(shmcoord_worker_run(worker, SHMCOORD_FOREVER, NULL), -ECANCELED);
	return NULL;
}

TEST(closing_the_segment_stops_its_workers)
{
	pthread_t thread;

	make_lock();
	struct shmcoord *own = open_segment(0);
	struct shmcoord_worker *active = make_worker(own, STEADY(), sleep_until_told, NULL);
	require_ok(shmcoord_worker_start(active));
	await(runs == 1);
	struct shmcoord_worker *standby = make_worker(own, STEADY(), verify, NULL);
	require_ok(pthread_create(&thread, NULL, run_until_stopped, standby));
	await(count_waiters(segment, NAME) == 1);

	undo_now(own);
	require_ok(pthread_join(thread, NULL));
	require(runs == 1 && heard == -ECANCELED);
	require_owner(lock, "", 0);
	require_error(shmcoord_worker_start(active), -EBADF, "closed");
	require_ok(shmcoord_worker_stop(active));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(done_failed_and_busy_are_different_results),
		ENTRY(work_that_lost_the_lock_is_not_done),
		ENTRY(it_retries_after_the_restart_delay),
		ENTRY(a_started_worker_runs_until_it_is_stopped),
		ENTRY(stopping_ends_a_wait_a_delay_and_the_work),
		ENTRY(the_work_may_stop_its_own_worker),
		ENTRY(work_that_blocks_is_interrupted),
		ENTRY(new_settings_apply_at_once),
		ENTRY(bad_options_are_refused_and_change_nothing),
		ENTRY(deletion_ends_the_worker),
		ENTRY(closing_the_segment_stops_its_workers),
	};

	return RUN_TESTS(tests);
}
