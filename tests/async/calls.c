/* SPDX-License-Identifier: MIT */
/* Asynchronous permits and mutexes: results, order, awaiting and cancelling. */
#include "puppet.h"

#include <pthread.h>
#include <stdatomic.h>

static struct shmcoord *segment;
static struct shmcoord_sem *sem;
static struct loop *loop;

static void arrange(int32_t permits)
{
	segment = open_segment(0);
	sem = make_sem(segment, "pool", permits);
	loop = loop_open(segment);
}

static int64_t ask_for(uint32_t count, int64_t wait, int64_t lease, unsigned flags,
		       struct shmcoord_id ids[])
{
	return shmcoord_sem_acquire_async(sem, count, wait, lease, flags, ids, loop->async, NULL);
}

TEST(a_free_permit_completes_through_the_queue)
{
	struct shmcoord_id id = {{0}};

	arrange(1);
	require(!loop_readable(loop));
	const int64_t request = ask(loop, sem, &id);
	require(loop_readable(loop));
	require_equal(id.word[0] | id.word[1], 0);

	const struct shmcoord_completion done = loop_next(loop);
	require(done.request == request && done.context == &id && done.result == 0);
	require(!loop_readable(loop));
	require_ok(shmcoord_sem_release(sem, &id));
}

TEST(the_descriptor_is_readable_until_the_last_completion)
{
	struct shmcoord_id ids[3];
	int64_t requests[COUNT_OF(ids)];

	arrange(COUNT_OF(ids));
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		requests[i] = ask(loop, sem, &ids[i]);
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		require(loop_readable(loop));
		require_ok(loop_result(loop, requests[i]));
	}
	require(!loop_readable(loop));
}

TEST(a_wait_that_runs_out_is_explained_to_the_collector)
{
	struct shmcoord_id id;

	arrange(0);
	require_error(loop_result(loop, ask_for(1, 0, SHMCOORD_FOREVER, 0, &id)), -ETIMEDOUT,
		      "busy");

	const int64_t began = now();
	const int64_t slow = ask_for(1, SHMCOORD_MS(60), SHMCOORD_FOREVER, 0, &id);
	const int64_t quick = ask_for(1, 1, SHMCOORD_FOREVER, 0, &id);
	require_equal(loop_next(loop).request + loop_next(loop).request, slow + quick);
	require_mention_at(__FILE__, __LINE__, "ran out");
	require(now() - began >= SHMCOORD_MS(60));
	require_equal(count_waiters(segment, "pool"), 0);
}

TEST(bad_arguments_are_refused_at_once)
{
	struct shmcoord_completion done;
	struct shmcoord_async *async = NULL;
	struct shmcoord_id id;

	arrange(1);
	struct loop *other = loop_open(open_segment(0));
	require_error(ask_for(1, 0, 0, 0, &id), -EINVAL, "lease");
	require_error(ask_for(0, 0, 1, 0, &id), -EINVAL, "at least one");
	require_error(ask_for(1, 0, 1, 0, NULL), -EINVAL, "NULL");
	require_error(shmcoord_sem_acquire_async(sem, 1, 0, 1, 0, &id, NULL, NULL), -EINVAL,
		      "NULL");
	require_error(shmcoord_sem_acquire_async(sem, 1, 0, 1, 0, &id, other->async, NULL), -EINVAL,
		      "different segment handles");
	require_error(shmcoord_mutex_acquire_async(NULL, 0, loop->async, NULL), -EINVAL, "NULL");
	require_error(shmcoord_async_next(loop->async, 0, NULL), -EINVAL, "NULL");
	require_error(shmcoord_async_cancel(loop->async, -1), -ESTALE, "not this queue's");
	require_error(shmcoord_async_await(loop->async, 0, 0, &done), -ESTALE, "not this queue's");
	require_error(shmcoord_async_open(open_segment(SHMCOORD_NO_THREAD), &async), -ENOTSUP,
		      "SHMCOORD_NO_THREAD");
	require_error(shmcoord_async_open(open_segment(SHMCOORD_READ_ONLY), &async), -EROFS,
		      "read-only");
	require_drained(loop);
	require_free(sem, 1);

	const int64_t request = ask(loop, sem, &id);
	require(shmcoord_mutex_acquire_async(open_mutex(segment, "guard"), 0, loop->async, NULL) >
		0);
	require_equal(shmcoord_async_cancel(other->async, request), -ESTALE);
	require_ok(loop_result(loop, request));
}

TEST(several_permits_come_together_once_the_limit_allows)
{
	struct shmcoord_id ids[3];

	arrange(2);
	require_error(loop_result(loop, ask_for(3, PATIENCE, PATIENCE, SHMCOORD_WITHIN_LIMIT, ids)),
		      -ERANGE, "the limit is 2");
	const int64_t request = ask_for(3, PATIENCE, PATIENCE, 0, ids);
	require_free(sem, 2);
	require_ok(shmcoord_sem_add_permits(sem, 1));
	require_ok(loop_result(loop, request));
	require_ok(shmcoord_sem_release_many(sem, 3, ids));
}

TEST(the_end_of_a_lease_completes_a_request)
{
	struct shmcoord_id leased;
	struct shmcoord_id id;

	arrange(1);
	const int64_t began = now();
	require_ok(shmcoord_sem_acquire(sem, 0, SHMCOORD_MS(80), &leased));
	require_ok(loop_result(loop, ask(loop, sem, &id)));
	require(now() - began >= SHMCOORD_MS(80));
}

/* Each joins once the one before is in the queue, and the gate has long been closed. */
TEST(requests_and_blocking_callers_are_served_in_one_order)
{
	struct child *puppets[] = {puppet_start(), puppet_start(), puppet_start()};
	struct shmcoord_id ids[COUNT_OF(puppets)];
	int64_t requests[COUNT_OF(puppets)];

	arrange(1);
	struct shmcoord_id held = take_permit(sem);
	for (size_t i = 0; i < COUNT_OF(puppets); i++) {
		puppet_queue(puppets[i], segment, i == 1 ? TAKE_ASYNC : TAKE);
		requests[i] = ask(loop, sem, &ids[i]);
	}
	for (size_t i = 0; i < COUNT_OF(puppets); i++) {
		require_ok(shmcoord_sem_release(sem, &held));
		require_ok(child_hear(puppets[i]));
		require_drained(loop);
		puppet_do(puppets[i], GIVE);
		require_ok(loop_result(loop, requests[i]));
		held = ids[i];
	}
	require_sound(segment);
}

TEST(the_order_survives_cancels_anywhere_in_the_queue)
{
	enum {
		COUNT = 300
	};
	struct generator generator = generator_start(0);
	struct shmcoord_id *ids = test_memory(COUNT * sizeof(*ids));
	int64_t *requests = test_memory(COUNT * sizeof(*requests));

	arrange(1);
	struct shmcoord_id held = take_permit(sem);
	for (uint32_t i = 0; i < COUNT; i++) {
		requests[i] = ask(loop, sem, &ids[i]);
		int64_t *victim =
			&requests[random_below(&generator, 2) ? i
							      : random_below(&generator, i + 1)];
		if (*victim != 0 && random_below(&generator, 2)) {
			require_ok(shmcoord_async_cancel(loop->async, *victim));
			*victim = 0;
		}
	}
	for (uint32_t i = 0; i < COUNT; i++) {
		if (requests[i] == 0)
			continue;
		require_ok(shmcoord_sem_release(sem, &held));
		require_ok(loop_result(loop, requests[i]));
		held = ids[i];
	}
	require_equal(count_waiters(segment, "pool"), 0);
	require_sound(segment);
}

TEST(a_killed_holder_passes_its_permit_and_its_mutex_on)
{
	struct child *holder = puppet_start();
	struct shmcoord_id id;

	arrange(1);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	puppet_do(holder, TAKE);
	puppet_do(holder, LOCK);
	const int64_t permit = ask(loop, sem, &id);
	const int64_t lock = shmcoord_mutex_acquire_async(mutex, PATIENCE, loop->async, NULL);
	child_kill(holder);
	for (int i = 0; i < 2; i++) {
		const struct shmcoord_completion done = loop_next(loop);

		require(done.request == permit || done.request == lock);
		require_equal(done.result, done.request == lock ? SHMCOORD_OWNER_DIED : 0);
	}
	require_ok(shmcoord_mutex_release(mutex));
	require_ok(shmcoord_sem_release(sem, &id));
}

TEST(killed_and_stopped_requesters_hold_nobody_up)
{
	struct child *killed = puppet_start();
	struct child *stopped = puppet_start();
	struct shmcoord_id id;

	arrange(1);
	const struct shmcoord_id held = take_permit(sem);
	puppet_queue(killed, segment, TAKE_ASYNC);
	puppet_queue(stopped, segment, TAKE_ASYNC);
	const int64_t request = ask(loop, sem, &id);
	child_stop(stopped);
	child_kill(killed);
	require_ok(shmcoord_sem_release(sem, &held));
	require_ok(loop_result(loop, request));

	child_resume(stopped);
	require_ok(shmcoord_sem_release(sem, &id));
	require_ok(child_hear(stopped));
	require_sound(segment);
}

TEST(a_cancelled_request_leaves_the_queue_and_no_completion)
{
	struct shmcoord_id id;

	arrange(1);
	const struct shmcoord_id held = take_permit(sem);
	const int64_t request = ask(loop, sem, &id);
	require_equal(count_waiters(segment, "pool"), 1);
	require_ok(shmcoord_async_cancel(loop->async, request));
	require_equal(count_waiters(segment, "pool"), 0);
	require(!loop_readable(loop));
	require_error(shmcoord_async_cancel(loop->async, request), -ESTALE, "cancelled");
	require_ok(shmcoord_sem_release(sem, &held));
	require_free(sem, 1);
	require_drained(loop);
}

TEST(cancelling_gives_back_a_grant_unless_it_was_collected)
{
	struct shmcoord_id ids[2];

	arrange(2);
	int64_t request = ask_for(2, 0, PATIENCE, SHMCOORD_DETACHED, ids);
	require_equal(held_of(sem), 2);
	require_ok(shmcoord_async_cancel(loop->async, request));
	require_free(sem, 2);
	require_drained(loop);

	request = ask(loop, sem, ids);
	require_ok(loop_result(loop, request));
	require_error(shmcoord_async_cancel(loop->async, request), -ESTALE, "collected");
	require_ok(shmcoord_sem_release(sem, ids));
}

TEST(a_mutex_that_is_given_back_still_reports_its_dead_owner)
{
	struct child *holder = puppet_start();

	arrange(1);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	puppet_do(holder, LOCK);
	const int64_t request = shmcoord_mutex_acquire_async(mutex, PATIENCE, loop->async, NULL);
	child_kill(holder);
	await(loop_readable(loop));
	require_ok(shmcoord_async_cancel(loop->async, request));
	require_equal(shmcoord_mutex_acquire(mutex, 0), SHMCOORD_OWNER_DIED);
	require_ok(shmcoord_mutex_release(mutex));

	require_ok(shmcoord_async_cancel(
		loop->async, shmcoord_mutex_acquire_async(mutex, 0, loop->async, NULL)));
	require_ok(shmcoord_mutex_acquire(mutex, 0));
}

static void close_lock(void *lock)
{
	shmcoord_lock_close(lock);
}

static struct shmcoord_lock *arrange_lock(void)
{
	struct shmcoord_lock *lock = NULL;

	arrange(0);
	require_ok(shmcoord_lock_open(segment, "leader", 0, &lock));
	defer(close_lock, lock);
	return lock;
}

static int64_t ask_as(struct shmcoord_lock *lock, const char *locker, uint64_t *token)
{
	return shmcoord_lock_acquire_async(lock, locker, SHMCOORD_DEFAULT_WAIT, SHMCOORD_FOREVER,
					   token, loop->async, NULL);
}

TEST(a_lock_passes_on_with_a_larger_token)
{
	struct shmcoord_lock *lock = arrange_lock();
	char locker[] = "second";
	uint64_t first = 0;
	uint64_t second = 0;

	require_error(ask_as(lock, "", &first), -EINVAL, "empty");
	require_ok(loop_result(loop, ask_as(lock, "first", &first)));
	require_equal(loop_result(loop, ask_as(lock, locker, &second)), -ETIMEDOUT);
	require_ok(shmcoord_lock_set_default_wait(lock, PATIENCE));
	const int64_t request = ask_as(lock, locker, &second);
	locker[0] = '?';
	require_ok(shmcoord_lock_prolong(lock, "first", SHMCOORD_MS(5)));
	require_ok(loop_result(loop, request));
	require(first != 0 && second > first);
	require_ok(shmcoord_lock_release(lock, "second"));
}

TEST(a_tied_lock_ends_with_its_segment_handle)
{
	struct shmcoord_lock *lock = arrange_lock();

	require_ok(loop_result(loop,
			       shmcoord_lock_acquire_tied_async(lock, "tied", 0, SHMCOORD_FOREVER,
								NULL, loop->async, NULL)));
	require_equal(count_holders(segment, "leader"), 1);
	undo_now(segment);
	require_equal(count_holders(open_segment(0), "leader"), 0);
}

TEST(cancelling_gives_back_a_lock_unless_another_call_relies_on_it)
{
	struct shmcoord_lock *lock = arrange_lock();

	require_ok(shmcoord_async_cancel(loop->async, ask_as(lock, "me", NULL)));
	require_equal(shmcoord_lock_owner(lock, NULL, NULL, NULL), 0);

	const int64_t request = ask_as(lock, "me", NULL);
	require_ok(shmcoord_lock_acquire(lock, "me", 0, SHMCOORD_FOREVER, NULL));
	require_ok(shmcoord_async_cancel(loop->async, request));
	require_ok(shmcoord_async_cancel(loop->async, ask_as(lock, "me", NULL)));
	require_sound(segment);
	require_ok(shmcoord_lock_release(lock, "me"));
}

TEST(awaiting_takes_one_completion_and_leaves_the_others)
{
	struct shmcoord_completion done;
	struct shmcoord_id ids[3];

	arrange(2);
	const int64_t first = ask(loop, sem, &ids[0]);
	const int64_t second = ask(loop, sem, &ids[1]);
	const int64_t third = ask(loop, sem, &ids[2]);
	require_error(shmcoord_async_await(loop->async, third, SHMCOORD_MS(1), &done), -ETIMEDOUT,
		      "completed");
	require_ok(shmcoord_async_await(loop->async, second, 0, &done));
	require_ok(shmcoord_sem_release(sem, &ids[1]));
	require_ok(shmcoord_async_await(loop->async, third, PATIENCE, &done));
	require(done.request == third && done.context == &ids[2] && done.result == 0);
	require_equal(shmcoord_async_await(loop->async, third, PATIENCE, &done), -ESTALE);
	require(loop_readable(loop));
	require_ok(loop_result(loop, first));
	require_drained(loop);
}

static void *await_in_vain(void *request)
{
	struct shmcoord_completion done;

	require_equal(
		shmcoord_async_await(loop->async, *(int64_t *)request, SHMCOORD_FOREVER, &done),
		-ESTALE);
	return NULL;
}

TEST(a_cancel_ends_the_waits_of_other_threads)
{
	struct shmcoord_id id;
	pthread_t threads[2];

	arrange(0);
	for (int round = 0; round < 100; round++) {
		int64_t request = ask(loop, sem, &id);

		for (size_t i = 0; i < COUNT_OF(threads); i++)
			require_ok(pthread_create(&threads[i], NULL, await_in_vain, &request));
		sleep_until(now() + round * INT64_C(2000));
		require_ok(shmcoord_async_cancel(loop->async, request));
		for (size_t i = 0; i < COUNT_OF(threads); i++)
			require_ok(pthread_join(threads[i], NULL));
	}
	require_drained(loop);
}

enum {
	RACES = 3000
};
static _Atomic int collected;

/* A request with no context is the sign to stop. */
static void *collect_and_release(void *unused)
{
	for (struct shmcoord_completion done; (done = loop_next(loop)).context;) {
		require_ok(done.result);
		require_ok(shmcoord_sem_release(sem, done.context));
		collected++;
	}
	return unused;
}

TEST(a_cancel_that_races_a_grant_and_a_collector_never_leaks)
{
	struct shmcoord_id *ids = test_memory(RACES * sizeof(*ids));
	struct generator generator = generator_start(0);
	struct shmcoord_id held;
	pthread_t collector;
	int too_late = 0;

	arrange(1);
	require_ok(pthread_create(&collector, NULL, collect_and_release, NULL));
	for (int race = 0; race < RACES; race++) {
		require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &held));
		const int64_t request = ask(loop, sem, &ids[race]);
		require_ok(shmcoord_sem_release(sem, &held));
		for (const int64_t until = now() + random_below(&generator, 60000); now() < until;)
			;
		const int result = shmcoord_async_cancel(loop->async, request);
		require(result == 0 || result == -ESTALE);
		too_late += result == -ESTALE;
	}
	require(ask_for(2, 0, 1, 0, ids) > 0);
	require_ok(pthread_join(collector, NULL));
	require_equal(collected, too_late);
	require_free(sem, 1);
	require_sound(segment);
}

enum {
	THREADS = 4,
	TURNS = 500
};
static int guarded;

static void *take_turns(void *mutex)
{
	struct shmcoord_completion done;

	for (int turn = 0; turn < TURNS; turn++) {
		const int64_t request =
			shmcoord_mutex_acquire_async(mutex, PATIENCE, loop->async, NULL);

		require_ok(shmcoord_async_await(loop->async, request, PATIENCE, &done));
		require_ok(done.result);
		guarded++;
		require_ok(shmcoord_mutex_release(mutex));
	}
	return NULL;
}

TEST(threads_share_a_queue_and_exclude_each_other)
{
	pthread_t threads[THREADS];

	arrange(0);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	for (size_t i = 0; i < THREADS; i++)
		require_ok(pthread_create(&threads[i], NULL, take_turns, mutex));
	for (size_t i = 0; i < THREADS; i++)
		require_ok(pthread_join(threads[i], NULL));
	require_equal(guarded, THREADS * TURNS);
	require_drained(loop);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_free_permit_completes_through_the_queue),
		ENTRY(the_descriptor_is_readable_until_the_last_completion),
		ENTRY(a_wait_that_runs_out_is_explained_to_the_collector),
		ENTRY(bad_arguments_are_refused_at_once),
		ENTRY(several_permits_come_together_once_the_limit_allows),
		ENTRY(the_end_of_a_lease_completes_a_request),
		ENTRY(requests_and_blocking_callers_are_served_in_one_order),
		ENTRY(the_order_survives_cancels_anywhere_in_the_queue),
		ENTRY(a_killed_holder_passes_its_permit_and_its_mutex_on),
		ENTRY(killed_and_stopped_requesters_hold_nobody_up),
		ENTRY(a_cancelled_request_leaves_the_queue_and_no_completion),
		ENTRY(cancelling_gives_back_a_grant_unless_it_was_collected),
		ENTRY(a_mutex_that_is_given_back_still_reports_its_dead_owner),
		ENTRY(a_lock_passes_on_with_a_larger_token),
		ENTRY(a_tied_lock_ends_with_its_segment_handle),
		ENTRY(cancelling_gives_back_a_lock_unless_another_call_relies_on_it),
		ENTRY(awaiting_takes_one_completion_and_leaves_the_others),
		ENTRY(a_cancel_ends_the_waits_of_other_threads),
		ENTRY(a_cancel_that_races_a_grant_and_a_collector_never_leaks),
		ENTRY(threads_share_a_queue_and_exclude_each_other),
	};
	return RUN_TESTS(tests);
}
