/* SPDX-License-Identifier: MIT */
/* Each change to a TTL lock, with the victim stopped or killed at every point. */
#include "lockers.h"

#define VICTIM "the victim's id"
#define RIVAL "a rival's id"
#define ELDER "an earlier owner"

static struct shmcoord *segment;
static struct shmcoord_lock *lock;
static struct shmcoord_lock *victims;
static const char *victim;
static const char *rival;

/* The highest token granted before the operation, or to the rival during it. */
static uint64_t highest;
static bool rival_holds;
static struct {
	int result;
	uint64_t token;
} * outcome;

static void make_lock(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	lock = open_lock(segment, NAME);
	outcome = shared_memory(sizeof(*outcome));
	victim = VICTIM;
	rival = RIVAL;
	rival_holds = false;
	highest = take_and_release(lock, ELDER);
}

static void make_lock_for_long_ids(void)
{
	make_lock();
	victim = long_id(70, 'v');
	rival = long_id(70, 'r');
}

static void make_lapsed_lock(void)
{
	make_lock();
	highest = take_and_lapse(lock, ELDER);
}

static void make_held_lock(void)
{
	make_lock();
	highest = take_lock(lock, victim, LONG_TTL);
}

static void make_victims_lapsed_lock(void)
{
	make_lock();
	highest = take_and_lapse(lock, victim);
}

static void attach(void)
{
	victims = open_lock(open_segment(0), NAME);
}

/* The lock is the victim's, or else the rival goes round every card and then keeps it. */
static void compete(void)
{
	const struct owner owner = owner_of(lock);

	if (owner.token != 0) {
		require_text(owner.locker, victim);
		require(owner.token >= highest);
		require_equal(shmcoord_lock_acquire(lock, rival, 0, LONG_TTL, NULL), -ETIMEDOUT);
		return;
	}
	for (int i = 0; i < 3; i++) {
		const uint64_t before = highest;

		require_ok(shmcoord_lock_acquire(lock, rival, PATIENCE, LONG_TTL, &highest));
		require(highest > before);
		if (i < 2)
			require_ok(shmcoord_lock_release(lock, rival));
	}
	rival_holds = true;
}

/* The victim's grant must then be later than the rival's, whatever it had prepared. */
static void compete_and_leave(void)
{
	compete();
	if (rival_holds)
		require_ok(shmcoord_lock_release(lock, rival));
	rival_holds = false;
}

static void require_usable(bool completed)
{
	(void)completed;
	if (!rival_holds)
		compete();
	const struct owner owner = owner_of(lock);
	require_text(owner.locker, rival_holds ? rival : victim);
	require_ok(shmcoord_lock_release(lock, owner.locker));
	require(take_and_release(lock, ELDER) > owner.token);
	require_equal(count_waiters(segment, NAME), 0);
}

static void require_victims_if_completed(bool completed)
{
	if (completed && !rival_holds)
		require_text(owner_of(lock).locker, victim);
	require_usable(completed);
}

static void require_not_victims(bool completed)
{
	require_text(owner_of(lock).locker, rival_holds ? rival : "");
	require_usable(completed);
}

static void acquire(void)
{
	outcome->result = shmcoord_lock_acquire(victims, victim, 0, LONG_TTL, &outcome->token);
}

static void require_one_winner(void)
{
	require_equal(outcome->result, rival_holds ? -ETIMEDOUT : 0);
	require(rival_holds || outcome->token > highest);
	require_owner(lock, rival_holds ? rival : victim, rival_holds ? highest : outcome->token);
}

#define ACQUIRING(arrangement, competition)                                                        \
	{                                                                                          \
		.arrange = (arrangement), .prepare = attach, .operate = acquire,                   \
		.while_stopped = (competition), .finished = require_one_winner,                    \
		.after_death = require_victims_if_completed                                        \
	}

static const struct scenario acquire_and_lose_the_race = ACQUIRING(make_lock, compete);
static const struct scenario acquire_after_others = ACQUIRING(make_lock, compete_and_leave);
static const struct scenario acquire_with_long_ids = ACQUIRING(make_lock_for_long_ids, compete);
static const struct scenario take_over_a_lapsed_lock = ACQUIRING(make_lapsed_lock, compete);

static void acquire_tied(void)
{
	outcome->result = shmcoord_lock_acquire_tied(victims, victim, 0, LONG_TTL, &outcome->token);
}

static void hold_tied(void *unused)
{
	(void)unused;
	require_ok(shmcoord_lock_acquire_tied(open_lock(open_segment(SHMCOORD_NO_THREAD), NAME),
					      ELDER, 0, LONG_TTL, NULL));
}

/* Last, as whoever attaches or looks would bury it. */
static void leave_a_dead_holder(void)
{
	child_run(hold_tied, NULL);
}

static const struct scenario take_over_from_the_dead = {
	.arrange = make_lock,
	.prepare = attach,
	.cue = leave_a_dead_holder,
	.operate = acquire_tied,
	.while_stopped = compete,
	.finished = require_one_winner,
	.after_death = require_not_victims,
};

static void prolong(void)
{
	outcome->result = shmcoord_lock_prolong(victims, victim, LONG_TTL / 2);
}

static void require_prolonged_or_lost(void)
{
	require_equal(outcome->result, rival_holds ? -ESTALE : 0);
	require_owner(lock, rival_holds ? rival : victim, highest);
	require_equal(owner_of(lock).left > LONG_TTL / 2, rival_holds);
}

/* Whoever has the id may end the grant that the victim is in the middle of prolonging. */
static void release_for_it_and_compete(void)
{
	const struct owner owner = owner_of(lock);

	require_text(owner.locker, victim);
	if (owner.left <= LONG_TTL / 2)
		return;
	require_ok(shmcoord_lock_release(lock, victim));
	compete();
}

#define PROLONGING(arrangement, competition)                                                       \
	{                                                                                          \
		.arrange = (arrangement), .prepare = attach, .operate = prolong,                   \
		.while_stopped = (competition), .finished = require_prolonged_or_lost,             \
		.after_death = require_victims_if_completed                                        \
	}

static const struct scenario prolong_a_live_lock =
	PROLONGING(make_held_lock, release_for_it_and_compete);
static const struct scenario revive_a_lapsed_lock = PROLONGING(make_victims_lapsed_lock, compete);

static void release(void)
{
	require_ok(shmcoord_lock_release(victims, victim));
}

static void wait_for_lock(void *unused)
{
	(void)unused;
	struct shmcoord_lock *own = open_lock(open_segment(SHMCOORD_NO_THREAD), NAME);
	require_ok(shmcoord_lock_acquire(own, rival, PATIENCE, LONG_TTL, NULL));
	require_ok(shmcoord_lock_release(own, rival));
}

static struct child *sleeper;

static void add_a_sleeper(void)
{
	sleeper = child_start(wait_for_lock, NULL);
	await(count_waiters(segment, NAME) == 1);
}

static void require_sleeper_served(bool completed)
{
	const int result = shmcoord_lock_release(lock, victim);

	require(result == -ESTALE || (result == 0 && !completed));
	child_join(sleeper);
	require_not_victims(completed);
}

static const struct scenario release_to_a_sleeper = {
	.arrange = make_held_lock,
	.prepare = attach,
	.cue = add_a_sleeper,
	.operate = release,
	.after_death = require_sleeper_served,
};

static struct shmcoord_worker *worker;

static int let_lapse(struct shmcoord_worker *unused, uint64_t token, void *context)
{
	(void)unused;
	(void)token;
	(void)context;
	const struct owner owner = owner_of(victims);

	require_ok(shmcoord_lock_prolong(victims, owner.locker, BRIEF_TTL));
	outlast(BRIEF_TTL);
	return 0;
}

static void attach_a_worker(void)
{
	struct shmcoord *own = open_segment(0);

	victims = open_lock(own, NAME);
	worker = make_worker(own, (struct shmcoord_worker_options){.ttl = LONG_TTL}, let_lapse,
			     NULL);
}

static void take_a_turn(void)
{
	require_ok(shmcoord_worker_run(worker, 0, NULL));
}

/* Or a standby would wait for as long as the worker stayed stopped. */
static void require_a_ttl(void)
{
	require(owner_of(lock).left <= LONG_TTL);
}

static const struct scenario end_a_turn_that_lapsed = {
	.arrange = make_lock,
	.prepare = attach_a_worker,
	.operate = take_a_turn,
	.while_stopped = require_a_ttl,
	.after_death = require_usable,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(acquire_and_lose_the_race), SCENARIO(acquire_after_others),
		SCENARIO(acquire_with_long_ids),     SCENARIO(take_over_a_lapsed_lock),
		SCENARIO(take_over_from_the_dead),   SCENARIO(prolong_a_live_lock),
		SCENARIO(revive_a_lapsed_lock),      SCENARIO(release_to_a_sleeper),
		SCENARIO(end_a_turn_that_lapsed),
	};

	return RUN_TESTS(tests);
}
