// SPDX-License-Identifier: MIT
// What a locker can do: acquire, prolong and release. Each commits with one swap of the hold.
#include "primitives/lock/acquire.h"

#include "objects/notes.h"
#include "primitives/lock/token.h"

// Not an error: the hold changed under us.
#define AGAIN 1

SC_INLINE bool swap_with_ttl(const struct sc_ref *ref, struct sc_state from, struct sc_state to)
{
	sc_note_deadline(ref, sc_deadline(to));
	if (sc_unlikely(!sc_lock_swap(sc_lock_of(ref), from, to)))
		return false;
	sc_note_deadline(ref, sc_deadline(to));
	return true;
}

// `state` is free, and was read before `now`: if the swap succeeds, no grant came later.
SC_INLINE int grant(struct sc_lock_request *request, struct sc_state state, struct sc_card last,
		    int64_t now)
{
	const struct sc_ref *ref = request->ref;
	int64_t token = sc_token_next(ref->segment, sc_card_token(last), now);
	if (sc_unlikely(token == INT64_MAX))
		return sc_damaged("a lock's token is too large");
	struct sc_card card;
	int result = sc_card_claim(ref, state, &request->locker, &card);
	if (sc_unlikely(result < 0))
		return result;
	sc_card_fill(card, &request->locker, token);
	struct sc_state granted =
		sc_lock_granted(state, card.number, request->owner, sc_after(now, request->ttl));
	bool won = swap_with_ttl(ref, state, granted);
	sc_card_unclaim(card);
	sc_card_note_free(ref->segment, won ? last.number : card.number);
	if (sc_unlikely(!won))
		return AGAIN;
	sc_hold_stamp(&sc_lock_of(ref)->hold, granted, now);
	if (sc_traced(ref))
		sc_trace_grant(ref, &sc_lock_of(ref)->hold,
			       (struct sc_held){.state = granted, .serial = (uint64_t)token},
			       request->request.since);
	request->token = (uint64_t)token;
	return 0;
}

static int refresh(struct sc_lock_request *request, struct sc_state state, struct sc_card card,
		   int64_t now)
{
	request->token = (uint64_t)sc_card_token(card);
	int64_t deadline = sc_after(now, request->ttl);
	struct sc_state renewed = sc_lock_renewed(state, request->owner, deadline);
	// A new tie counts as a grant. Else it could repeat the state of an earlier tie to the same
	// index, which a stopped burier of that index's last life is about to free.
	if (sc_lock_tied(renewed) && sc_owner(state) != request->owner) {
		renewed = sc_lock_granted(state, card.number, request->owner, deadline);
		renewed.low |= SC_LOCK_RENEWED;
	}
	if (!swap_with_ttl(request->ref, state, renewed))
		return AGAIN;
	// The front watches the process to which the lock was tied.
	if (sc_owner(state) != request->owner)
		sc_queue_wake(request->ref->segment, sc_object_queue(request->ref));
	return 0;
}

// Reads a lock that its locker is about to change. One tied to a dead process is freed first.
SC_INLINE int look(const struct sc_ref *ref, struct sc_state *state, struct sc_card *card)
{
	const struct sc_hold *hold = &sc_lock_of(ref)->hold;
	*state = sc_hold_read(hold);
	if (sc_unlikely(sc_lock_tied(*state) && sc_owner(*state) != sc_self(ref->segment))) {
		(void)sc_reap(ref->segment, sc_owner(*state), SC_PROBE_SUSPECTS);
		*state = sc_hold_read(hold);
	}
	*card = sc_card_at(ref, sc_lock_card(*state));
	return sc_likely(card->head) ? 0 : sc_fail_no_card();
}

static SC_NOINLINE int take_held(struct sc_lock_request *request, struct sc_state state,
				 struct sc_card card)
{
	const struct sc_ref *ref = request->ref;
	int64_t now = sc_now(ref->segment);
	if (!sc_lock_live(state, now)) {
		(void)sc_lock_settle(ref, now);
		return AGAIN;
	}
	if (!sc_card_names(card, &request->locker))
		return sc_lock_unchanged(sc_lock_of(ref), state) ? SC_BUSY : AGAIN;
	// A namesake of the dead must get a new token.
	if (sc_lock_tied(state))
		(void)sc_reap(ref->segment, sc_owner(state), SC_PROBE_SUSPECTS);
	return refresh(request, state, card, now);
}

SC_INLINE int take_once(struct sc_lock_request *request)
{
	const struct sc_ref *ref = request->ref;
	struct sc_state state = sc_hold_read(&sc_lock_of(ref)->hold);
	struct sc_card card = sc_card_at(ref, sc_lock_card(state));
	if (sc_unlikely(!card.head))
		return sc_fail_no_card();
	if (sc_likely(sc_owner(state) == 0))
		return grant(request, state, card, sc_now(ref->segment));
	return take_held(request, state, card);
}

int sc_lock_take(struct sc_lock_request *request)
{
	int result = AGAIN;
	while (result == AGAIN)
		result = take_once(request);
	return result;
}

static struct sc_lock_request *own(struct sc_request *request)
{
	return SC_CONTAINER(request, struct sc_lock_request, request);
}

static int take(struct sc_request *request)
{
	return sc_lock_take(own(request));
}

static int survey(struct sc_request *base, struct sc_survey *found)
{
	const struct sc_lock_request *request = own(base);
	const struct sc_ref *ref = request->ref;
	struct sc_lock *lock = sc_lock_of(ref);
	enum sc_verdict verdict = SC_ALIVE;
	int result = sc_hold_reap(ref->segment, &lock->hold, sc_hold_read(&lock->hold),
				  found->probe, &verdict);
	if (result < 0)
		return result;
	found->suspects = verdict == SC_SUSPECT;
	sc_lock_expire(ref, found->now);

	struct sc_state state = sc_hold_read(&lock->hold);
	struct sc_card card = sc_card_at(ref, sc_lock_card(state));
	// An owner takes nothing from those who wait, so it may pass them all.
	if (sc_owner(state) == 0)
		found->free = 1;
	else if (card.head && sc_card_names(card, &request->locker))
		found->free = found->enough;
	// Only a TTL that is cut to less than the queue's deadline wakes the front.
	int64_t hint = atomic_load(&lock->queue.deadline);
	found->changes_at = SC_MIN(sc_deadline(state), hint);
	return 0;
}

static struct sc_request base_request(const struct shmcoord_lock *lock)
{
	static const struct sc_request_ops ops = {.take = take, .survey = survey};
	return sc_handle_request(&lock->handle, &ops, 1);
}

// All but the base, which the fast path does without.
SC_INLINE int prepare(struct sc_lock_request *request, struct shmcoord_lock *lock,
		      const char *locker, int64_t ttl, bool tied)
{
	int result = ttl > 0 ? sc_lock_enter(lock, locker, &request->locker) : sc_fail_ttl();
	if (sc_unlikely(result < 0))
		return result;
	request->ref = &lock->handle.ref;
	request->request.since = 0;
	request->ttl = ttl;
	request->owner = tied ? sc_self(request->ref->segment) : SC_DETACHED;
	return 0;
}

int sc_lock_request_init(struct sc_lock_request *request, struct shmcoord_lock *lock,
			 const char *locker, int64_t ttl, bool tied)
{
	int result = prepare(request, lock, locker, ttl, tied);
	if (result == 0)
		request->request = base_request(lock);
	return result;
}

static int acquire(struct shmcoord_lock *lock, const char *locker, int64_t wait, int64_t ttl,
		   uint64_t *token, bool tied)
{
	struct sc_lock_request request;
	int result = prepare(&request, lock, locker, ttl, tied);
	if (sc_unlikely(result < 0))
		return result;
	uint64_t gate = sc_peek(&sc_object_queue(request.ref)->gate);
	result = gate & SC_GATE_SLOW_ACQUIRE & ~SC_GATE_TIMED ? SC_BUSY : take_once(&request);
	if (sc_unlikely(result == SC_BUSY || result == AGAIN)) {
		request.request = base_request(lock);
		result = sc_request_wait(&request.request, sc_lock_wait(lock, wait));
	}
	if (result == 0 && token)
		*token = request.token;
	return result;
}

int shmcoord_lock_acquire(struct shmcoord_lock *lock, const char *locker, int64_t wait, int64_t ttl,
			  uint64_t *token)
{
	return acquire(lock, locker, wait, ttl, token, false);
}

int shmcoord_lock_acquire_tied(struct shmcoord_lock *lock, const char *locker, int64_t wait,
			       int64_t ttl, uint64_t *token)
{
	return acquire(lock, locker, wait, ttl, token, true);
}

// Says why the locker does not hold a lock that was `state`, unless that is no longer so.
static SC_NOINLINE int refuse(const struct sc_ref *ref, struct sc_state state, bool was_last)
{
	if (!sc_lock_unchanged(sc_lock_of(ref), state))
		return AGAIN;
	if (was_last && (state.low & SC_HOLD_STATE))
		return sc_fail_static(ESTALE, "that locker no longer holds the lock: its TTL has "
					      "passed; prolong it sooner, or give a longer TTL");
	if (was_last)
		return sc_fail_static(ESTALE, "that locker no longer holds the lock: it was "
					      "released, or ended by a death or a reboot");
	return sc_fail_static(ESTALE, "that locker does not hold the lock: it never did, or "
				      "another has held it since; acquire it again");
}

SC_INLINE int prolong_once(const struct sc_ref *ref, const struct sc_locker *locker, int64_t ttl)
{
	struct sc_state state;
	struct sc_card card;
	int result = look(ref, &state, &card);
	if (sc_unlikely(result < 0))
		return result;
	bool was_last = sc_card_names(card, locker);
	if (sc_unlikely(!was_last || !(state.low & SC_HOLD_STATE)))
		return refuse(ref, state, was_last);
	uint32_t owner = sc_owner(state);
	if (sc_unlikely(owner == 0))
		owner = state.low & SC_LOCK_WAS_TIED ? sc_self(ref->segment) : SC_DETACHED;
	int64_t deadline = sc_after(sc_now(ref->segment), ttl);
	return swap_with_ttl(ref, state, sc_lock_renewed(state, owner, deadline)) ? 0 : AGAIN;
}

int shmcoord_lock_prolong(struct shmcoord_lock *lock, const char *locker, int64_t ttl)
{
	struct sc_locker id;
	int result = ttl > 0 ? sc_lock_enter(lock, locker, &id) : sc_fail_ttl();
	if (sc_unlikely(result < 0))
		return result;
	do
		result = prolong_once(&lock->handle.ref, &id, ttl);
	while (result == AGAIN);
	return result;
}

static SC_NOINLINE bool free_and_trace(const struct sc_ref *ref, struct sc_state state)
{
	struct sc_held held = sc_lock_held(ref, state);
	int64_t time_held = sc_trace_time_held(ref, &sc_lock_of(ref)->hold, state);
	if (!sc_lock_swap(sc_lock_of(ref), state, sc_state_freed(state)))
		return false;
	sc_record_hold(ref, SHMCOORD_EVENT_RELEASED, held, time_held);
	return true;
}

SC_INLINE int end_grant(const struct sc_ref *ref, struct sc_state state, bool was_last)
{
	struct sc_lock *lock = sc_lock_of(ref);
	if (sc_unlikely(!was_last || sc_owner(state) == 0 ||
			!sc_still_ahead(ref->segment, sc_deadline(state))))
		return refuse(ref, state, was_last);
	sc_queue_before_release(ref->segment, &lock->queue);
	if (sc_unlikely(sc_traced(ref) ? !free_and_trace(ref, state)
				       : !sc_lock_swap(lock, state, sc_state_freed(state))))
		return AGAIN;
	sc_queue_after_release(ref->segment, &lock->queue);
	return 0;
}

int shmcoord_lock_release(struct shmcoord_lock *lock, const char *locker)
{
	struct sc_locker id;
	int result = sc_lock_enter(lock, locker, &id);
	if (sc_unlikely(result < 0))
		return result;
	do {
		struct sc_state state;
		struct sc_card card;
		result = look(&lock->handle.ref, &state, &card);
		if (sc_likely(result == 0))
			result = end_grant(&lock->handle.ref, state, sc_card_names(card, &id));
	} while (result == AGAIN);
	return result;
}

int sc_lock_release_token(const struct sc_ref *ref, uint64_t token)
{
	int result = AGAIN;
	while (result == AGAIN) {
		struct sc_grant grant;
		result = sc_lock_read(ref, &grant);
		if (result == 0)
			result = end_grant(ref, grant.state,
					   (uint64_t)grant.token == token &&
						   !(grant.state.low & SC_LOCK_RENEWED));
	}
	return result;
}
