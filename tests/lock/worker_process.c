/* SPDX-License-Identifier: MIT */
/* A worker whose process is killed, stopped or forked. */
#include <sys/wait.h>

#include "lockers.h"

/* Once it has been stopped for the stall, it is within its margin but far from its TTL. */
#define STALL SHMCOORD_MS(500)

static struct shmcoord *segment;
static struct shmcoord_lock *lock;

static void make_lock(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	lock = open_lock(segment, NAME);
}

/* Tells its token, and then answers each word from the test with a check, until told 0. */
static int obey(struct shmcoord_worker *worker, uint64_t token, void *unused)
{
	(void)unused;
	tell_parent((int64_t)token);
	while (hear_parent() != 0)
		tell_parent(shmcoord_worker_check(worker));
	return 0;
}

static int ask(struct child *child, int64_t word)
{
	child_tell(child, word);
	return (int)child_hear(child);
}

static void run_once(void *options)
{
	struct shmcoord_worker *worker = make_worker(
		open_segment(0), *(struct shmcoord_worker_options *)options, obey, NULL);

	tell_parent(shmcoord_worker_run(worker, PATIENCE, NULL));
	const struct shmcoord_worker_stats stats = stats_of(worker);
	tell_parent(stats.late > 0);
	tell_parent((int64_t)stats.trips);
	tell_parent((int64_t)stats.losses);
}

static struct child *start_worker(struct shmcoord_worker_options options)
{
	return child_start(run_once, &options);
}

static struct child *start_standby(void)
{
	struct child *standby = start_worker((struct shmcoord_worker_options){.ttl = LONG_TTL});

	await(count_waiters(segment, NAME) == 1);
	return standby;
}

static void require_ending(struct child *child, int result, bool late, int trips, int losses)
{
	require_equal(ask(child, 0), result);
	require_equal(child_hear(child), late);
	require_equal(child_hear(child), trips);
	require_equal(child_hear(child), losses);
}

TEST(a_standby_takes_over_from_the_dead_without_waiting_for_the_ttl)
{
	make_lock();
	struct child *active = start_worker((struct shmcoord_worker_options){.ttl = LONG_TTL});
	const int64_t token = child_hear(active);
	struct child *standby = start_standby();
	child_kill(active);
	require(child_hear(standby) > token);
	require_ending(standby, 0, false, 0, 0);
}

static struct child *start_and_let_lapse(uint64_t *token)
{
	make_lock();
	struct child *active =
		start_worker((struct shmcoord_worker_options){.ttl = SHMCOORD_MS(20)});
	*token = (uint64_t)child_hear(active);
	child_stop(active);
	await(owner_of(lock).token == 0);
	return active;
}

TEST(a_stall_that_nobody_noticed_does_not_stop_the_work)
{
	uint64_t token = 0;
	struct child *active = start_and_let_lapse(&token);

	child_resume(active);
	require_ok(ask(active, 1));
	await(owner_of(lock).token == token);
	require_ending(active, 0, true, 0, 0);
}

TEST(a_resumed_worker_hears_at_once_that_it_was_replaced)
{
	uint64_t token = 0;
	struct child *active = start_and_let_lapse(&token);

	require(take_and_release(lock, "rival") > token);
	child_tell(active, 1);
	child_resume(active);
	require_equal(child_hear(active), -ESTALE);
	require_equal(ask(active, 0), -ESTALE);
	require_owner(lock, "", 0);
}

TEST(the_work_is_asked_to_stop_a_margin_before_the_ttl_could_end)
{
	make_lock();
	struct child *active = start_worker((struct shmcoord_worker_options){
		.ttl = LONG_TTL, .prolong_interval = STALL / 10, .stop_margin = LONG_TTL - STALL});
	const uint64_t token = (uint64_t)child_hear(active);
	child_stop(active);
	struct child *standby = start_standby();
	await(owner_of(lock).left < LONG_TTL - STALL - DEADLINE_GRAIN);
	child_resume(active);
	require_equal(ask(active, 1), -ESTALE);
	require_equal(owner_of(lock).token, token);
	require_ending(active, -ESTALE, true, 1, 0);
	require((uint64_t)child_hear(standby) > token);
}

/* The forked child returns from the work, as its parent does. */
static int fork_once(struct shmcoord_worker *worker, uint64_t token, void *unused)
{
	int status = 0;

	(void)unused;
	const pid_t child = fork();
	require(child >= 0);
	if (child == 0) {
		require_error(shmcoord_worker_check(worker), -EPERM, "this process");
		require_ok(shmcoord_worker_stop(worker));
		return 0;
	}
	require_equal(waitpid(child, &status, 0), child);
	require_equal(status, 0);
	require_ok(shmcoord_worker_check(worker));
	require_equal(owner_of(lock).token, token);
	return 0;
}

static void run_forking_work(void *unused)
{
	const pid_t parent = getpid();

	(void)unused;
	segment = open_segment(0);
	struct shmcoord_worker *worker = make_worker(
		segment, (struct shmcoord_worker_options){.ttl = LONG_TTL}, fork_once, NULL);
	const int result = shmcoord_worker_run(worker, 0, NULL);
	require_equal(result, getpid() == parent ? 0 : -EPERM);
	if (getpid() == parent)
		return;
	require(!stats_of(worker).running && stats_of(worker).grants == 0);
	require_equal(shmcoord_worker_run(worker, 0, NULL), -ETIMEDOUT);
	shmcoord_worker_close(worker);
	shmcoord_close(segment);
}

TEST(a_forked_child_has_an_idle_worker_and_frees_nothing)
{
#ifdef __SANITIZE_ADDRESS__
	skip_because("AddressSanitizer does not make fork safe beside a running thread");
#endif
	make_lock();
	child_run(run_forking_work, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_standby_takes_over_from_the_dead_without_waiting_for_the_ttl),
		ENTRY(a_stall_that_nobody_noticed_does_not_stop_the_work),
		ENTRY(a_resumed_worker_hears_at_once_that_it_was_replaced),
		ENTRY(the_work_is_asked_to_stop_a_margin_before_the_ttl_could_end),
		ENTRY(a_forked_child_has_an_idle_worker_and_frees_nothing),
	};

	return RUN_TESTS(tests);
}
