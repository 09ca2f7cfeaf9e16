/* SPDX-License-Identifier: MIT */
/* Slow is not dead. This takes 30 s and no CPU, so it is a program of its own. */
#include "../support/support.h"

TEST(a_holder_stopped_for_30_seconds_keeps_its_holds)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	const struct request requests[] = {{.name = "pool"}, {.name = "guard", .mutex = true}};
	struct child *holders[2];
	struct child *waiters[2];

	make_sem(segment, "pool", 1);
	for (size_t i = 0; i < 2; i++) {
		holders[i] = start_holder(requests[i]);
		waiters[i] = start_waiter(segment, requests[i]);
		child_stop(holders[i]);
	}
	sleep_until(now() + SHMCOORD_SEC(30));
	require_ok(shmcoord_tick(segment));
	for (size_t i = 0; i < 2; i++) {
		const struct shmcoord_object_info *object =
			inspect_object(segment, requests[i].name);

		require_equal(object->holder_count, 1);
		require_equal(object->holders[0]->process->pid, holders[i]->pid);
		require(object->holders[0]->process->stopped);
		require(!child_has_spoken(waiters[i]));
		child_resume(holders[i]);
		require_ok(actor_release(holders[i]));
		require_ok(child_hear(waiters[i]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_holder_stopped_for_30_seconds_keeps_its_holds),
	};

	return RUN_TESTS(tests);
}
