// SPDX-License-Identifier: MIT
// Finding out what is really held: leases end and holders die without a word.
#include "primitives/sem/batch.h"

#include "objects/pins.h"

// A large table's hints are trusted for this long.
#define AUDIT_PERIOD SC_MS(500)

struct sc_state sc_permit_settle(struct sc_permits *permits, uint32_t slot, int64_t now,
				 bool *freed)
{
	for (;;) {
		struct sc_state state = sc_batch_complete(permits, slot, freed);
		if (sc_deadline(state) > now)
			return state;
		if (sc_permit_free(permits, slot, sc_permit_at(permits, slot), state)) {
			sc_note_expired(permits->ref, sc_permit_held(slot, state));
			*freed = true;
			return sc_state_freed(state);
		}
	}
}

static int64_t earliest_deadline(void *context)
{
	struct sc_permits *permits = context;
	int64_t earliest = SC_NEVER;
	uint32_t reach = 0;
	(void)sc_permits_reach(permits, &reach);
	for (uint32_t slot = 0; slot < reach; slot++) {
		const struct sc_hold *hold = sc_permit_at(permits, slot);
		int64_t deadline =
			sc_deadline(sc_batch_resolve(permits->sem, hold, sc_hold_read(hold)));
		earliest = SC_MIN(earliest, deadline);
	}
	return earliest;
}

// The holders that this audit has found alive.
struct cleared {
	uint64_t bits[(SC_PARTICIPANT_MASK + 1) / 64];
};

static int audit_slot(struct sc_permits *permits, uint32_t slot, struct sc_survey *survey,
		      struct cleared *cleared, bool *freed)
{
	struct sc_state state = sc_permit_settle(permits, slot, survey->now, freed);
	uint32_t owner = sc_owner(state);
	if (owner == 0) {
		sc_permits_note_free(permits, slot);
		return 0;
	}
	if (!(cleared->bits[owner / 64] >> owner % 64 & 1)) {
		enum sc_verdict verdict = SC_ALIVE;
		int result = sc_hold_reap(permits->ref->segment, sc_permit_at(permits, slot), state,
					  survey->probe, &verdict);
		if (result < 0 || verdict == SC_BURIED)
			return result;
		survey->suspects |= verdict == SC_SUSPECT;
		cleared->bits[owner / 64] |= UINT64_C(1) << owner % 64;
	}
	survey->changes_at = SC_MIN(survey->changes_at, sc_deadline(state));
	return !(state.low & SC_PERMIT_CLAIMED);
}

int sc_permits_audit(struct sc_permits *permits, struct sc_survey *survey, uint32_t *held)
{
	struct cleared cleared = {{0}};
	bool freed = false;
	uint32_t reach = 0;
	int result = sc_permits_reach(permits, &reach);
	*held = 0;
	for (uint32_t slot = 0; result >= 0 && slot < reach; slot++) {
		result = audit_slot(permits, slot, survey, &cleared, &freed);
		*held += result > 0;
	}
	if (reach > SC_SMALL_TABLE)
		sc_poke(&permits->sem->audited_at, survey->now);
	sc_note_next_deadline(permits->ref, survey->now, earliest_deadline, permits);
	if (freed)
		sc_queue_after_release(permits->ref->segment, &permits->sem->queue);
	return SC_MIN(result, 0);
}

// A large table has more slots than it has users.
static void reap_users(const struct sc_ref *ref, struct sc_survey *survey)
{
	uint32_t count = sc_participant_count(ref->segment);
	for (uint32_t participant = 1; participant <= count; participant++)
		if (sc_used_by(ref, participant))
			survey->suspects |=
				sc_reap(ref->segment, participant, survey->probe) == SC_SUSPECT;
}

static bool needs_audit(const struct sc_sem *sem, const struct sc_survey *survey)
{
	return sc_peek(&sem->reach) <= SC_SMALL_TABLE || survey->probe == SC_PROBE_ALL ||
	       (atomic_load(&sem->limit) & SC_LIMIT_RECOUNT) ||
	       atomic_load(&sem->queue.deadline) <= survey->now ||
	       sc_since(sc_peek(&sem->audited_at), survey->now) > AUDIT_PERIOD;
}

int sc_permits_survey(struct sc_permits *permits, struct sc_survey *survey)
{
	struct sc_sem *sem = permits->sem;
	sc_batch_settle(permits);
	uint64_t limit = atomic_load(&sem->limit);
	if (limit & SC_LIMIT_SEIZED) {
		survey->suspects |= sc_reap(permits->ref->segment, atomic_load(&sem->seizer),
					    survey->probe) == SC_SUSPECT;
		limit = atomic_load(&sem->limit);
	}
	uint32_t slots = sc_limit_open_slots(limit);
	int result = sc_permits_map(permits, slots);
	if (result == 0 && needs_audit(sem, survey)) {
		uint32_t held = 0;
		result = sc_permits_audit(permits, survey, &held);
		survey->free = slots > held ? slots - held : 0;
	} else if (result == 0) {
		reap_users(permits->ref, survey);
		for (uint32_t slot = 0; survey->free < survey->enough &&
					(slot = sc_permits_find_free(permits, slot, slots)) < slots;
		     slot++)
			survey->free++;
	}
	survey->changes_at = SC_MIN(survey->changes_at, atomic_load(&sem->queue.deadline));
	return result;
}
