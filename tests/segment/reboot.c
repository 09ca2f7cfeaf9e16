/* SPDX-License-Identifier: MIT */
/* A saved segment, opened under another boot id. A process reads that once, so only children open.
 */
#include <sched.h>
#include <sys/mount.h>

#include "../support/support.h"

static void open_after_reboot(void *argument)
{
	static const char boot_id[] = "01234567-89ab-4def-8123-456789abcdef\n";
	const struct shmcoord_id *detached = argument;

	enter_private_mounts();
	write_file(test_file("boot_id"), boot_id, strlen(boot_id));
	require_ok(
		mount(test_file("boot_id"), "/proc/sys/kernel/random/boot_id", "", MS_BIND, NULL));
	require_ok(unshare(CLONE_NEWUTS));
	require_ok(sethostname("renamed", strlen("renamed")));

	struct shmcoord *observer = open_segment_at(
		test_file("saved"), (struct shmcoord_options){.flags = SHMCOORD_READ_ONLY});
	require_equal(count_holders(observer, "pool"), 0);
	struct shmcoord *segment =
		open_segment_at(test_file("saved"), (struct shmcoord_options){0});
	struct shmcoord_sem *sem = open_sem(segment, "pool");
	require_equal(count_waiters(segment, "pool"), 0);
	require_equal(shmcoord_sem_release(sem, detached), -ESTALE);
	require_free(sem, 3);
	require_equal(shmcoord_mutex_acquire(open_mutex(segment, "guard"), 0), SHMCOORD_OWNER_DIED);
	require_sound(segment);
}

static void save_while_in_use(void *detached)
{
	struct shmcoord_id id;

	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 3);
	take_permit(sem);
	require_ok(shmcoord_sem_acquire(sem, 0, SHMCOORD_SEC(3600), &id));
	require_ok(shmcoord_sem_acquire_many(sem, 1, 0, SHMCOORD_FOREVER, SHMCOORD_DETACHED,
					     detached));
	require_ok(shmcoord_mutex_acquire(open_mutex(segment, "guard"), 0));
	child_stop(start_waiter(segment, (struct request){.name = "pool"}));
	write_file(test_file("saved"), read_file(test_segment()), file_size(test_segment()));
}

TEST(a_reboot_ends_every_hold_and_keeps_the_limits)
{
	struct shmcoord_id *detached = shared_memory(sizeof(*detached));

	need_mounts();
	child_run(save_while_in_use, detached);
	child_run(open_after_reboot, detached);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_reboot_ends_every_hold_and_keeps_the_limits),
	};

	return RUN_TESTS(tests);
}
