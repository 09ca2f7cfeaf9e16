/* SPDX-License-Identifier: MIT */
/*
 * Sleepers are woken. Each also looks for itself about once a second, which hides a lost
 * wake-up from every other test. One prompt trial passes, so a loaded machine does no harm.
 */
#include "../support/support.h"

#define TRIALS 10
/* A new waiter soon looks again by itself. After this it sleeps deeply. */
#define SETTLING SHMCOORD_MS(100)
#define PROMPT SHMCOORD_MS(200)

static struct gate gate;

static void shorten_lease(struct child *holder)
{
	const struct shmcoord_id id = inspect_object(gate.segment, "gate")->holders[0]->id;

	(void)holder;
	require_ok(shmcoord_sem_renew(gate.sem, &id, SHMCOORD_MS(60)));
}

static int64_t time_wake_up(void (*cause)(struct child *holder), int expected)
{
	fixture_reset();
	gate = open_gate(SHMCOORD_NO_THREAD);
	struct request held = gate_request();
	held.flags = cause == shorten_lease ? SHMCOORD_DETACHED : 0; /* so that we may renew it */
	struct child *holder = start_holder(held);
	struct child *waiter = start_waiter(gate.segment, gate_request());
	sleep_until(now() + SETTLING);

	const int64_t start = now();
	cause(holder);
	require_equal(child_hear(waiter), expected);
	return now() - start;
}

static void require_prompt(void (*cause)(struct child *holder), int expected)
{
	for (int trial = 0; trial < TRIALS; trial++)
		if (time_wake_up(cause, expected) < PROMPT)
			return;
	fail_now("the sleeper was never woken, and had to look for itself");
}

static void release(struct child *holder)
{
	require_ok(actor_release(holder));
}

TEST(by_a_release)
{
	require_prompt(release, 0);
}

TEST(by_a_death)
{
	require_prompt(child_kill, gate_kind == GATE_MUTEX ? SHMCOORD_OWNER_DIED : 0);
}

static void destroy(struct child *holder)
{
	(void)holder;
	require_ok(shmcoord_destroy(test_segment()));
}

TEST(by_destruction)
{
	require_prompt(destroy, -EIDRM);
}

static void add_permit(struct child *holder)
{
	(void)holder;
	require_ok(shmcoord_sem_add_permits(gate.sem, 1));
}

TEST(by_a_higher_limit)
{
	require_prompt(add_permit, 0);
}

static void take_away(struct child *holder)
{
	const struct shmcoord_id id = inspect_object(gate.segment, "gate")->holders[0]->id;

	(void)holder;
	require_ok(shmcoord_sem_revoke(gate.sem, &id, SHMCOORD_FORCE));
}

TEST(by_a_forced_revoke)
{
	require_prompt(take_away, 0);
}

TEST(by_the_end_of_a_shortened_lease)
{
	require_prompt(shorten_lease, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GATE_ENTRY(by_a_release),           GATE_ENTRY(by_a_death),
		GATE_ENTRY(by_destruction),         SEM_GATE_ENTRY(by_a_higher_limit),
		SEM_GATE_ENTRY(by_a_forced_revoke), SEM_GATE_ENTRY(by_the_end_of_a_shortened_lease),
	};

	return RUN_TESTS(tests);
}
