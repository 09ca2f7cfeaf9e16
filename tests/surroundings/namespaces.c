/* SPDX-License-Identifier: MIT */
/* User, mount and time namespaces. tests/waiting/death.c has PID namespaces. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "../support/support.h"

#define LEASE SHMCOORD_MS(100)
#define HOUR SHMCOORD_SEC(3600)
#define USER 61001

static void try_unshare(void *flags)
{
	tell_parent(unshare(*(int *)flags) == 0);
}

static void need_namespace(int flags, const char *reason)
{
	if (!child_hear(child_start(try_unshare, &flags)))
		skip_because(reason);
}

static void hold_for_good(const char *path)
{
	struct shmcoord *segment = open_segment_at(path, (struct shmcoord_options){0});

	take_permit(open_sem(segment, "pool"));
	tell_parent(0);
	linger();
}

static void require_held_until_killed(void (*holder_body)(void *unused))
{
	struct shmcoord *segment = open_segment_at(
		test_segment(),
		(struct shmcoord_options){.flags = SHMCOORD_NO_THREAD, .mode = 0666});
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct child *holder = child_start(holder_body, NULL);

	child_hear(holder);
	require_equal(count_holders(segment, "pool"), 1);
	struct child *waiter = start_waiter(segment, (struct request){.name = "pool"});
	require(!child_has_spoken(waiter));
	child_kill(holder);
	require_ok(child_hear(waiter));
	require_ok(actor_release(waiter));
	require_free(sem, 1);
}

static void hold_as_unmapped_user(void *unused)
{
	(void)unused;
	become_user(USER, USER);
	require_ok(unshare(CLONE_NEWUSER));
	hold_for_good(test_segment());
}

static void try_user_namespace(void *unused)
{
	(void)unused;
	become_user(USER, USER);
	tell_parent(unshare(CLONE_NEWUSER) == 0);
}

TEST(a_holder_in_a_user_namespace)
{
	need_root();
	if (!child_hear(child_start(try_user_namespace, NULL)))
		skip_because("user namespaces are not allowed");
	require_ok(chmod(test_directory(), 0755));
	require_held_until_killed(hold_as_unmapped_user);
}

static void hold_through_another_path(void *unused)
{
	(void)unused;
	enter_private_mounts();
	require_ok(mount(test_directory(), "/var/tmp", "", MS_BIND, NULL));
	require_ok(mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL));
	hold_for_good("/var/tmp/segment");
}

TEST(a_holder_that_has_the_directory_mounted_elsewhere)
{
	need_mounts();
	require_held_until_killed(hold_through_another_path);
}

static void hold_through_the_file_alone(void *unused)
{
	(void)unused;
	enter_private_mounts();
	require_ok(mount("tmpfs", "/var/tmp", "tmpfs", 0, NULL));
	write_file("/var/tmp/alias", "", 0);
	require_ok(mount(test_segment(), "/var/tmp/alias", "", MS_BIND, NULL));
	hold_for_good("/var/tmp/alias");
}

TEST(a_holder_that_has_only_the_file_mounted)
{
	need_mounts();
	require_held_until_killed(hold_through_the_file_alone);
}

static void open_without_proc(void *unused)
{
	(void)unused;
	enter_private_mounts();
	require_ok(mount("tmpfs", "/proc", "tmpfs", 0, NULL));
	require(try_open(test_segment(), (struct shmcoord_options){0}) < 0);
	require(strstr(shmcoord_last_error(), "/proc") != NULL);
}

/* It comes first: a process that has read the boot id remembers it, and so do its children. */
TEST(without_proc_opening_names_the_cause)
{
	need_mounts();
	child_run(open_without_proc, NULL);
}

/* The caller's later children have a clock that differs by `offset`, a "seconds nanoseconds". */
static void shift_childrens_clock(const char *offset)
{
	char line[64];

	require_ok(unshare(CLONE_NEWTIME));
	const int length = snprintf(line, sizeof(line), "monotonic %s", offset);
	write_file("/proc/self/timens_offsets", line, (size_t)length);
}

static struct {
	const char *offset;
	struct shmcoord *inherited;
} shifted;

/* It finds an hour's lease that the host began, and takes a short one and a long one itself. */
static void lease_with_shifted_clock(void *unused)
{
	struct shmcoord *segment = shifted.inherited ? shifted.inherited : open_segment(0);
	struct shmcoord_sem *sem = open_sem(segment, "pool");
	struct shmcoord_id id;

	(void)unused;
	require_range(inspect_object(segment, "pool")->holders[0]->lease_left, HOUR - 2 * PATIENCE,
		      HOUR);
	require_ok(shmcoord_sem_acquire_many(sem, 1, 0, HOUR, SHMCOORD_DETACHED, &id));
	const int64_t start = now();
	require_ok(shmcoord_sem_acquire_many(sem, 1, 0, LEASE, SHMCOORD_DETACHED, &id));
	require_ok(shmcoord_sem_acquire_many(sem, 1, PATIENCE, HOUR, SHMCOORD_DETACHED, &id));
	require_range(now() - start, LEASE, PATIENCE);
}

static void run_shifted(void *body)
{
	shift_childrens_clock(shifted.offset);
	child_run(*(void (**)(void *))body, NULL);
}

static void create_pool(void *unused)
{
	(void)unused;
	make_sem(open_segment(SHMCOORD_NO_THREAD), "pool", 3);
}

static void share_leases(const char *offset, bool inherit)
{
	void (*body)(void *) = create_pool;
	struct shmcoord_id id;

	need_namespace(CLONE_NEWTIME, "a time namespace needs CAP_SYS_ADMIN");
	shifted.offset = offset;
	child_run(run_shifted, (void *)&body);
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	require_ok(shmcoord_sem_acquire(open_sem(segment, "pool"), 0, HOUR, &id));
	shifted.inherited = inherit ? segment : NULL;
	body = lease_with_shifted_clock;
	child_run(run_shifted, (void *)&body);

	const struct shmcoord_object_info *info = inspect_object(segment, "pool");
	require_equal(info->holder_count, 3);
	for (size_t i = 0; i < info->holder_count; i++)
		require_range(info->holders[i]->lease_left, HOUR - 2 * PATIENCE, HOUR);
}

TEST(a_clock_a_day_ahead_changes_no_lease)
{
	share_leases("86400 0", false);
}

/* The kernel allows no offset that would put the clock before the boot. */
TEST(a_clock_that_is_behind_changes_no_lease)
{
	char offset[32];

	(void)snprintf(offset, sizeof(offset), "%lld 500000000",
		       (long long)(-now() / SHMCOORD_SEC(1)));
	share_leases(offset, false);
}

TEST(an_inherited_handle_follows_its_child_into_a_time_namespace)
{
	share_leases("86400 0", true);
}

static void look_at_lease(void *segment)
{
	const struct shmcoord_object_info *info = inspect_object(segment, "pool");

	require_equal(info->holder_count, 1);
	require_range(info->holders[0]->lease_left, HOUR - 2 * PATIENCE, HOUR);
}

static void look_from_shifted_child(void *segment)
{
	shift_childrens_clock("86400 0");
	child_run(look_at_lease, segment);
}

TEST(so_does_one_that_only_looks)
{
	struct shmcoord_id id;

	need_namespace(CLONE_NEWTIME, "a time namespace needs CAP_SYS_ADMIN");
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	require_ok(shmcoord_sem_acquire(make_sem(segment, "pool", 1), 0, HOUR, &id));
	child_run(look_from_shifted_child, segment);
	child_run(look_from_shifted_child, open_segment(SHMCOORD_READ_ONLY));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(without_proc_opening_names_the_cause),
		ENTRY(a_holder_in_a_user_namespace),
		ENTRY(a_holder_that_has_the_directory_mounted_elsewhere),
		ENTRY(a_holder_that_has_only_the_file_mounted),
		ENTRY(a_clock_a_day_ahead_changes_no_lease),
		ENTRY(a_clock_that_is_behind_changes_no_lease),
		ENTRY(an_inherited_handle_follows_its_child_into_a_time_namespace),
		ENTRY(so_does_one_that_only_looks),
	};

	return RUN_TESTS(tests);
}
