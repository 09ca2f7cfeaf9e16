/* SPDX-License-Identifier: MIT */
/* Tokens never go back. This program's clock_gettime() replaces libc's, to step the wall clock. */
#include <stdatomic.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <time.h>

#include "lockers.h"

#define HOUR 3600

static _Atomic int wall_step;
static _Atomic int steady_step;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (syscall(SYS_clock_gettime, clock, time) != 0)
		return -1;
	if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
		time->tv_sec += wall_step;
	if (clock == CLOCK_MONOTONIC)
		time->tv_sec += steady_step;
	return 0;
}

static uint64_t wall_clock(void)
{
	struct timespec time = {0};

	require_ok(clock_gettime(CLOCK_REALTIME, &time));
	return (uint64_t)(SHMCOORD_SEC(time.tv_sec) + time.tv_nsec);
}

static void save_while_held(void *token)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_lock *lock = open_lock(segment, NAME);

	take_and_lapse(open_lock(segment, "lapsed"), "a");
	require_ok(shmcoord_tick(segment));
	/* Time passes that the segment has no note of. */
	steady_step = HOUR;
	*(uint64_t *)token = take_lock(lock, long_id(100, 'a'), SHMCOORD_FOREVER);
	write_file(test_file("saved"), read_file(test_segment()), file_size(test_segment()));
}

static void open_after_reboot(void *token)
{
	static const char boot_id[] = "01234567-89ab-4def-8123-456789abcdef\n";

	enter_private_mounts();
	write_file(test_file("boot_id"), boot_id, strlen(boot_id));
	require_ok(
		mount(test_file("boot_id"), "/proc/sys/kernel/random/boot_id", "", MS_BIND, NULL));
	wall_step = -HOUR;

	const struct shmcoord_options look = {.flags = SHMCOORD_READ_ONLY};
	require_owner(open_lock(open_segment_at(test_file("saved"), look), NAME), "", 0);
	struct shmcoord *segment =
		open_segment_at(test_file("saved"), (struct shmcoord_options){0});
	struct shmcoord_lock *lock = open_lock(segment, NAME);
	require_equal(shmcoord_lock_prolong(lock, long_id(100, 'a'), LONG_TTL), -ESTALE);
	require_equal(shmcoord_lock_prolong(open_lock(segment, "lapsed"), "a", LONG_TTL), -ESTALE);
	require(take_lock(open_lock(segment, "a newcomer"), "b", LONG_TTL) > *(uint64_t *)token);
	require(take_lock(lock, "b", LONG_TTL) > *(uint64_t *)token);
	require_sound(segment);
}

/* It comes first: a process reads its boot id once, and its children inherit that. */
TEST(a_reboot_voids_the_hold_and_sets_no_token_back)
{
	uint64_t *token = shared_memory(sizeof(*token));

	need_mounts();
	child_run(save_while_held, token);
	child_run(open_after_reboot, token);
}

TEST(they_follow_the_wall_clock_forward_but_not_back)
{
	wall_step = 0;
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_lock *lock = open_lock(segment, NAME);
	const uint64_t first = take_and_release(lock, "a");

	wall_step = HOUR;
	const uint64_t ahead = take_and_release(lock, "a");
	require(ahead > first + (uint64_t)SHMCOORD_SEC(HOUR - 1));

	wall_step = -HOUR;
	const uint64_t behind = take_and_release(lock, "a");
	require(behind > ahead);
	require(take_and_release(open_lock(segment, "a newcomer"), "a") > behind);
}

static uint64_t next_token(struct shmcoord *segment, const char *name, uint64_t last)
{
	const uint64_t token = take_and_release(open_lock(segment, name), "a");

	require(token > last);
	return token;
}

TEST(they_rise_across_every_operation_on_a_name)
{
	const struct shmcoord_options defaults = {0};
	void *dump = NULL;
	size_t size = 0;

	wall_step = HOUR;
	struct shmcoord *segment = open_segment(0);
	next_token(segment, "older", 0);
	uint64_t token = next_token(segment, NAME, 0);
	wall_step = 0;
	require_ok(shmcoord_object_delete(segment, NAME, 0));
	token = next_token(segment, NAME, token);
	require_ok(shmcoord_object_rename(segment, NAME, "aside", 0));
	token = next_token(segment, NAME, token);
	require_ok(shmcoord_object_rename(segment, "older", NAME, SHMCOORD_REPLACE));
	token = next_token(segment, NAME, token);

	require_ok(shmcoord_dump(segment, NAME, &dump, &size));
	defer(shmcoord_dump_free, dump);
	token = next_token(segment, NAME, token);
	require_equal(shmcoord_restore(segment, NAME, dump, size, 0, SHMCOORD_REPLACE), 1);
	token = next_token(segment, NAME, token);

	/* It is not granted in the segment between. */
	struct shmcoord *between = open_segment_at(test_file("between"), defaults);
	struct shmcoord *last = open_segment_at(test_file("last"), defaults);
	require_ok(shmcoord_object_move(segment, NAME, between, NAME, 0));
	require_ok(shmcoord_object_move(between, NAME, last, NAME, 0));
	next_token(last, NAME, token);
}

TEST(a_busy_lock_does_not_outrun_its_successor_in_a_new_segment)
{
	uint64_t last = 0;

	wall_step = 0;
	for (int round = 0; round < 5; round++) {
		struct shmcoord_lock *lock = open_lock(open_segment(0), NAME);
		for (int i = 0; i < 2000; i++) {
			const uint64_t before = wall_clock();
			const uint64_t token = take_and_release(lock, "a");
			require(token > last && token >= before / 1000);
			last = token;
		}
		require_ok(shmcoord_destroy(test_segment()));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_reboot_voids_the_hold_and_sets_no_token_back),
		ENTRY(they_follow_the_wall_clock_forward_but_not_back),
		ENTRY(they_rise_across_every_operation_on_a_name),
		ENTRY(a_busy_lock_does_not_outrun_its_successor_in_a_new_segment),
	};

	return RUN_TESTS(tests);
}
