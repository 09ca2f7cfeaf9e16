/* SPDX-License-Identifier: MIT */
/* A lock passes between namesakes while a burier of the first is stopped just before its swap. */
#include "lockers.h"
#include "../support/tracer.h"

static struct shmcoord *segment;
static struct shmcoord_lock *lock;

static void tie(void *unused)
{
	(void)unused;
	for (int i = 0; i < 2; i++)
		require_ok(shmcoord_lock_acquire_tied(lock, "id", 0, SHMCOORD_FOREVER, NULL));
	tell_parent(0);
	linger();
}

static struct child *start_tied(void)
{
	struct child *child = child_start(tie, NULL);

	child_hear(child);
	return child;
}

static void untie(void)
{
	require_ok(shmcoord_lock_acquire(lock, "id", 0, SHMCOORD_FOREVER, NULL));
}

static void bury(void)
{
	require_ok(shmcoord_tick(segment));
}

static void be_traced(void *argument)
{
	void (**function)(void) = argument;

	owner_of(lock); /* which attaches */
	tell_parent(0);
	tracer_offer();
	(*function)();
}

static struct child *start_traced(void (*function)(void))
{
	struct child *child = child_start(be_traced, &function);

	child_hear(child);
	return child;
}

/* lock cmpxchg16b, with any registers. */
static bool is_wide_swap(uintptr_t pc)
{
	const unsigned char *code = (const unsigned char *)pc;

	return code[0] == 0xf0 && (code[1] & 0xf8) == 0x48 && code[2] == 0x0f && code[3] == 0xc7;
}

static void stop_before_swap(struct child *child, void (*function)(void))
{
	struct tracer tracer = {0};

	tracer_begin(&tracer, child, function);
	while (!is_wide_swap(tracer.pc))
		require(tracer_step(&tracer));
	tracer_leave_stopped(&tracer);
}

static void finish(struct child *child)
{
	child_resume(child);
	child_join(child);
}

static uint32_t tied_to(void)
{
	return inspect_object(segment, NAME)->holders[0]->process->participant;
}

TEST(a_late_burier_does_not_free_a_successors_tie)
{
	need_tracing();
	segment = open_segment(SHMCOORD_NO_THREAD);
	lock = open_lock(segment, NAME);
	struct child *first = start_tied();
	const uint32_t index = tied_to();
	struct child *untier = start_traced(untie);
	struct child *burier = start_traced(bury);

	stop_before_swap(untier, untie);
	child_kill(first);
	stop_before_swap(burier, bury);
	finish(untier);
	bury();
	start_tied();
	require_equal(tied_to(), index);
	finish(burier);
	require_text(owner_of(lock).locker, "id");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_late_burier_does_not_free_a_successors_tie),
	};

	return RUN_TESTS(tests);
}
