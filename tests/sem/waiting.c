/* SPDX-License-Identifier: MIT */
/* Who is woken, and by what, when holders and waiters release, lapse, stop and die. */
#include "../support/support.h"

static const struct request one = {.name = "pool"};
static struct shmcoord *segment;
static struct shmcoord_sem *sem;

static void make_pool(int32_t permits)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	sem = make_sem(segment, "pool", permits);
}

TEST(a_sleeper_takes_over_from_a_killed_holder_with_or_without_keepers)
{
	make_pool(1);
	for (int variant = 0; variant < 4; variant++) {
		struct child *holder = start_holder((struct request){
			.name = "pool", .open_flags = variant & 1 ? SHMCOORD_NO_THREAD : 0});
		struct child *waiter = start_waiter(
			segment,
			(struct request){.name = "pool",
					 .open_flags = variant & 2 ? SHMCOORD_NO_THREAD : 0});

		child_kill(holder);
		require_ok(child_hear(waiter));
		require_ok(actor_release(waiter));
	}
}

TEST(a_single_try_finds_a_dead_holders_permit)
{
	make_pool(1);
	child_kill(
		start_holder((struct request){.name = "pool", .open_flags = SHMCOORD_NO_THREAD}));
	take_permit(sem);
}

TEST(a_stopped_bystander_does_not_swallow_a_death)
{
	make_pool(1);
	make_sem(segment, "other", 1);
	struct child *bystander = start_holder((struct request){.name = "other"});
	struct child *first = start_holder(one);
	struct child *second = start_waiter(segment, one);
	struct child *third = start_waiter(segment, one);

	child_stop(bystander);
	child_stop(second);
	child_kill(first);
	require_ok(child_hear(third));
}

TEST(growing_wakes_as_many_as_it_adds)
{
	make_pool(0);
	struct child *waiters[] = {start_waiter(segment, one), start_waiter(segment, one),
				   start_waiter(segment, one)};

	require_ok(shmcoord_sem_set_permits(sem, 2));
	await(count_holders(segment, "pool") == 2 && count_waiters(segment, "pool") == 1);
	require_ok(shmcoord_sem_add_permits(sem, 1));
	for (size_t i = 0; i < COUNT_OF(waiters); i++)
		require_ok(child_hear(waiters[i]));
}

TEST(a_shortened_lease_or_a_forced_revoke_wakes_a_waiter)
{
	make_pool(1);
	struct shmcoord_id id = take_permit(sem);
	struct child *waiter = start_waiter(segment, one);

	require_ok(shmcoord_sem_renew(sem, &id, SHMCOORD_MS(5)));
	require_ok(child_hear(waiter));

	struct child *next = start_waiter(segment, one);
	id = inspect_object(segment, "pool")->holders[0]->id;
	require_ok(shmcoord_sem_revoke(sem, &id, SHMCOORD_FORCE));
	require_ok(child_hear(next));
	require_equal(actor_release(waiter), -ESTALE);
}

TEST(a_lease_runs_from_the_grant)
{
	const int64_t lease = SHMCOORD_SEC(1000);

	make_pool(0);
	struct child *waiter =
		start_waiter(segment, (struct request){.name = "pool", .lease = lease});
	sleep_until(now() + SHMCOORD_MS(50));
	const int64_t start = now();
	require_ok(shmcoord_sem_set_permits(sem, 1));
	require_ok(child_hear(waiter));
	const int64_t left = inspect_object(segment, "pool")->holders[0]->lease_left;
	require_range(left, lease - (now() - start) - DEADLINE_GRAIN, lease);
}

TEST(a_stopped_holder_loses_its_permit_with_its_lease)
{
	make_pool(1);
	struct child *holder =
		start_holder((struct request){.name = "pool", .lease = SHMCOORD_MS(50)});

	child_stop(holder);
	struct child *next = start_holder(one);
	child_resume(holder);
	require_equal(actor_release(holder), -ESTALE);
	require_ok(actor_release(next));
}

TEST(a_stopped_waiter_is_passed_over_and_keeps_its_place)
{
	make_pool(0);
	struct child *first = start_waiter(segment, one);
	struct child *second = start_waiter(segment, one);

	child_stop(first);
	require_ok(shmcoord_sem_set_permits(sem, 1));
	require_ok(child_hear(second));
	struct child *third = start_waiter(segment, one);
	child_resume(first);
	require_equal(inspect_object(segment, "pool")->waiters[0]->process->pid, first->pid);
	child_kill(third);
	require_ok(actor_release(second));
	require_ok(child_hear(first));
}

TEST(stopped_waiters_do_not_keep_a_free_permit_from_a_single_try)
{
	struct shmcoord_id id;

	make_pool(0);
	for (int i = 0; i < 5; i++)
		child_stop(start_waiter(segment, one));
	require_ok(shmcoord_sem_set_permits(sem, 1));
	await(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id) == 0);
}

TEST(a_waiter_that_dies_or_gives_up_leaves_the_queue)
{
	make_pool(2);
	take_permit(sem);
	child_kill(start_waiter(segment, (struct request){.name = "pool", .count = 2}));
	require_free(sem, 1);

	struct child *impatient =
		start_actor((struct request){.name = "pool", .count = 2, .wait = SHMCOORD_MS(30)});
	require_equal(child_hear(impatient), -ETIMEDOUT);
	require_equal(count_waiters(segment, "pool"), 0);
	take_permit(sem);
}

TEST(a_request_above_the_limit_holds_nobody_up)
{
	make_pool(2);
	struct child *large = start_waiter(segment, (struct request){.name = "pool", .count = 3});

	const struct shmcoord_id ids[] = {take_permit(sem), take_permit(sem)};
	struct child *small = start_waiter(segment, one);
	require_ok(shmcoord_sem_release_many(sem, 2, ids));
	require_ok(child_hear(small));
	require_ok(actor_release(small));
	require(!child_has_spoken(large));
	require_ok(shmcoord_sem_add_permits(sem, 1));
	require_ok(child_hear(large));
}

TEST(within_limit_waits_for_a_first_limit_and_then_judges_it)
{
	make_pool(0);
	struct child *waiter = start_waiter(
		segment,
		(struct request){.name = "pool", .count = 3, .flags = SHMCOORD_WITHIN_LIMIT});

	require_ok(shmcoord_sem_set_permits(sem, 2));
	require_equal(child_hear(waiter), -ERANGE);
}

static void note_signal(int number)
{
	(void)number;
}

static void send_signals(void *target)
{
	for (;;) {
		require_ok(kill(*(const pid_t *)target, SIGUSR1));
		sleep_until(now() + SHMCOORD_MS(1));
	}
}

TEST(a_signal_ends_only_an_interruptible_wait)
{
	const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
	struct shmcoord_id id;

	make_pool(0);
	struct shmcoord *interruptible = open_segment(SHMCOORD_INTERRUPTIBLE | SHMCOORD_NO_THREAD);
	require_ok(shmcoord_mutex_acquire(open_mutex(segment, "guard"), 0));
	require_ok(sigaction(SIGUSR1, &action, NULL));
	child_start(send_signals, &(pid_t){getpid()});

	require_error(
		shmcoord_sem_acquire(open_sem(interruptible, "pool"), SHMCOORD_FOREVER, 1, &id),
		-EINTR, "signal");
	require_equal(shmcoord_mutex_acquire(open_mutex(interruptible, "guard"), SHMCOORD_FOREVER),
		      -EINTR);
	require_equal(count_waiters(segment, "pool") + count_waiters(segment, "guard"), 0);
	const int64_t start = now();
	require_equal(shmcoord_sem_acquire(sem, SHMCOORD_MS(50), 1, &id), -ETIMEDOUT);
	require_range(now() - start, SHMCOORD_MS(50), PATIENCE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_sleeper_takes_over_from_a_killed_holder_with_or_without_keepers),
		ENTRY(a_single_try_finds_a_dead_holders_permit),
		ENTRY(a_stopped_bystander_does_not_swallow_a_death),
		ENTRY(growing_wakes_as_many_as_it_adds),
		ENTRY(a_shortened_lease_or_a_forced_revoke_wakes_a_waiter),
		ENTRY(a_lease_runs_from_the_grant),
		ENTRY(a_stopped_holder_loses_its_permit_with_its_lease),
		ENTRY(a_stopped_waiter_is_passed_over_and_keeps_its_place),
		ENTRY(stopped_waiters_do_not_keep_a_free_permit_from_a_single_try),
		ENTRY(a_waiter_that_dies_or_gives_up_leaves_the_queue),
		ENTRY(a_request_above_the_limit_holds_nobody_up),
		ENTRY(within_limit_waits_for_a_first_limit_and_then_judges_it),
		ENTRY(a_signal_ends_only_an_interruptible_wait),
	};

	return RUN_TESTS(tests);
}
