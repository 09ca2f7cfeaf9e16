/* SPDX-License-Identifier: MIT */
/* Queueing, hand-over and recovery, with the victim stopped or killed at every point. */
#include "../support/support.h"

static struct gate gate;
static struct gate victims;
static struct child *holder;
static struct child *sleepers[2];

static void make_gate(void)
{
	gate = open_gate(SHMCOORD_NO_THREAD);
}

static void hold_gate(void)
{
	make_gate();
	require_ok(gate_enter(&gate, 0));
}

static void release_gate(void)
{
	require_ok(gate_leave(&gate));
}

static void pass_gate(void)
{
	gate_pass(&gate);
}

static void attach(void)
{
	victims = open_gate(0);
}

static void attach_and_enter(void)
{
	attach();
	require_ok(gate_enter(&victims, 0));
}

static void enter(void)
{
	require_ok(gate_enter(&victims, PATIENCE));
}

static void leave(void)
{
	require_ok(gate_leave(&victims));
}

/* The victim may hold it, but nothing else may keep a newcomer out. */
static void enter_unless_held(void)
{
	int result = -1;

	await(count_holders(gate.segment, "gate") == 1 ||
	      (result = gate_enter(&gate, SHMCOORD_MS(20))) == 0);
	if (result == 0)
		release_gate();
}

static void require_victim_holds(void)
{
	require_equal(gate_enter(&gate, 0), -ETIMEDOUT);
	require_equal(count_holders(gate.segment, "gate"), 1);
	require_equal(count_waiters(gate.segment, "gate"), 0);
}

static void require_gate_free(bool completed)
{
	(void)completed;
	require_ok(gate_enter(&gate, PATIENCE));
	require_equal(count_waiters(gate.segment, "gate"), 0);
	struct gate rival = gate;
	require_equal(gate_enter(&rival, 0), -ETIMEDOUT);
	release_gate();
}

static const struct scenario take_when_free = {
	.arrange = make_gate,
	.prepare = attach,
	.operate = enter,
	.while_stopped = enter_unless_held,
	.finished = require_victim_holds,
	.after_death = require_gate_free,
};

static const struct scenario release_with_nobody_waiting = {
	.arrange = make_gate,
	.prepare = attach_and_enter,
	.operate = leave,
	.while_stopped = enter_unless_held,
	.finished = pass_gate,
	.after_death = require_gate_free,
};

static const struct scenario queue_and_be_handed_it = {
	.arrange = hold_gate,
	.prepare = attach,
	.operate = enter,
	.unblock = release_gate,
	.while_stopped = enter_unless_held,
	.finished = require_victim_holds,
	.after_death = require_gate_free,
};

/* By its second sleep a waiter keeps newcomers out, so a stopped one must be passed over. */
static const struct scenario wait_long_and_be_handed_it = {
	.arrange = hold_gate,
	.prepare = attach,
	.operate = enter,
	.unblock = release_gate,
	.sleeps_to_skip = 1,
	.while_stopped = enter_unless_held,
	.finished = require_victim_holds,
	.after_death = require_gate_free,
};

static void give_up(void)
{
	require_equal(gate_enter(&victims, SHMCOORD_MS(5)), -ETIMEDOUT);
}

static void queue_and_give_up_too(void)
{
	require_equal(count_holders(gate.segment, "gate"), 1);
	require_equal(
		gate_enter(&(struct gate){gate.segment, gate.sem, gate.mutex, gate.lock, {{0}}},
			   SHMCOORD_MS(1)),
		-ETIMEDOUT);
}

static void release_and_require_free(bool completed)
{
	release_gate();
	require_gate_free(completed);
}

static const struct scenario queue_and_give_up = {
	.arrange = hold_gate,
	.prepare = attach,
	.operate = give_up,
	.while_stopped = queue_and_give_up_too,
	.finished = require_victim_holds,
	.after_death = release_and_require_free,
};

static void sleep_and_pass(void *unused)
{
	struct gate own = open_gate(0);

	(void)unused;
	require_ok(gate_enter(&own, SHMCOORD_FOREVER));
	require_ok(gate_leave(&own));
	tell_parent(0);
}

static void start_sleepers(void)
{
	for (size_t i = 0; i < COUNT_OF(sleepers); i++)
		sleepers[i] = child_start(sleep_and_pass, NULL);
	await(count_waiters(gate.segment, "gate") == COUNT_OF(sleepers));
}

static bool sleepers_are_done(void)
{
	return child_has_spoken(sleepers[0]) && child_has_spoken(sleepers[1]);
}

/* Only looks: the sleepers must recover by themselves. */
static void await_sleepers(void)
{
	await(sleepers_are_done());
}

static bool victim_holds(void)
{
	struct shmcoord_snapshot *snapshot = inspect(gate.segment, "gate");
	const struct shmcoord_object_info *object = snapshot->objects[0];
	const bool holds = object->holder_count == 1 && object->holders[0]->process->stopped;

	undo_now(snapshot);
	return holds;
}

static void await_sleepers_unless_held(void)
{
	await(victim_holds() || sleepers_are_done());
}

static void require_sleepers_served(bool completed)
{
	for (size_t i = 0; i < COUNT_OF(sleepers); i++) {
		child_hear(sleepers[i]);
		child_join(sleepers[i]);
	}
	require_gate_free(completed);
}

static const struct scenario hand_over_to_two_sleepers = {
	.arrange = make_gate,
	.prepare = attach_and_enter,
	.cue = start_sleepers,
	.operate = leave,
	.while_stopped = await_sleepers_unless_held,
	.finished = await_sleepers,
	.after_death = require_sleepers_served,
};

/* Waiters look again soon after they arrive, and then sleep deeply. */
static void start_deep_sleepers(void)
{
	start_sleepers();
	sleep_until(now() + SHMCOORD_MS(60));
}

static const struct scenario hand_over_to_two_deep_sleepers = {
	.arrange = make_gate,
	.prepare = attach_and_enter,
	.cue = start_deep_sleepers,
	.operate = leave,
	.while_stopped = await_sleepers_unless_held,
	.finished = await_sleepers,
	.after_death = require_sleepers_served,
};

static void hold_with_sleepers(void)
{
	hold_gate();
	start_sleepers();
}

static const struct scenario queue_behind_two_sleepers = {
	.arrange = hold_with_sleepers,
	.prepare = attach,
	.operate = enter,
	.unblock = release_gate,
	.while_stopped = await_sleepers_unless_held,
	.after_death = require_sleepers_served,
};

/* With no keeper anywhere, the victim is the one to find the death and repair it. */
static void start_doomed_holder(void)
{
	struct request request = gate_request();

	make_gate();
	request.open_flags = SHMCOORD_NO_THREAD;
	holder = start_holder(request);
	sleepers[0] = start_waiter(gate.segment, request);
}

static void attach_without_keeper(void)
{
	victims = open_gate(SHMCOORD_NO_THREAD);
}

static void kill_waiter_and_holder(void)
{
	child_kill(sleepers[0]);
	child_kill(holder);
}

static void require_death_reported(bool completed)
{
	if (gate.mutex) {
		require_equal(shmcoord_mutex_acquire(gate.mutex, PATIENCE), SHMCOORD_OWNER_DIED);
		release_gate();
	}
	require_gate_free(completed);
}

static const struct scenario take_from_a_dead_holder = {
	.arrange = start_doomed_holder,
	.prepare = attach_without_keeper,
	.cue = kill_waiter_and_holder,
	.operate = enter,
	.while_stopped = enter_unless_held,
	.finished = require_victim_holds,
	.after_death = require_death_reported,
};

static void tick(void)
{
	require_ok(shmcoord_tick(victims.segment));
}

/* It gets the dead holder's place, which the resumed victim must not sweep. */
static void start_successor(void)
{
	require_ok(shmcoord_tick(gate.segment));
	holder = start_actor(gate_request());
	require_equal(child_hear(holder), gate.mutex ? SHMCOORD_OWNER_DIED : 0);
}

static void require_successor_untouched(void)
{
	if (holder->pid == 0)
		start_successor();
	require_equal(gate_enter(&gate, 0), -ETIMEDOUT);
	child_kill(holder);
}

static const struct scenario sweep_after_a_death = {
	.arrange = start_doomed_holder,
	.prepare = attach_without_keeper,
	.cue = kill_waiter_and_holder,
	.operate = tick,
	.while_stopped = start_successor,
	.finished = require_successor_untouched,
	.after_death = require_death_reported,
};

static void close_segment(void)
{
	shmcoord_close(victims.segment);
}

/* A keeper would do the work of closing, out of the harness's sight. */
static void attach_without_keeper_and_enter(void)
{
	attach_without_keeper();
	enter();
}

static const struct scenario close_without_a_keeper = {
	.arrange = make_gate,
	.prepare = attach_without_keeper_and_enter,
	.cue = start_sleepers,
	.operate = close_segment,
	.while_stopped = await_sleepers_unless_held,
	.finished = await_sleepers,
	.after_death = require_sleepers_served,
};

static const struct scenario close_while_holding = {
	.arrange = make_gate,
	.prepare = attach_and_enter,
	.cue = start_sleepers,
	.operate = close_segment,
	.while_stopped = await_sleepers_unless_held,
	.finished = await_sleepers,
	.after_death = require_sleepers_served,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		GATE_SCENARIO(take_when_free),
		GATE_SCENARIO(release_with_nobody_waiting),
		GATE_SCENARIO(queue_and_be_handed_it),
		GATE_SCENARIO(wait_long_and_be_handed_it),
		GATE_SCENARIO(queue_and_give_up),
		GATE_SCENARIO(hand_over_to_two_sleepers),
		GATE_SCENARIO(hand_over_to_two_deep_sleepers),
		GATE_SCENARIO(queue_behind_two_sleepers),
		GATE_SCENARIO(take_from_a_dead_holder),
		GATE_SCENARIO(sweep_after_a_death),
		GATE_SCENARIO(close_without_a_keeper),
		GATE_SCENARIO(close_while_holding),
	};

	return RUN_TESTS(tests);
}
