/* SPDX-License-Identifier: MIT */
/* Stops and kills at every step of what a request or a listener depends on. */
#include "puppet.h"

static struct shmcoord *segment;
static struct shmcoord_sem *sem;
static struct shmcoord_id *id; /* shared */
static struct child *other;
static struct loop *loop;

static void arrange(void)
{
	id = shared_memory(sizeof(*id));
	other = puppet_start();
	segment = open_segment(SHMCOORD_NO_THREAD);
	sem = make_sem(segment, "pool", 1);
}

static void attach(void)
{
	segment = open_segment(0);
	sem = open_sem(segment, "pool");
}

static void attach_and_take(void)
{
	attach();
	*id = take_permit(sem);
}

static void queue_other(void)
{
	puppet_queue(other, segment, TAKE_ASYNC);
}

static void release(void)
{
	require_ok(shmcoord_sem_release(sem, id));
}

static void require_other_is_granted(bool completed)
{
	(void)completed;
	require_ok(child_hear(other));
	puppet_do(other, GIVE);
	require_free(sem, 1);
}

static const struct scenario waking_a_request = {
	.arrange = arrange,
	.prepare = attach_and_take,
	.cue = queue_other,
	.operate = release,
	.after_death = require_other_is_granted,
};

static void arrange_held(void)
{
	arrange();
	*id = take_permit(sem);
}

/* The first request starts the thread, which is not what is to be stepped through. */
static void attach_with_loop(void)
{
	struct shmcoord_id unused;

	attach();
	loop = loop_open(segment);
	require_ok(
		shmcoord_async_cancel(loop->async, ask(loop, open_sem(segment, "empty"), &unused)));
}

static void ask_and_cancel(void)
{
	struct shmcoord_id unused;

	require_ok(shmcoord_async_cancel(loop->async, ask(loop, sem, &unused)));
}

static void pass_to_other(bool completed)
{
	child_tell(other, TAKE_ASYNC);
	release();
	require_other_is_granted(completed);
	require_equal(count_waiters(segment, "pool"), 0);
}

static const struct scenario asking_and_cancelling = {
	.arrange = arrange_held,
	.prepare = attach_with_loop,
	.operate = ask_and_cancel,
	.after_death = pass_to_other,
};

static void require_nothing_held(bool completed)
{
	(void)completed;
	require_free(sem, 1);
}

static const struct scenario giving_back = {
	.arrange = arrange,
	.prepare = attach_with_loop,
	.operate = ask_and_cancel,
	.after_death = require_nothing_held,
};

static void report(const struct shmcoord_event *event, void *unused)
{
	(void)unused;
	tell_parent(event->type);
}

static void hold_and_listen(void *unused)
{
	static struct shmcoord_listener *listener;

	attach_and_take();
	require_ok(shmcoord_sem_listen(sem, id, report, unused, &listener));
	tell_parent(0);
	linger();
}

static void arrange_listener(void)
{
	id = shared_memory(sizeof(*id));
	segment = open_segment(SHMCOORD_NO_THREAD);
	sem = make_sem(segment, "pool", 1);
	other = child_start(hold_and_listen, NULL);
	require_ok(child_hear(other));
}

static void take_by_force(void)
{
	require_ok(shmcoord_sem_revoke(sem, id, SHMCOORD_FORCE));
}

static void require_loss_is_heard(bool completed)
{
	if (shmcoord_sem_wanted(sem, id) == 0) {
		require(!completed && !child_has_spoken(other));
		return;
	}
	const int64_t type = child_hear(other);
	require(type == SHMCOORD_EVENT_REVOKED || type == SHMCOORD_EVENT_ENDED);
}

static const struct scenario revoking_under_a_listener = {
	.arrange = arrange_listener,
	.prepare = attach,
	.operate = take_by_force,
	.after_death = require_loss_is_heard,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(waking_a_request),
		SCENARIO(asking_and_cancelling),
		SCENARIO(giving_back),
		SCENARIO(revoking_under_a_listener),
	};
	return RUN_TESTS(tests);
}
