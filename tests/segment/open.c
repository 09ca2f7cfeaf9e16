/* SPDX-License-Identifier: MIT */
/* Creating, naming, refusing and destroying a segment. */
#include <fcntl.h>
#include <sys/stat.h>

#include "../support/support.h"

static const struct shmcoord_options defaults = {0};

TEST(a_new_segment_is_private_and_small)
{
	struct shmcoord *segment = NULL;
	struct stat status;

	require_ok(shmcoord_open(test_segment(), NULL, &segment));
	require_text(shmcoord_path(segment), test_segment());
	require_equal(inspect(segment, NULL)->max_size, SHMCOORD_SIZE_DEFAULT);
	require_ok(shmcoord_tick(segment));
	require_ok(shmcoord_sync(segment));
	require_sound(segment);
	shmcoord_close(segment);
	require_ok(stat(test_segment(), &status));
	require_equal(status.st_mode & 07777, 0600);
	require_range(status.st_blocks * 512, 1, 1 << 20);
}

TEST(a_segment_outlives_its_users_and_keeps_its_creators_options)
{
	const struct shmcoord_options first = {.max_size = 2 << 20, .mode = 0640};
	const struct shmcoord_options second = {.max_size = 8 << 20, .mode = 0666};
	struct shmcoord *segment = open_segment_at(test_segment(), first);

	make_sem(segment, "pool", 3);
	undo_now(segment);
	segment = open_segment_at(test_segment(), second);
	require_equal(permits_of(open_sem(segment, "pool")), 3);
	require_equal(inspect(segment, NULL)->max_size, first.max_size);
	require_equal(inspect(segment, NULL)->mode, first.mode);
}

static void remove_file(void *path)
{
	unlink(path);
}

TEST(a_bare_name_is_under_dev_shm)
{
	char *path = test_memory(128);

	(void)snprintf(path, 128, "%s.bare", test_directory());
	defer(remove_file, path);
	require_text(shmcoord_path(open_segment_at(basename(path), defaults)), path);
	require_ok(shmcoord_destroy(basename(path)));
	require_equal(access(path, F_OK), -1);
}

TEST(no_name_means_the_environments)
{
	require_text(shmcoord_path(open_segment_at(NULL, defaults)), test_segment());
	require_ok(shmcoord_destroy(NULL));
	require_equal(access(test_segment(), F_OK), -1);
}

static void open_relative_and_move(void *unused)
{
	(void)unused;
	require_ok(chdir(test_directory()));
	struct shmcoord *segment = open_segment_at("./segment", defaults);
	require_ok(chdir("/"));
	require_text(shmcoord_path(segment), test_segment());
	require_ok(shmcoord_tick(segment));
}

TEST(a_relative_path_becomes_absolute)
{
	child_run(open_relative_and_move, NULL);
}

TEST(a_missing_segment_is_created_only_if_wanted)
{
	const char *path = test_segment();

	require_error(try_open(path, (struct shmcoord_options){.flags = SHMCOORD_EXISTING}),
		      -ENOENT, path);
	require_error(try_open(path, (struct shmcoord_options){.flags = SHMCOORD_READ_ONLY}),
		      -ENOENT, path);
	require_error(shmcoord_destroy(path), -ENOENT, path);
	require_error(try_open(test_file("nowhere/segment"), defaults), -ENOENT, "nowhere");
	require_equal(access(path, F_OK), -1);
}

TEST(bad_options_create_nothing)
{
	static const struct shmcoord_options bad[] = {
		{.flags = UINT64_C(1) << 40},
		{.max_size = SHMCOORD_SIZE_MIN - 1},
		{.max_size = SHMCOORD_SIZE_MAX + 1},
		{.mode = 010000},
	};
	static const char *const causes[] = {"flag", "size", "size", "mode"};
	struct shmcoord *segment = NULL;

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		require_error(try_open(test_segment(), bad[i]), -EINVAL, causes[i]);
	require_error(shmcoord_open(test_segment(), &defaults, &segment), -EINVAL, "size");
	require_error(try_open("", defaults), -EINVAL, "empty");
	require_equal(access(test_segment(), F_OK), -1);
}

TEST(options_from_a_later_release_work_unless_they_use_a_new_field)
{
	struct {
		struct shmcoord_options known;
		uint64_t unknown;
	} later = {{.size = sizeof(later)}, 1};
	struct shmcoord *segment = NULL;

	require_equal(shmcoord_open(test_segment(), &later.known, &segment), -EINVAL);
	later.unknown = 0;
	require_ok(shmcoord_open(test_segment(), &later.known, &segment));
	shmcoord_close(segment);
}

TEST(a_file_that_is_no_segment_is_left_alone)
{
	static const size_t sizes[] = {0, 5, 1 << 20};
	char *text = test_memory(1 << 20);

	memset(text, 'x', 1 << 20);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		write_file(test_segment(), text, sizes[i]);
		require_error(try_open(test_segment(), defaults), -EINVAL, "not a");
		require_error(shmcoord_destroy(test_segment()), -EINVAL, test_segment());
		require_equal(file_size(test_segment()), sizes[i]);
		require_ok(memcmp(read_file(test_segment()), text, sizes[i]));
	}
}

TEST(a_pipe_or_a_directory_is_refused_without_a_hang)
{
	const struct shmcoord_options look = {.flags = SHMCOORD_READ_ONLY};

	require_ok(mkfifo(test_segment(), 0600));
	require_error(try_open(test_segment(), defaults), -EINVAL, test_segment());
	require_error(try_open(test_segment(), look), -EINVAL, test_segment());
	require_error(shmcoord_destroy(test_segment()), -EINVAL, test_segment());
	require_error(try_open(test_directory(), defaults), -EINVAL, test_directory());
	require_error(shmcoord_destroy(test_directory()), -EINVAL, test_directory());
}

TEST(an_unknown_format_is_refused_and_destroyed_only_if_unused)
{
	const off_t format_offset = 8;

	struct shmcoord *user = open_segment(SHMCOORD_NO_THREAD);
	const int file = open(test_segment(), O_WRONLY | O_CLOEXEC);
	require_equal(pwrite(file, &(char){99}, 1, format_offset), 1);
	require_ok(close(file));
	require_error(try_open(test_segment(), defaults), -EPROTO, "99");
	require_equal(shmcoord_destroy(test_segment()), -EPROTO);
	undo_now(user);
	require_ok(shmcoord_destroy(test_segment()));
}

TEST(a_truncated_segment_is_refused_and_can_be_destroyed)
{
	require_ok(try_open(test_segment(), defaults));
	require_ok(truncate(test_segment(), 8192));
	require_error(try_open(test_segment(), defaults), -EUCLEAN, "damaged");
	require_ok(shmcoord_destroy(test_segment()));
	require_ok(try_open(test_segment(), defaults));
}

TEST(destroying_clears_what_an_earlier_segments_killed_user_left)
{
	undo_now(open_segment(SHMCOORD_NO_THREAD));
	struct child *user = start_holder((struct request){.name = "guard", .mutex = true});

	child_stop(user);
	require_ok(shmcoord_destroy(test_segment()));
	child_kill(user);
	undo_now(open_segment(SHMCOORD_NO_THREAD));
	require_ok(shmcoord_destroy(test_segment()));
	require_ok(rmdir(test_directory()));
	require_ok(mkdir(test_directory(), 0700));
}

TEST(destroying_wakes_waiters_and_frees_the_name)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	struct shmcoord_id id = take_permit(sem);
	int32_t count = 0;

	require_ok(shmcoord_mutex_acquire(mutex, 0));
	struct child *for_sem = start_waiter(segment, (struct request){.name = "pool"});
	struct child *for_mutex =
		start_waiter(segment, (struct request){.name = "guard", .mutex = true});
	require_ok(shmcoord_destroy(test_segment()));
	require_equal(child_hear(for_sem), -EIDRM);
	require_equal(child_hear(for_mutex), -EIDRM);

	require_error(shmcoord_tick(segment), -EIDRM, "destroyed");
	require_equal(shmcoord_sem_renew(sem, &id, PATIENCE), -EIDRM);
	require_equal(shmcoord_sem_release(sem, &id), -EIDRM);
	require_equal(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id), -EIDRM);
	require_equal(shmcoord_sem_set_permits(sem, 2), -EIDRM);
	require_equal(shmcoord_sem_permits(sem, &count), -EIDRM);
	require_equal(shmcoord_sem_held(sem, &count), -EIDRM);
	require_equal(shmcoord_sem_available(sem, &count), -EIDRM);
	require_equal(shmcoord_mutex_release(mutex), -EIDRM);
	require_equal(shmcoord_mutex_acquire(mutex, 0), -EIDRM);
	require_equal(shmcoord_sem_open(segment, "other", 0, &sem), -EIDRM);
	require_equal(inspect(open_segment(0), NULL)->object_count, 0);
}

TEST(a_removed_segment_keeps_its_name_until_its_users_leave)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	const struct shmcoord_id id = take_permit(sem);

	require(!inspect(segment, NULL)->orphaned);
	require_ok(unlink(test_segment()));
	require_error(try_open(test_segment(), defaults), -EBUSY, "removed");
	require_ok(try_open(test_file("neighbour"), defaults));
	require_error(shmcoord_tick(segment), -ENOLINK, "removed");
	require(inspect(segment, NULL)->orphaned);
	require_ok(shmcoord_sem_release(sem, &id));
	require_free(sem, 1);
	undo_now(segment);
	require_ok(try_open(test_segment(), defaults));
}

static void create_and_add(void *unused)
{
	(void)unused;
	hear_parent();
	struct shmcoord_sem *sem = open_sem(open_segment(0), "pool");
	require_ok(shmcoord_sem_add_permits(sem, 1));
}

TEST(racing_creators_share_one_segment)
{
	struct child *creators[4];

	for (int round = 0; round < 20; round++) {
		fixture_reset();
		for (size_t i = 0; i < COUNT_OF(creators); i++)
			creators[i] = child_start(create_and_add, NULL);
		for (size_t i = 0; i < COUNT_OF(creators); i++)
			child_tell(creators[i], 0);
		for (size_t i = 0; i < COUNT_OF(creators); i++)
			child_join(creators[i]);
		require_free(open_sem(open_segment(0), "pool"), COUNT_OF(creators));
	}
}

TEST(bad_object_names_are_refused)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = NULL;
	struct shmcoord_mutex *mutex = NULL;
	char name[SHMCOORD_NAME_MAX + 2] = "";

	require_error(shmcoord_sem_open(segment, name, 0, &sem), -EINVAL, "empty");
	require_error(shmcoord_mutex_open(segment, name, 0, &mutex), -EINVAL, "empty");
	memset(name, 'n', SHMCOORD_NAME_MAX + 1);
	require_error(shmcoord_sem_open(segment, name, 0, &sem), -ENAMETOOLONG, "255");
	require_error(shmcoord_mutex_open(segment, name, 0, &mutex), -ENAMETOOLONG, "255");
	require_error(shmcoord_sem_open(segment, "absent", SHMCOORD_EXISTING, &sem), -ENOENT,
		      "absent");
	require_error(shmcoord_mutex_open(segment, "absent", SHMCOORD_EXISTING, &mutex), -ENOENT,
		      "absent");
	require_error(shmcoord_sem_open(segment, "pool", 0x8000, &sem), -EINVAL, "flag");
	require_equal(inspect(segment, NULL)->object_count, 0);

	name[SHMCOORD_NAME_MAX] = '\0';
	open_sem(segment, name);
	open_mutex(segment, "\xff/ \n");
	require_text(inspect_object(segment, name)->name, name);
	require_error(shmcoord_mutex_open(segment, name, 0, &mutex), -EEXIST, "semaphore");
	require_error(shmcoord_sem_open(segment, "\xff/ \n", 0, &sem), -EEXIST, "mutex");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_new_segment_is_private_and_small),
		ENTRY(a_segment_outlives_its_users_and_keeps_its_creators_options),
		ENTRY(a_bare_name_is_under_dev_shm),
		ENTRY(no_name_means_the_environments),
		ENTRY(a_relative_path_becomes_absolute),
		ENTRY(a_missing_segment_is_created_only_if_wanted),
		ENTRY(bad_options_create_nothing),
		ENTRY(options_from_a_later_release_work_unless_they_use_a_new_field),
		ENTRY(a_file_that_is_no_segment_is_left_alone),
		ENTRY(a_pipe_or_a_directory_is_refused_without_a_hang),
		ENTRY(an_unknown_format_is_refused_and_destroyed_only_if_unused),
		ENTRY(a_truncated_segment_is_refused_and_can_be_destroyed),
		ENTRY(destroying_clears_what_an_earlier_segments_killed_user_left),
		ENTRY(destroying_wakes_waiters_and_frees_the_name),
		ENTRY(a_removed_segment_keeps_its_name_until_its_users_leave),
		ENTRY(racing_creators_share_one_segment),
		ENTRY(bad_object_names_are_refused),
	};

	return RUN_TESTS(tests);
}
