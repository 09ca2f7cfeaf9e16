/* SPDX-License-Identifier: MIT */
/* Requests that outlive something: a handle, a queue, a segment, a fork. And many at once. */
#include "puppet.h"

#include <dirent.h>
#include <stdatomic.h>
#include <sys/time.h>

static struct shmcoord *segment;
static struct shmcoord_sem *sem;
static struct loop *loop;

static void arrange(int32_t permits)
{
	segment = open_segment(0);
	sem = make_sem(segment, "pool", permits);
	loop = loop_open(segment);
}

static int count_entries(const char *directory)
{
	DIR *stream = opendir(directory);
	int count = 0;

	require(stream != NULL);
	while (readdir(stream))
		count++;
	closedir(stream);
	return count;
}

TEST(a_request_outlives_the_handle_of_its_object)
{
	struct shmcoord_id id;

	arrange(0);
	const int64_t request = ask(loop, sem, &id);
	undo_now(sem);
	sem = make_sem(segment, "pool", 1);
	require_ok(loop_result(loop, request));
	require_ok(shmcoord_sem_release(sem, &id));
}

TEST(closing_a_queue_withdraws_requests_and_gives_back_grants)
{
	struct shmcoord_id ids[4];

	arrange(2);
	struct loop *other = loop_open(segment);
	for (size_t i = 0; i < 3; i++)
		ask(loop, sem, &ids[i]);
	const int64_t request = ask(other, sem, &ids[3]);
	undo_now(loop);
	require_ok(loop_result(other, request));
	require_equal(count_waiters(segment, "pool"), 0);
	require_free(sem, 1);
}

TEST(closing_the_segment_cancels_what_was_not_collected)
{
	struct shmcoord_sem *witness = open_sem(open_segment(SHMCOORD_NO_THREAD), "pool");
	const int threads = count_entries("/proc/self/task");
	const int descriptors = count_entries("/proc/self/fd");
	struct shmcoord_id ids[2];

	arrange(1);
	const int64_t granted = shmcoord_sem_acquire_async(sem, 1, 0, PATIENCE, SHMCOORD_DETACHED,
							   &ids[0], loop->async, NULL);
	const int64_t waiting = ask(loop, sem, &ids[1]);
	undo_now(segment);
	require_free(witness, 1);
	require_error(loop_result(loop, granted), -ECANCELED, "closed");
	require_error(loop_result(loop, waiting), -ECANCELED, "closed");
	require_drained(loop);
	require_equal(shmcoord_sem_acquire_async(sem, 1, 0, 1, 0, ids, loop->async, NULL), -EBADF);
	undo_now(loop);
	require_equal(count_entries("/proc/self/fd"), descriptors);
	await(count_entries("/proc/self/task") <= threads);
}

TEST(destroying_the_segment_ends_requests)
{
	struct shmcoord_id id;

	arrange(0);
	const int64_t request = ask(loop, sem, &id);
	require_ok(shmcoord_destroy(NULL));
	require_error(loop_result(loop, request), -EIDRM, "deleted");
}

static void on_signal(int number)
{
	(void)number;
}

static void wait_under_signals(void *flags)
{
	const struct itimerval often = {{.tv_usec = 2000}, {.tv_usec = 2000}};
	struct shmcoord_completion done;

	loop = loop_open(open_segment(*(uint64_t *)flags));
	require_ok(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL));
	require_ok(setitimer(ITIMER_REAL, &often, NULL));
	if (*(uint64_t *)flags)
		require_equal(shmcoord_async_next(loop->async, PATIENCE, &done), -EINTR);
	else
		require_equal(shmcoord_async_next(loop->async, SHMCOORD_MS(20), &done), -ETIMEDOUT);
}

TEST(signals_end_a_wait_only_on_an_interruptible_segment)
{
	child_run(wait_under_signals, &(uint64_t){0});
	child_run(wait_under_signals, &(uint64_t){SHMCOORD_INTERRUPTIBLE});
}

static void use_inherited_queue(void *inherited)
{
	const int64_t *requests = inherited;
	struct shmcoord_id id;

	require_drained(loop);
	require(!loop_readable(loop));
	loop_watch(loop);
	const int64_t own = ask(loop, sem, &id);
	require_equal(shmcoord_async_cancel(loop->async, requests[0]), -ESTALE);
	require_equal(shmcoord_async_cancel(loop->async, requests[1]), -ESTALE);
	tell_parent(0);
	require_ok(loop_result(loop, own));
	undo_now(loop);
	undo_now(segment);
}

static void close_inherited_queue(void *unused)
{
	(void)unused;
	undo_now(segment);
	undo_now(loop);
}

/* The library's threads have started and sleep, so none is inside a sanitizer's allocator. */
static bool other_threads_sleep(void)
{
	DIR *stream = opendir("/proc/self/task");
	bool asleep = true;

	require(stream != NULL);
	for (const struct dirent *entry; (entry = readdir(stream));) {
		const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

		asleep &= thread == 0 || thread == getpid() || process_state(thread) == 'S';
	}
	closedir(stream);
	return asleep;
}

TEST(a_forked_child_has_an_empty_queue_of_its_own)
{
	struct shmcoord_id ids[2];

	arrange(1);
	int64_t requests[2];
	for (size_t i = 0; i < COUNT_OF(requests); i++)
		requests[i] = ask(loop, sem, &ids[i]);
	await(other_threads_sleep());
	child_run(close_inherited_queue, NULL);
	struct child *child = child_start(use_inherited_queue, requests);
	require_ok(child_hear(child));

	require(loop_readable(loop));
	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		require_ok(loop_result(loop, requests[i]));
		require_ok(shmcoord_sem_release(sem, &ids[i]));
	}
	child_join(child);
	require_drained(loop);
	require_free(sem, 1);
	require_sound(segment);
}

static struct shmcoord_listener *listener;
static _Atomic int heard[2]; /* by the parent's listener, and by the child's */

static void count_event(const struct shmcoord_event *event, void *count)
{
	(void)event;
	++*(_Atomic int *)count;
}

static void listen_and_count(_Atomic int *count, struct shmcoord_listener **out)
{
	require_ok(shmcoord_listen(segment, "pool", SHMCOORD_EVERY_EVENT, count_event,
				   (void *)count, out));
}

static void listen_in_child(void *unused)
{
	struct shmcoord_listener *own = NULL;

	(void)unused;
	listen_and_count(&heard[1], &own);
	require_ok(shmcoord_sem_add_permits(sem, 1));
	await(heard[1] == 1);
	shmcoord_listener_remove(listener);
	shmcoord_listener_remove(own);
	undo_now(segment);
	require_equal(heard[0], 0);
}

TEST(listeners_stay_with_the_parent_of_a_fork)
{
	arrange(1);
	listen_and_count(&heard[0], &listener);
	await(other_threads_sleep());
	child_run(listen_in_child, NULL);
	await(heard[0] == 1);
	undo_now(segment);
	shmcoord_listener_remove(listener);
}

TEST(ten_thousand_requests_share_one_thread)
{
	enum {
		OBJECTS = 1000,
		EACH = 10
	};
	struct shmcoord_sem **sems = test_memory(OBJECTS * sizeof(struct shmcoord_sem *));
	struct shmcoord_id *ids = test_memory(sizeof(*ids) * OBJECTS * (EACH + 1));
	char name[16];

	arrange(0);
	const int threads = count_entries("/proc/self/task");
	for (int i = 0; i < OBJECTS; i++) {
		(void)snprintf(name, sizeof(name), "%d", i);
		sems[i] = make_sem(segment, name, 1);
		ids[i] = take_permit(sems[i]);
	}
	for (int i = OBJECTS; i < OBJECTS * (EACH + 1); i++)
		ask(loop, sems[i % OBJECTS], &ids[i]);
	require_range(count_entries("/proc/self/task"), 0, threads + 1);

	for (int i = 0; i < OBJECTS; i++)
		require_ok(shmcoord_sem_release(sems[i], &ids[i]));
	for (int i = 0; i < OBJECTS * EACH; i++) {
		const struct shmcoord_completion done = loop_next(loop);
		const struct shmcoord_id *id = done.context;

		require_ok(done.result);
		require_ok(shmcoord_sem_release(sems[(id - ids) % OBJECTS], id));
	}
	require_drained(loop);
	require_sound(segment);
}

/* The records of each semaphore's waiters are spread over the whole table. */
TEST(deleting_an_object_ends_each_of_its_many_requests)
{
	enum {
		EACH = 700,
		SPACING = 20
	};
	struct shmcoord_id id;

	arrange(0);
	struct shmcoord_sem *other = make_sem(segment, "other", 0);
	for (int i = 0; i < EACH * SPACING; i++)
		ask(loop, i % SPACING == 0 ? sem : other, &id);
	require_ok(shmcoord_object_delete(segment, "pool", 0));
	for (int i = 0; i < EACH; i++)
		require_error(loop_next(loop).result, -EIDRM, "deleted");
	require_drained(loop);
	require_equal(count_waiters(segment, "other"), EACH * (SPACING - 1));
}

TEST(the_limit_of_waiters_is_reached_and_refused)
{
	cap_resources(20, 256);
	struct shmcoord_id id;
	int64_t last = 0;

	arrange(0);
	for (int i = 0; i < SHMCOORD_WAITERS_MAX; i++)
		last = ask(loop, sem, &id);
	require_error(shmcoord_sem_acquire_async(sem, 1, PATIENCE, 1, 0, &id, loop->async, NULL),
		      -ENOSPC, "65536");
	require_ok(shmcoord_async_cancel(loop->async, last));
	ask(loop, sem, &id);
	undo_now(loop);
	require_equal(count_waiters(segment, "pool"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_request_outlives_the_handle_of_its_object),
		ENTRY(closing_a_queue_withdraws_requests_and_gives_back_grants),
		ENTRY(closing_the_segment_cancels_what_was_not_collected),
		ENTRY(destroying_the_segment_ends_requests),
		ENTRY(signals_end_a_wait_only_on_an_interruptible_segment),
		ENTRY(a_forked_child_has_an_empty_queue_of_its_own),
		ENTRY(listeners_stay_with_the_parent_of_a_fork),
		ENTRY(ten_thousand_requests_share_one_thread),
		ENTRY(deleting_an_object_ends_each_of_its_many_requests),
		ENTRY(the_limit_of_waiters_is_reached_and_refused),
	};
	return RUN_TESTS(tests);
}
