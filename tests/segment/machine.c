/* SPDX-License-Identifier: MIT */
/* Other users, the default name and a full file system. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "../support/support.h"

enum {
	OWNER = 61001,
	MEMBER = 61002,
	OUTSIDER = 61003,
	TEAM = 61100,
	STRANGERS = 61101
};

static const struct shmcoord_options defaults = {0};

static void create_for_team(void *unused)
{
	const struct shmcoord_options options = {
		.flags = SHMCOORD_SET_GROUP, .mode = 0660, .group = TEAM};

	(void)unused;
	umask(077);
	make_sem(open_segment_at(test_segment(), options), "pool", 1);
	require_ok(chown(test_segment(), OWNER, (gid_t)-1));
}

static void act_as_member(void *unused)
{
	(void)unused;
	become_user(MEMBER, TEAM);
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = open_sem(segment, "pool");
	require_error(shmcoord_destroy(test_segment()), -EPERM, test_segment());
	take_permit(sem);
	require_equal(inspect_object(segment, "pool")->holders[0]->process->uid, MEMBER);
}

static void act_as_outsider(void *unused)
{
	(void)unused;
	become_user(OUTSIDER, STRANGERS);
	require_error(try_open(test_segment(), defaults), -EACCES, test_segment());
	require_error(try_open(test_segment(), defaults), -EACCES, "61001");
	require_error(try_open(test_segment(), defaults), -EACCES, "660");
	require_error(shmcoord_destroy(test_segment()), -EACCES, test_segment());
}

TEST(a_group_shares_a_segment_whatever_the_umask)
{
	need_root();
	require_ok(chmod(test_directory(), 01777));
	child_run(create_for_team, NULL);
	child_run(act_as_member, NULL);
	child_run(act_as_outsider, NULL);
	require_free(open_sem(open_segment(0), "pool"), 1);
}

static void drop_privileges_and_acquire(void *segment)
{
	require_ok(shmcoord_tick(segment));
	become_user(OUTSIDER, STRANGERS);
	require_free(make_sem(segment, "large", 20000), 20000);
}

static void drop_privileges_too_early(void *segment)
{
	become_user(OUTSIDER, STRANGERS);
	require_equal(shmcoord_tick(segment), -EACCES);
}

TEST(a_forked_child_attaches_before_it_drops_privileges)
{
	need_root();
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	child_run(drop_privileges_and_acquire, segment);
	child_run(drop_privileges_too_early, segment);
}

static void mount_tmpfs(const char *directory, const char *options)
{
	enter_private_mounts();
	require_ok(mount("tmpfs", directory, "tmpfs", 0, options));
}

static void use_default_name(void *unused)
{
	const char *path = "/dev/shm/shmcoord-0";

	(void)unused;
	mount_tmpfs("/dev/shm", "mode=1777");
	require_ok(unsetenv("SHMCOORD_SEGMENT"));
	struct shmcoord *segment = open_segment_at(NULL, defaults);
	require_text(shmcoord_path(segment), path);
	undo_now(segment);

	require_ok(chown(path, OUTSIDER, STRANGERS));
	require_ok(chmod(path, 0666));
	require_error(try_open(NULL, defaults), -EACCES, "61003");

	require_ok(unlink(path));
	require_ok(try_open("another", defaults));
	require_ok(symlink("another", path));
	require_ok(lchown(path, OUTSIDER, STRANGERS));
	require_error(try_open(NULL, defaults), -EACCES, path);
}

TEST(another_users_file_at_the_default_name_is_refused)
{
	need_root();
	need_mounts();
	child_run(use_default_name, NULL);
}

static void fill_file_system(void *unused)
{
	(void)unused;
	mount_tmpfs(test_directory(), "size=16k");
	require_error(try_open(test_segment(), defaults), -ENOSPC, "full");
	require_equal(access(test_segment(), F_OK), -1);

	mount_tmpfs(test_directory(), "size=1m");
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 2);
	require_error(shmcoord_sem_set_permits(sem, SHMCOORD_PERMITS_MAX), -ENOSPC, "full");
	int result = 0;
	for (int i = 0; result == 0; i++) {
		struct shmcoord_mutex *mutex = NULL;
		char name[16];

		(void)snprintf(name, sizeof(name), "%d", i);
		result = shmcoord_mutex_open(segment, name, 0, &mutex);
		shmcoord_mutex_close(mutex);
	}
	require_error(result, -ENOSPC, "full");
	require_free(sem, 2);
	require_sound(segment);
}

TEST(a_full_file_system_is_an_error_and_no_signal)
{
	need_mounts();
	child_run(fill_file_system, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_group_shares_a_segment_whatever_the_umask),
		ENTRY(a_forked_child_attaches_before_it_drops_privileges),
		ENTRY(another_users_file_at_the_default_name_is_refused),
		ENTRY(a_full_file_system_is_an_error_and_no_signal),
	};

	return RUN_TESTS(tests);
}
