/* SPDX-License-Identifier: MIT */
/* Segments on overlayfs, on a disk, and on file systems that are small, full or unfit. */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "belongings.h"

static const struct shmcoord_options defaults = {0};

static void hold_then_fork(void *unused)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	(void)unused;
	take_permit(open_sem(segment, "pool"));
	/* The grandchild outlives us, until our parent's end of the channel closes. */
	if (fork() == 0) {
		tell_parent(0);
		hear_parent();
		_exit(EXIT_SUCCESS);
	}
	linger();
}

/* Whatever is mounted at the test's directory keeps holds for just as long as their holders. */
static void require_life_and_death(void)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct estate *estate = test_memory(sizeof(*estate));
	struct shmcoord_id id;

	struct child *holder = child_start(hold_then_fork, NULL);
	child_hear(holder);
	child_stop(holder);
	require_ok(shmcoord_tick(segment));
	require_equal(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id), -ETIMEDOUT);
	struct child *waiter = start_waiter(segment, (struct request){.name = "pool"});
	child_kill(holder);
	require_ok(child_hear(waiter));
	child_tell(holder, 0);
	child_kill(waiter);
	require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &id));

	/* The second round reuses the pages of the first. */
	for (uint32_t i = 0; i < 2 * KINDS; i++) {
		belonging_add(segment, estate, 1 + i % KINDS);
		estate->all[i].deleted = i < KINDS;
		if (i < KINDS)
			require_ok(shmcoord_object_delete(segment,
							  belonging_name(&estate->all[i], 0), 0));
	}
	require_ok(shmcoord_sync(segment));
	estate_promise(estate);
	require_promised(open_segment(SHMCOORD_READ_ONLY), estate, false);
	require_sound(segment);

	require_ok(unlink(test_segment()));
	require_equal(shmcoord_tick(segment), -ENOLINK);
	require_equal(try_open(test_segment(), defaults), -EBUSY);
}

static void mount_overlay(void)
{
	char options[512];

	(void)snprintf(options, sizeof(options), "lowerdir=%s,upperdir=%s,workdir=%s",
		       test_file("lower"), test_file("upper"), test_file("work"));
	enter_private_mounts();
	require_ok(mount("overlay", test_directory(), "overlay", 0, options));
}

static void make_layers(void)
{
	need_mounts();
	require_ok(mkdir(test_file("lower"), 0700));
	require_ok(mkdir(test_file("upper"), 0700));
	require_ok(mkdir(test_file("work"), 0700));
}

static void live_on_overlay(void *unused)
{
	(void)unused;
	mount_overlay();
	require_life_and_death();
}

TEST(on_overlayfs)
{
	make_layers();
	child_run(live_on_overlay, NULL);
}

static void open_from_image(void *unused)
{
	(void)unused;
	mount_overlay();
	struct shmcoord_sem *sem = open_sem(open_segment(SHMCOORD_NO_THREAD), "pool");
	require_free(sem, 2);
	struct child *holder = start_holder((struct request){.name = "pool"});
	require_free(sem, 1);
	child_kill(holder);
	require_free(sem, 2);
}

TEST(a_segment_in_a_containers_image_has_its_limits_and_no_holders)
{
	make_layers();
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	make_sem(segment, "pool", 2);
	start_holder((struct request){.name = "pool"});
	write_file(test_file("lower/segment"), read_file(test_segment()),
		   file_size(test_segment()));
	child_run(open_from_image, NULL);
}

static void live_on_disk(void *directory)
{
	enter_private_mounts();
	require_ok(mount(directory, test_directory(), "", MS_BIND, NULL));
	require_life_and_death();
}

static void remove_directory(void *directory)
{
	require_ok(rmdir(directory));
}

/* It is ext4 wherever /var/tmp is. */
TEST(on_a_disk)
{
	static char directory[] = "/var/tmp/shmcoord-test-XXXXXX";

	need_mounts();
	require(mkdtemp(directory) != NULL);
	defer(remove_directory, directory);
	child_run(live_on_disk, directory);
}

static int ignore_task(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	return 1;
}

static void fill_up(const char *path)
{
	const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	static const char block[65536];

	require(file >= 0);
	while (write(file, block, sizeof(block)) > 0)
		;
	require_equal(errno, ENOSPC);
	require_ok(close(file));
}

/* Each of these writes to pages that it was given earlier, and has not touched yet. */
static void use_without_room(struct shmcoord *segment, struct shmcoord_journal *journal,
			     struct shmcoord_wheel *wheel)
{
	static const char payload[4000];
	struct shmcoord_journal *another = NULL;
	int result = 0;

	require_ok(shmcoord_trace(segment, "pool", true));
	require_free(open_sem(segment, "pool"), 5000);
	for (int i = 0; i < 1500; i++)
		require(shmcoord_journal_append(journal, 0, 0, payload, sizeof(payload), 0) >= 0);
	while ((result = shmcoord_wheel_add(wheel, 0, "job", payload, 100, NULL)) == 0)
		;
	require_error(result, -ENOSPC, "full");
	require_ok(shmcoord_wheel_handle(wheel, "job", ignore_task, NULL));
	require_ok(shmcoord_wheel_drain(wheel, PATIENCE));
	require_error(shmcoord_journal_open(segment, "more", 0, NULL, &another), -ENOSPC, "full");
	require_error(shmcoord_object_copy(segment, "pool", NULL, "copy", 0), -ENOSPC, "full");
}

static void run_out_of_room(void *unused)
{
	struct shmcoord_journal *journal = NULL;
	struct shmcoord_journal *another = NULL;
	struct shmcoord_wheel *wheel = NULL;
	struct shmcoord_id id;

	(void)unused;
	enter_private_mounts();
	require_ok(mount("tmpfs", test_directory(), "tmpfs", 0, "size=64m"));
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *large = make_sem(segment, "large", SHMCOORD_PERMITS_MAX);
	make_sem(segment, "pool", 5000);
	require_ok(shmcoord_journal_open(segment, "log", 0, NULL, &journal));
	require_ok(shmcoord_wheel_open(segment, "jobs", 0, NULL, &wheel));
	fill_up(test_file("ballast"));
	use_without_room(segment, journal, wheel);

	/* What a deletion gives back may be taken by others before it is wanted again. */
	undo_now(large);
	require_ok(shmcoord_object_delete(segment, "large", 0));
	fill_up(test_file("ballast"));
	require_error(shmcoord_journal_open(segment, "more", 0, NULL, &another), -ENOSPC, "full");
	require_sound(open_segment(SHMCOORD_READ_ONLY));
	struct shmcoord_sem *gate = make_sem(segment, "gate", 0);
	require_error(shmcoord_sem_acquire(gate, 1, SHMCOORD_FOREVER, &id), -ENOSPC, "full");

	require_ok(unlink(test_file("ballast")));
	require_ok(shmcoord_journal_open(segment, "more", 0, NULL, &another));
	require_sound(segment);
}

TEST(every_kind_works_on_in_64_mib_that_others_have_filled)
{
	need_mounts();
	child_run(run_out_of_room, NULL);
}

static void create_on_ramfs(void *unused)
{
	(void)unused;
	enter_private_mounts();
	require_ok(mount("ramfs", test_directory(), "ramfs", 0, NULL));
	require_error(try_open(test_segment(), defaults), -EOPNOTSUPP, "reserve space");
	require_equal(access(test_segment(), F_OK), -1);
}

TEST(a_file_system_that_cannot_reserve_space_is_refused)
{
	need_mounts();
	child_run(create_on_ramfs, NULL);
}

static void look_through_read_only_mount(void *unused)
{
	(void)unused;
	enter_private_mounts();
	require_ok(mount(test_directory(), test_directory(), "", MS_BIND, NULL));
	require_ok(mount("", test_directory(), "", MS_REMOUNT | MS_BIND | MS_RDONLY, NULL));
	require_error(try_open(test_segment(), defaults), -EROFS, test_segment());
	require_equal(count_holders(open_segment(SHMCOORD_READ_ONLY), "pool"), 1);
}

TEST(a_read_only_mount_is_enough_to_look)
{
	need_mounts();
	take_permit(make_sem(open_segment(SHMCOORD_NO_THREAD), "pool", 1));
	child_run(look_through_read_only_mount, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(on_overlayfs),
		ENTRY(a_segment_in_a_containers_image_has_its_limits_and_no_holders),
		ENTRY(on_a_disk),
		ENTRY(every_kind_works_on_in_64_mib_that_others_have_filled),
		ENTRY(a_file_system_that_cannot_reserve_space_is_refused),
		ENTRY(a_read_only_mount_is_enough_to_look),
	};

	return RUN_TESTS(tests);
}
