/* SPDX-License-Identifier: MIT */
/* The stated limits, reached and passed. */
#include <sys/resource.h>

#include "../support/support.h"

static int touch_mutex(struct shmcoord *segment, int number, unsigned flags)
{
	struct shmcoord_mutex *mutex = NULL;
	char name[16];

	(void)snprintf(name, sizeof(name), "m%d", number);
	const int result = shmcoord_mutex_open(segment, name, flags, &mutex);
	shmcoord_mutex_close(mutex);
	return result;
}

TEST(objects_up_to_the_limit)
{
	cap_resources(10, 256);
	struct shmcoord *segment = open_segment(0);
	struct shmcoord *earlier = open_segment(0);

	for (int i = 0; i < SHMCOORD_OBJECTS_MAX; i++)
		require_ok(touch_mutex(segment, i, 0));
	require_error(touch_mutex(segment, -1, 0), -ENOSPC, "65536");
	for (int i = 0; i < SHMCOORD_OBJECTS_MAX; i++)
		require_ok(touch_mutex(earlier, i, SHMCOORD_EXISTING));
	require_equal(inspect(segment, NULL)->object_count, SHMCOORD_OBJECTS_MAX);
	require_sound(segment);
}

TEST(permits_up_to_the_limit)
{
	cap_resources(10, 128);
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = make_sem(segment, "pool", SHMCOORD_PERMITS_MAX);
	struct shmcoord_id *ids = test_memory(SHMCOORD_PERMITS_MAX * sizeof(*ids));

	require_error(shmcoord_sem_add_permits(sem, 1), -ENOSPC, "1048576");
	require_free(sem, SHMCOORD_PERMITS_MAX);
	require_ok(
		shmcoord_sem_acquire_many(sem, SHMCOORD_PERMITS_MAX, 0, SHMCOORD_FOREVER, 0, ids));
	require_equal(available_of(sem), 0);
	require_ok(shmcoord_sem_release_many(sem, SHMCOORD_PERMITS_MAX, ids));
	require_equal(held_of(sem), 0);
	require_sound(segment);
}

TEST(participants_up_to_the_limit)
{
	cap_resources(20, 1536);
	const struct shmcoord_options options = {.flags = SHMCOORD_NO_THREAD, .max_size = 16 << 20};
	struct shmcoord *last = NULL;
	struct rlimit files;

	require_ok(getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	if (files.rlim_cur < (rlim_t)SHMCOORD_PARTICIPANTS_MAX * 4 ||
	    setrlimit(RLIMIT_NOFILE, &files) != 0)
		skip_because("the limit on open files is too low");

	for (int i = 0; i < SHMCOORD_PARTICIPANTS_MAX - 1; i++)
		last = open_segment_at(test_segment(), options);
	make_sem(last, "pool", 1);
	struct child *holder =
		start_holder((struct request){.name = "pool", .open_flags = SHMCOORD_NO_THREAD});
	require_error(try_open(test_segment(), options), -ENOSPC, "4096");

	/* The only place is the dead holder's, and its permit must not come with it. */
	child_kill(holder);
	require_free(open_sem(open_segment_at(test_segment(), options), "pool"), 1);
	require_sound(last);
}

TEST(a_segment_grows_to_its_ceiling_and_no_further)
{
	struct shmcoord *segment = open_segment_at(
		test_segment(), (struct shmcoord_options){.max_size = SHMCOORD_SIZE_MIN});
	struct shmcoord_sem *sem = make_sem(segment, "pool", 2);
	int count = 0;

	require_error(shmcoord_sem_set_permits(sem, SHMCOORD_PERMITS_MAX), -ENOSPC, "no room");
	while (touch_mutex(segment, count, 0) == 0)
		count++;
	require_error(touch_mutex(segment, count, 0), -ENOSPC, "no room");
	require_range(file_size(test_segment()), SHMCOORD_SIZE_MIN / 2, SHMCOORD_SIZE_MIN);
	require_equal(inspect(segment, NULL)->object_count, count + 1);
	require_free(sem, 2);
	require_sound(segment);
}

TEST(coming_and_going_uses_no_more_space)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	uint64_t memory = 0;

	make_sem(segment, "pool", 0);
	for (int round = 0; round < 100; round++) {
		child_kill(start_waiter(segment, (struct request){.name = "pool"}));
		require_ok(shmcoord_tick(segment));
		if (round == 10)
			memory = inspect(segment, NULL)->memory;
	}
	require_equal(inspect(segment, NULL)->memory, memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(objects_up_to_the_limit),
		ENTRY(permits_up_to_the_limit),
		ENTRY(participants_up_to_the_limit),
		ENTRY(a_segment_grows_to_its_ceiling_and_no_further),
		ENTRY(coming_and_going_uses_no_more_space),
	};

	return RUN_TESTS(tests);
}
