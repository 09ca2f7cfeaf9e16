// SPDX-License-Identifier: MIT
#include "waiting/latch.h"

int sc_latch_take(struct shmcoord *segment, struct sc_latch *latch)
{
	struct sc_state state = sc_hold_read(&latch->hold);
	if (sc_owner(state) != 0)
		return SC_BUSY;
	struct sc_state granted = sc_state_granted(state, sc_self(segment), SC_NEVER);
	if (!sc_hold_swap(&latch->hold, state, granted))
		return SC_BUSY;
	if (sc_queue_times(&latch->queue, granted))
		sc_queue_time_grant(&latch->queue, &latch->hold, granted, sc_now(segment));
	return state.low & SC_LATCH_ABANDONED ? SHMCOORD_OWNER_DIED : 0;
}

int sc_latch_seize(struct shmcoord *segment, struct sc_latch *latch)
{
	uint32_t owner = sc_owner(sc_hold_read(&latch->hold));
	if (owner != 0)
		(void)sc_reap(segment, owner, SC_PROBE_ALL);
	return sc_latch_take(segment, latch);
}

static struct sc_latch *latch_of(const struct sc_request *request)
{
	return SC_CONTAINER(request->queue, struct sc_latch, queue);
}

static int take(struct sc_request *request)
{
	return sc_latch_take(request->segment, latch_of(request));
}

static int survey(struct sc_request *request, struct sc_survey *found)
{
	struct sc_hold *hold = &latch_of(request)->hold;
	enum sc_verdict verdict = SC_ALIVE;
	int result =
		sc_hold_reap(request->segment, hold, sc_hold_read(hold), found->probe, &verdict);
	found->suspects = verdict == SC_SUSPECT;
	found->free = sc_owner(sc_hold_read(hold)) == 0;
	return result;
}

const struct sc_request_ops sc_latch_ops = {.take = take, .survey = survey};

int sc_latch_acquire(struct shmcoord *segment, struct sc_latch *latch, int64_t wait,
		     const char *what)
{
	if (sc_latch_take_fast(latch, sc_self(segment)))
		return 0;
	struct sc_request request = {
		.ops = &sc_latch_ops, .segment = segment, .queue = &latch->queue, .count = 1};
	int result = sc_request_wait(&request, wait);
	if (result != -ETIMEDOUT)
		return result;
	char holder[128];
	sc_participant_name(segment, sc_owner(sc_hold_read(&latch->hold)), holder, sizeof(holder));
	return sc_fail(ETIMEDOUT, "%s is blocking %s; if it is stopped, resume or kill it", holder,
		       what);
}

int sc_latch_await(struct shmcoord *segment, struct sc_latch *latch, const char *what)
{
	for (;;) {
		uint64_t before = sc_peek(&latch->hold.low);
		int result = sc_latch_acquire(segment, latch, SC_PATIENCE, what);
		if (result != -ETIMEDOUT || sc_peek(&latch->hold.low) == before)
			return result;
	}
}

static struct sc_state abandoned(struct sc_state state)
{
	state = sc_state_freed(state);
	state.low |= SC_LATCH_ABANDONED;
	return state;
}

void sc_latch_abandon(struct shmcoord *segment, struct sc_latch *latch)
{
	sc_queue_before_release(segment, &latch->queue);
	atomic_store(&latch->hold.low, abandoned(sc_hold_read(&latch->hold)).low);
	sc_queue_after_release(segment, &latch->queue);
}

bool sc_latch_sweep(struct shmcoord *segment, struct sc_latch *latch, const struct sc_death *death)
{
	struct sc_state state = sc_hold_read(&latch->hold);
	bool freed = sc_hold_ends_with(segment, state, death) &&
		     sc_hold_swap(&latch->hold, state, abandoned(state));
	sc_queue_mend(segment, &latch->queue, death, freed);
	return freed;
}
