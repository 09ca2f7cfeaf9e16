/* SPDX-License-Identifier: MIT */
/* Low limits on descriptors, address space, file size and threads. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "../support/support.h"

#define USER 61001
#define MIB ((rlim_t)1 << 20)

static const struct shmcoord_options defaults = {0};

static void limit(unsigned resource, rlim_t most)
{
	struct rlimit limits;

	require_ok(getrlimit(resource, &limits));
	limits.rlim_cur = most;
	require_ok(setrlimit(resource, &limits));
}

static int lowest_free_descriptor(void)
{
	const int descriptor = dup(STDERR_FILENO);

	require_ok(close(descriptor));
	return descriptor;
}

/* With whatever few it opens, it must guard its name and keep its holds as any handle does. */
static void open_with_few_descriptors(void *unused)
{
	const int lowest = lowest_free_descriptor();
	struct shmcoord *segment = NULL;

	(void)unused;
	for (int spare = 0; !segment; spare++) {
		require_range(spare, 0, 8);
		limit(RLIMIT_NOFILE, (rlim_t)lowest + (rlim_t)spare);
		const int result = shmcoord_open(test_segment(), NULL, &segment);
		limit(RLIMIT_NOFILE, 256);
		if (result != 0) {
			require_error(result, -EMFILE, "open files");
			require_equal(lowest_free_descriptor(), lowest);
		}
	}
	take_permit(make_sem(segment, "pool", 1));
	tell_parent(0);
	linger();
}

TEST(too_few_descriptors_is_an_error_that_leaks_none)
{
	child_hear(child_start(open_with_few_descriptors, NULL));
	struct shmcoord *segment = open_segment(0);
	require_ok(shmcoord_tick(segment));
	require_equal(count_holders(segment, "pool"), 1);
	undo_now(segment);
	require_ok(unlink(test_segment()));
	require_equal(try_open(test_segment(), defaults), -EBUSY);
}

static void create_with_few_descriptors(void *unused)
{
	const int lowest = lowest_free_descriptor();

	(void)unused;
	for (int spare = 0; spare < 8; spare++) {
		limit(RLIMIT_NOFILE, (rlim_t)lowest + (rlim_t)spare);
		const int result = try_open(test_segment(), defaults);
		require(result == -EMFILE || result == -EBUSY);
		require_equal(access(test_segment(), F_OK), -1);
	}
}

TEST(too_few_descriptors_do_not_hide_that_a_name_is_in_use)
{
	open_segment(SHMCOORD_NO_THREAD);
	require_ok(unlink(test_segment()));
	child_run(create_with_few_descriptors, NULL);
}

static void work_with_no_descriptor_to_spare(void *unused)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_id id;

	(void)unused;
	limit(RLIMIT_NOFILE, 0);
	require_free(make_sem(segment, "large", 5000), 5000);
	require_ok(shmcoord_sem_acquire(open_sem(segment, "pool"), PATIENCE, PATIENCE, &id));
	require_sound(segment);
}

TEST(an_open_handle_needs_no_more_descriptors)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	make_sem(segment, "pool", 1);
	struct child *holder = start_holder((struct request){.name = "pool"});
	struct child *waiter = child_start(work_with_no_descriptor_to_spare, NULL);
	await(count_waiters(segment, "pool") == 1);
	child_kill(holder);
	child_join(waiter);
}

static rlim_t address_space_in_use(void)
{
	char text[64] = "";
	const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);

	require(read(file, text, sizeof(text) - 1) > 0);
	require_ok(close(file));
	return strtoul(text, NULL, 10) * (rlim_t)getpagesize();
}

static void open_in_little_address_space(void *unused)
{
	(void)unused;
	limit(RLIMIT_AS, address_space_in_use() + 128 * MIB);
	require_error(try_open(test_file("large"), defaults), -ENOMEM, "ulimit -v");
	/* The advice is to create it smaller, so the attempt must have left nothing. */
	struct shmcoord *segment = open_segment_at(test_file("large"),
						   (struct shmcoord_options){.max_size = 16 * MIB});
	require_free(make_sem(segment, "pool", 1000), 1000);
	require_error(try_open(test_segment(), defaults), -ENOMEM, "ulimit -v");
}

TEST(too_little_address_space_is_an_error_with_a_remedy)
{
	undo_now(open_segment(SHMCOORD_NO_THREAD));
	child_run(open_in_little_address_space, NULL);
}

static void grow_past_file_size_limit(void *unused)
{
	(void)unused;
	limit(RLIMIT_FSIZE, 4096);
	const int result = try_open(test_segment(), defaults);
	limit(RLIMIT_FSIZE, 4 * MIB);
	require_error(result, -ENOSPC, "limit");
	struct shmcoord_sem *sem = make_sem(open_segment(0), "pool", 2);
	require_error(shmcoord_sem_set_permits(sem, SHMCOORD_PERMITS_MAX), -ENOSPC, "limit");
	require_free(sem, 2);
}

TEST(a_file_size_limit_is_an_error_and_no_signal)
{
	child_run(grow_past_file_size_limit, NULL);
}

static void open_with_no_thread_to_spare(void *unused)
{
	(void)unused;
	if (geteuid() == 0) /* whom the limit does not bind */
		become_user(USER, USER);
	limit(RLIMIT_NPROC, 0);
	require_error(try_open(test_segment(), defaults), -EAGAIN, "thread");
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	require_free(make_sem(segment, "pool", 1), 1);
	require_equal(inspect(segment, NULL)->process_count, 1);
}

TEST(a_host_that_may_start_no_thread_can_do_without)
{
	require_ok(chmod(test_directory(), 0777));
	child_run(open_with_no_thread_to_spare, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(too_few_descriptors_is_an_error_that_leaks_none),
		ENTRY(too_few_descriptors_do_not_hide_that_a_name_is_in_use),
		ENTRY(an_open_handle_needs_no_more_descriptors),
		ENTRY(too_little_address_space_is_an_error_with_a_remedy),
		ENTRY(a_file_size_limit_is_an_error_and_no_signal),
		ENTRY(a_host_that_may_start_no_thread_can_do_without),
	};

	return RUN_TESTS(tests);
}
