/* SPDX-License-Identifier: MIT */
/* What keeps a participant alive and what ends it: fork, exec, exit and descriptors. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "../support/support.h"

static struct shmcoord *segment;
static struct shmcoord_sem *sem;
static struct shmcoord_mutex *mutex;
static struct shmcoord_id id;

static void attach(uint64_t flags)
{
	segment = open_segment(flags);
	sem = make_sem(segment, "pool", 1);
	mutex = open_mutex(segment, "guard");
}

static void take_both(void)
{
	id = take_permit(sem);
	require_ok(shmcoord_mutex_acquire(mutex, 0));
}

static void require_both_held(void)
{
	struct shmcoord_id other;

	require_ok(shmcoord_tick(segment));
	require_equal(shmcoord_sem_acquire(sem, SHMCOORD_MS(5), SHMCOORD_FOREVER, &other),
		      -ETIMEDOUT);
	require_equal(shmcoord_mutex_acquire(mutex, SHMCOORD_MS(5)), -ETIMEDOUT);
	require_equal(held_of(sem), 1);
}

static void require_both_freed(void)
{
	require_equal(shmcoord_mutex_acquire(mutex, PATIENCE), SHMCOORD_OWNER_DIED);
	require_free(sem, 1);
	require_sound(segment);
}

TEST(closing_the_segment_releases_all_and_closing_an_object_nothing)
{
	attach(0);
	take_both();
	struct shmcoord *holder = segment;
	undo_now(sem);
	undo_now(mutex);
	attach(0);
	require_both_held();
	undo_now(holder);
	require_both_freed();
}

static void clean_up_after_parent(void *unused)
{
	(void)unused;
	require(!shmcoord_mutex_held_here(mutex));
	require_equal(shmcoord_sem_release(sem, &id), -EPERM);
	require_equal(shmcoord_sem_renew(sem, &id, 1), -EPERM);
	require_equal(shmcoord_mutex_release(mutex), -EPERM);
	require_both_held();
	shmcoord_close(segment);
}

static void close_at_once(void *unused)
{
	(void)unused;
	shmcoord_close(segment);
}

static void hold_and_fork(void *flags)
{
	attach(*(const uint64_t *)flags);
	take_both();
	child_run(clean_up_after_parent, NULL);
	child_run(close_at_once, NULL);
	require_both_held();
	require_ok(shmcoord_sem_release(sem, &id));
	require_ok(shmcoord_mutex_release(mutex));
}

TEST(a_forked_child_cannot_release_its_parents_holds)
{
	child_run(hold_and_fork, &(uint64_t){0});
	child_run(hold_and_fork, &(uint64_t){SHMCOORD_NO_THREAD});
}

static void hold_through_inherited_handles(void *unused)
{
	(void)unused;
	take_both();
	tell_parent(0);
	linger();
}

TEST(a_forked_childs_holds_are_its_own)
{
	attach(SHMCOORD_NO_THREAD);
	struct child *child = child_start(hold_through_inherited_handles, NULL);
	child_hear(child);
	require(!shmcoord_mutex_held_here(mutex));
	require_equal(inspect_object(segment, "pool")->holders[0]->process->pid, child->pid);
	require_both_held();
	child_kill(child);
	require_both_freed();
}

/* Leaves a child of its own, which lives until it is killed or the test's channel closes. */
static void hold_and_leave_orphan(void *with_lifeline)
{
	attach(0);
	take_both();
	if (*(const bool *)with_lifeline) {
		const int lifeline = shmcoord_lifeline(segment);

		require(lifeline >= 0);
		require_equal(fcntl(lifeline, F_GETFD), FD_CLOEXEC);
		require_equal(fcntl(lifeline, F_GETFL) & O_ACCMODE, O_RDONLY);
	}
	const pid_t orphan = fork();
	require(orphan >= 0);
	if (orphan == 0)
		tell_parent(getpid());
	hear_parent();
}

/* Returns the orphan, adopted by this process. */
static struct child *kill_holder_with_orphan(bool with_lifeline)
{
	require_ok(prctl(PR_SET_CHILD_SUBREAPER, 1));
	struct child *child = child_start(hold_and_leave_orphan, &with_lifeline);
	const pid_t orphan = (pid_t)child_hear(child);
	child_kill(child);
	child->pid = orphan;
	return child;
}

TEST(a_living_child_does_not_keep_its_dead_parents_holds)
{
	attach(SHMCOORD_NO_THREAD);
	struct child *orphan = kill_holder_with_orphan(false);
	require_both_freed();
	child_kill(orphan);
}

TEST(a_lifeline_keeps_a_dead_holders_holds)
{
	attach(SHMCOORD_NO_THREAD);
	struct child *orphan = kill_holder_with_orphan(true);
	require_both_held();
	child_kill(orphan);
	require_both_freed();
}

TEST(a_permit_can_be_renewed_for_as_long_as_its_lifeline_lasts)
{
	int64_t left = 0;

	attach(SHMCOORD_NO_THREAD);
	struct child *orphan = kill_holder_with_orphan(true);
	id = inspect_object(segment, "pool")->holders[0]->id;
	require_equal(shmcoord_sem_renew(sem, &id, PATIENCE), -EPERM);
	require_ok(shmcoord_sem_renew_for_holder(sem, &id, 2 * PATIENCE));
	require_ok(shmcoord_sem_lease_left(sem, &id, &left));
	require_range(left, PATIENCE, 2 * PATIENCE + DEADLINE_GRAIN);
	child_kill(orphan);
	require_both_freed();
	require_equal(shmcoord_sem_renew_for_holder(sem, &id, PATIENCE), -ESTALE);
}

static size_t count_threads(void)
{
	struct stat tasks;

	require_ok(stat("/proc/self/task", &tasks));
	return tasks.st_nlink - 2;
}

static void start_thread_late(void *unused)
{
	(void)unused;
	attach(SHMCOORD_NO_THREAD);
	take_both();
	const size_t threads = count_threads();
	require_ok(shmcoord_start_thread(segment));
	require_ok(shmcoord_start_thread(segment));
	require_equal(count_threads(), threads + 1);
	require_both_held();
	shmcoord_close(segment);
	await(count_threads() == threads);
}

TEST(a_keeper_can_be_started_late)
{
	child_run(start_thread_late, NULL);
	attach(SHMCOORD_NO_THREAD);
	require_both_freed();
}

TEST(a_lifeline_does_not_outlast_a_close)
{
	attach(0);
	take_both();
	const int lifeline = shmcoord_lifeline(segment);
	require(lifeline >= 0);
	undo_now(segment);
	attach(0);
	require_both_freed();
	require_ok(close(lifeline));
}

/* Runs `then` in a child that holds both. */
static void hold_and(void *then)
{
	attach(0);
	take_both();
	tell_parent(0);
	(*(void (**)(void))then)();
}

static struct child *start_holder_that(void (*then)(void))
{
	attach(SHMCOORD_NO_THREAD);
	struct child *child = child_start(hold_and, &then);
	child_hear(child);
	return child;
}

static void execute_sleep(void)
{
	execlp("sleep", "sleep", "1000", NULL);
	fail_now("cannot run sleep");
}

TEST(exec_ends_the_holds)
{
	struct child *child = start_holder_that(execute_sleep);

	require_both_freed();
	child_kill(child);
}

TEST(a_zombie_holds_nothing)
{
	struct child *child = start_holder_that(linger);

	require_ok(kill(child->pid, SIGKILL));
	require_both_freed();
	await(process_state(child->pid) == 'Z');
}

/* Closes all descriptors, and puts another file at their numbers. */
static void replace_descriptors(void)
{
	closefrom(STDERR_FILENO + 1);
	for (int i = 0; i < 32; i++)
		require(open(test_file("other"), O_RDWR | O_CREAT | O_CLOEXEC, 0600) >= 0);
	require_ok(raise(SIGSTOP));
	require_equal(held_of(open_sem(segment, "parents")), 1);
	(void)shmcoord_sem_set_permits(open_sem(segment, "large"), 100000);
	require_equal(file_size(test_file("other")), 0);
	require_ok(shmcoord_sem_release(sem, &id));
	shmcoord_close(segment);
	for (int i = 0; i < 32; i++)
		require_ok(close(STDERR_FILENO + 1 + i));
}

TEST(closing_and_reusing_every_descriptor_harms_nobody)
{
	struct child *child = start_holder_that(replace_descriptors);

	require(WIFSTOPPED(child_wait(child, WUNTRACED)));
	require_both_held();
	take_permit(make_sem(segment, "parents", 1));
	child_resume(child);
	child_join(child);
	require_both_freed();
}

TEST(closing_another_descriptor_or_handle_frees_nothing)
{
	attach(0);
	take_both();
	require_ok(close(open(test_segment(), O_RDWR | O_CLOEXEC)));
	undo_now(open_segment(0));
	attach(0);
	require_both_held();
}

static void *take_both_and_exit(void *unused)
{
	take_both();
	return unused;
}

TEST(holds_outlive_the_thread_that_took_them)
{
	pthread_t thread;

	attach(0);
	require_ok(pthread_create(&thread, NULL, take_both_and_exit, NULL));
	require_ok(pthread_join(thread, NULL));
	require_both_held();
	require_ok(shmcoord_sem_release(sem, &id));
	require_ok(shmcoord_mutex_release(mutex));
}

static int count_entries(const char *path)
{
	DIR *directory = opendir(path);
	int count = 0;

	require(directory != NULL);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static void count_threads_and_descriptors(void *unused)
{
	const int threads = count_entries("/proc/self/task");
	const int descriptors = count_entries("/proc/self/fd");

	(void)unused;
	struct shmcoord *without = open_segment(SHMCOORD_NO_THREAD);
	require_equal(count_entries("/proc/self/task"), threads);
	struct shmcoord *with = open_segment(0);
	require_equal(count_entries("/proc/self/task"), threads + 1);
	undo_now(with);
	undo_now(without);
	await(count_entries("/proc/self/task") == threads);
	require_equal(count_entries("/proc/self/fd"), descriptors);
}

TEST(a_handle_leaves_no_thread_or_descriptor_behind)
{
	child_run(count_threads_and_descriptors, NULL);
}

static void block_signal_and_take_it(void *unused)
{
	sigset_t signals;

	(void)unused;
	attach(0);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	require_ok(pthread_sigmask(SIG_BLOCK, &signals, NULL));
	require_ok(kill(getpid(), SIGTERM));
	require_equal(sigwaitinfo(&signals, NULL), SIGTERM);
}

TEST(the_keeper_takes_no_signals)
{
	child_run(block_signal_and_take_it, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(closing_the_segment_releases_all_and_closing_an_object_nothing),
		ENTRY(a_forked_child_cannot_release_its_parents_holds),
		ENTRY(a_forked_childs_holds_are_its_own),
		ENTRY(a_living_child_does_not_keep_its_dead_parents_holds),
		ENTRY(a_lifeline_keeps_a_dead_holders_holds),
		ENTRY(a_permit_can_be_renewed_for_as_long_as_its_lifeline_lasts),
		ENTRY(a_keeper_can_be_started_late),
		ENTRY(a_lifeline_does_not_outlast_a_close),
		ENTRY(exec_ends_the_holds),
		ENTRY(a_zombie_holds_nothing),
		ENTRY(closing_and_reusing_every_descriptor_harms_nobody),
		ENTRY(closing_another_descriptor_or_handle_frees_nothing),
		ENTRY(holds_outlive_the_thread_that_took_them),
		ENTRY(a_handle_leaves_no_thread_or_descriptor_behind),
		ENTRY(the_keeper_takes_no_signals),
	};

	return RUN_TESTS(tests);
}
