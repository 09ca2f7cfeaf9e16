/* SPDX-License-Identifier: MIT */
/* A handle that a child inherits in another time namespace. */
#include <sched.h>

#include "wheels.h"

static struct shmcoord_wheel *wheel;

static int do_nothing(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	return 0;
}

static void add_for_now(void *unused)
{
	(void)unused;
	add_text(wheel, 0, "note", "a");
}

static void add_from_a_day_ahead(void *unused)
{
	static const char offset[] = "monotonic 86400 0";

	(void)unused;
	const bool allowed = unshare(CLONE_NEWTIME) == 0;
	if (allowed) {
		write_file("/proc/self/timens_offsets", offset, strlen(offset));
		child_run(add_for_now, NULL);
	}
	tell_parent(allowed);
}

TEST(a_childs_first_task_is_timed_by_the_clock_of_its_own_namespace)
{
	wheel = open_wheel(open_segment(SHMCOORD_NO_THREAD));
	require_ok(shmcoord_wheel_handle(wheel, "note", do_nothing, NULL));
	if (!child_hear(child_start(add_from_a_day_ahead, NULL)))
		skip_because("a time namespace needs CAP_SYS_ADMIN");
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_childs_first_task_is_timed_by_the_clock_of_its_own_namespace),
	};

	return RUN_TESTS(tests);
}
