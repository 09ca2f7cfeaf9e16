/* SPDX-License-Identifier: MIT */
/* Faults that need two processes each at a bad point, or one and a rare event meanwhile. */
#include <errno.h>
#include <fcntl.h>

#include "../support/support.h"
#include "../support/tracer.h"

static struct shmcoord *segment;
static struct shmcoord *victims;
static struct gate gate;
static struct gate victims_gate;
static struct child *holder;

static void attach(void)
{
	victims = open_segment(SHMCOORD_NO_THREAD);
}

struct role {
	void (*prepare)(void);
	void (*operate)(void);
};

static void play(void *argument)
{
	const struct role *role = argument;

	if (role->prepare)
		role->prepare();
	tracer_offer();
	role->operate();
	tell_parent(0);
	linger();
}

static void start_traced(struct tracer *tracer, struct role role)
{
	tracer_begin(tracer, child_start(play, &role), role.operate);
}

static void finish(struct tracer *tracer)
{
	tracer_leave_stopped(tracer);
	child_resume(tracer->child);
	require_ok(child_hear(tracer->child));
}

/* The joiner picks an index, another lives and dies in it, and the joiner takes its lock. */
TEST(a_slow_joiner_does_not_keep_a_dead_holder_alive)
{
	struct tracer joiner;
	size_t calls = 0;

	need_tracing();
	for (;;) {
		fixture_reset();
		gate = open_gate(SHMCOORD_NO_THREAD);
		start_traced(&joiner, (struct role){NULL, attach});
		set_context("with the joiner at call %zu of fcntl()", ++calls);
		if (!tracer_run_to(&joiner, (uintptr_t)fcntl, calls))
			break;
		child_kill(start_holder(gate_request()));
		(void)tracer_run_to(&joiner, (uintptr_t)fcntl, 1);
		require_ok(gate_enter(&gate, 0));
		finish(&joiner);
	}
	require(calls > 3);
}

TEST(a_waiter_sleeps_while_a_shrink_leaves_low_slots_free)
{
	struct shmcoord_id ids[2];

	segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 2);
	require_ok(shmcoord_sem_acquire_many(sem, 2, 0, SHMCOORD_FOREVER, 0, ids));
	require_ok(shmcoord_sem_release(sem, &ids[0]));
	require_ok(shmcoord_sem_set_permits(sem, 1));

	struct child *waiter = start_waiter(segment, (struct request){.name = "pool"});
	sleep_until(now() + SHMCOORD_MS(100)); /* past its first, short sleeps */
	await(process_state(waiter->pid) == 'S');
	require_ok(shmcoord_sem_release(sem, &ids[1]));
	require_ok(child_hear(waiter));
}

static void hold_gate(void)
{
	gate = open_gate(SHMCOORD_NO_THREAD);
	holder = start_holder(gate_request());
}

static void attach_to_gate(void)
{
	victims_gate = open_gate(SHMCOORD_NO_THREAD);
}

static void wait_in_vain(void)
{
	const int result = gate_enter(&victims_gate, SHMCOORD_MS(1));

	if (result != -EIDRM)
		require_equal(result, -ETIMEDOUT);
}

static void delete_and_bury_the_holder(void)
{
	require_ok(shmcoord_object_delete(gate.segment, "gate", 0));
	child_kill(holder);
	require_ok(shmcoord_tick(gate.segment));
}

static void require_nothing(bool completed)
{
	(void)completed;
}

/* Nobody sweeps a deleted object, so its holds outlast their owners. That is not damage. */
static const struct scenario wait_for_what_is_deleted = {
	.arrange = hold_gate,
	.prepare = attach_to_gate,
	.operate = wait_in_vain,
	.while_stopped = delete_and_bury_the_holder,
	.after_death = require_nothing,
};

static void delete_gate(void)
{
	require_ok(shmcoord_object_delete(victims, "gate", 0));
}

static void bury_the_holder_and_try(void)
{
	child_kill(holder);
	require_ok(shmcoord_tick(gate.segment));

	const int result = gate_enter(&gate, 0);
	require(result == 0 || result == -ETIMEDOUT || result == -EIDRM);
}

static const struct scenario delete_as_the_holder_dies = {
	.arrange = hold_gate,
	.prepare = attach,
	.operate = delete_gate,
	.while_stopped = bury_the_holder_and_try,
	.after_death = require_nothing,
};

static void make_gate_and_heir(void)
{
	gate = open_gate(SHMCOORD_NO_THREAD);
	make_sem(gate.segment, "heir", 1);
}

static void replace_gate(void)
{
	require_ok(shmcoord_object_rename(victims, "heir", "gate", SHMCOORD_REPLACE));
}

static void require_no_grant_of_the_replaced(bool completed)
{
	const int result = gate_enter(&gate, PATIENCE);

	require_ok(shmcoord_tick(gate.segment));
	const bool replaced = shmcoord_object_exists(gate.segment, "heir") == 0;
	require(replaced || !completed);
	require_equal(result, replaced ? -EIDRM : 0);
}

static const struct scenario replace_what_another_has_open = {
	.arrange = make_gate_and_heir,
	.prepare = attach,
	.operate = replace_gate,
	.after_death = require_no_grant_of_the_replaced,
};

static void find_gate(void)
{
	require_equal(shmcoord_object_exists(victims, "gate"), SHMCOORD_KIND_SEM);
}

static bool is_deleted(struct shmcoord_sem *sem)
{
	int32_t permits = 0;

	return shmcoord_sem_permits(sem, &permits) == -EIDRM;
}

/* The replacer stands just after deleting the old object, and the reader at each instruction. */
TEST(a_name_that_is_being_replaced_is_always_found)
{
	struct tracer replacer;
	struct tracer reader;

	need_tracing();
	make_gate_and_heir();
	struct shmcoord_sem *old = open_sem(open_segment(SHMCOORD_READ_ONLY), "gate");
	start_traced(&replacer, (struct role){attach, replace_gate});
	while (!is_deleted(old))
		require(tracer_step(&replacer));
	const uintptr_t deleted = replacer.pc;

	bool inside = true;
	for (size_t steps = 0; inside; steps += 4) {
		fixture_reset();
		make_gate_and_heir();
		start_traced(&reader, (struct role){attach, find_gate});
		for (size_t i = 0; inside && i < steps; i++)
			inside = tracer_step(&reader);
		start_traced(&replacer, (struct role){attach, replace_gate});
		require(tracer_run_to(&replacer, deleted, 1));
		set_context("with the reader stopped after %zu instructions", steps);
		finish(&reader);
	}
}

static void hold_one_of_two(void)
{
	hold_gate();
	require_ok(shmcoord_sem_set_permits(gate.sem, 2));
}

static void fail_to_delete(void)
{
	require_equal(shmcoord_object_delete(victims, "gate", SHMCOORD_IF_UNUSED), -EBUSY);
}

static void take_the_other(void)
{
	require_free(gate.sem, 1);
}

static const struct scenario refuse_to_delete_what_is_in_use = {
	.arrange = hold_one_of_two,
	.prepare = attach,
	.operate = fail_to_delete,
	.while_stopped = take_the_other,
	.after_death = require_nothing,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SEM_GATE_ENTRY(a_slow_joiner_does_not_keep_a_dead_holder_alive),
		ENTRY(a_waiter_sleeps_while_a_shrink_leaves_low_slots_free),
		GATE_SCENARIO(wait_for_what_is_deleted),
		GATE_SCENARIO(delete_as_the_holder_dies),
		GATE_SCENARIO(replace_what_another_has_open),
		SEM_GATE_ENTRY(a_name_that_is_being_replaced_is_always_found),
		{"refuse_to_delete_what_is_in_use", crash_entry, gate_setup_sem, fixture_teardown,
		 (void *)&refuse_to_delete_what_is_in_use},
	};

	return RUN_TESTS(tests);
}
