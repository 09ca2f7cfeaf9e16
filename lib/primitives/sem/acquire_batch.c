// SPDX-License-Identifier: MIT
// Grants that need a commit: several permits, detached or labelled ones, and any after a shrink.
#include "primitives/sem/acquire.h"

#include "primitives/sem/batch.h"
#include "primitives/sem/labels.h"

// Not an error: the batch was aborted, or the limit changed.
#define AGAIN 1

// Until the grant is complete, the caller's ids hold each slot and its serial.
struct attempt {
	struct sc_batch batch;
	const struct sc_sem_request *request;
	uint64_t limit;
	uint32_t claimed;
};

static uint32_t slot_of(const struct attempt *attempt, uint32_t which)
{
	return (uint32_t)attempt->request->out[which].word[0];
}

static bool is_taken(const struct sc_permits *permits, uint32_t slot)
{
	return (atomic_load(&sc_permit_at(permits, slot)->low) & SC_HOLD_OWNER) != 0;
}

// Counts the slots in a range that are not free, claims included.
static int count_taken(struct sc_batch *batch, uint32_t from, uint32_t *taken)
{
	uint32_t reach = 0;
	int result = sc_permits_reach(batch->permits, &reach);
	for (*taken = 0; from < reach; from++) {
		if (!sc_batch_progress(batch))
			return AGAIN;
		*taken += is_taken(batch->permits, from);
	}
	return result;
}

// Once no slot beyond the limit is held, the slots alone keep to it again.
static int read_limit(struct attempt *attempt)
{
	_Atomic uint64_t *word = &attempt->batch.permits->sem->limit;
	uint64_t limit = atomic_load(word);
	if ((limit & SC_LIMIT_RECOUNT) && sc_limit_of(limit) >= 0) {
		uint32_t beyond = 0;
		int result = count_taken(&attempt->batch, sc_limit_slots(limit), &beyond);
		if (result != 0)
			return result;
		if (beyond == 0)
			sc_swap64(word, limit, (limit & ~SC_LIMIT_RECOUNT) + SC_LIMIT_CHANGE);
	}
	attempt->limit = atomic_load(word);
	return sc_permits_map(attempt->batch.permits, sc_limit_slots(attempt->limit));
}

static int claim_range(struct attempt *attempt, uint32_t from, uint32_t end)
{
	struct sc_permits *permits = attempt->batch.permits;
	uint32_t slot = from;
	while (attempt->claimed < attempt->request->request.count &&
	       (slot = sc_permits_find_free(permits, slot, end)) < end) {
		if (!sc_batch_progress(&attempt->batch))
			return AGAIN;
		sc_raise32(&permits->sem->reach, slot + 1);
		uint64_t serial = 0;
		if (sc_batch_claim(&attempt->batch, slot, &serial))
			attempt->request->out[attempt->claimed++] =
				(struct shmcoord_id){{slot, serial}};
		slot++;
	}
	return 0;
}

static int claim(struct attempt *attempt)
{
	struct sc_permits *permits = attempt->batch.permits;
	uint32_t count = attempt->request->request.count;
	uint32_t slots = sc_limit_open_slots(attempt->limit);
	// A small table gives its lowest slots, in order.
	uint32_t hint = sc_permits_hint(permits);
	uint32_t start = slots > SC_SMALL_TABLE ? SC_MIN(hint, slots) : 0;
	int result = claim_range(attempt, start, slots);
	if (result == 0)
		result = claim_range(attempt, 0, start);
	if (result != 0 || attempt->claimed < count)
		return result != 0 ? result : SC_BUSY;

	uint32_t taken = 0;
	if (attempt->limit & SC_LIMIT_RECOUNT)
		result = count_taken(&attempt->batch, 0, &taken);
	if (result != 0 || taken > slots)
		return result != 0 ? result : SC_BUSY;
	if (attempt->limit & SC_LIMIT_LABELLED)
		return sc_labels_assign(&attempt->batch, attempt->limit, count,
					attempt->request->out);
	return 0;
}

// Makes our claims held or free, whichever the batch word says. A stamp for one that is
// free again only makes its next holder's age a bound.
static void complete(struct attempt *attempt, int64_t granted_at)
{
	struct sc_permits *permits = attempt->batch.permits;
	bool freed = false;
	for (uint32_t i = 0; i < attempt->claimed; i++) {
		struct sc_state state = sc_batch_complete(permits, slot_of(attempt, i), &freed);
		if (granted_at != 0)
			sc_hold_stamp(sc_permit_at(permits, slot_of(attempt, i)), state,
				      granted_at);
	}
	if (freed)
		sc_queue_after_release(permits->ref->segment, &permits->sem->queue);
}

static int commit(struct attempt *attempt)
{
	const struct sc_sem_request *request = attempt->request;
	struct sc_permits *permits = attempt->batch.permits;
	struct shmcoord *segment = request->request.segment;
	uint32_t owner = request->flags & SHMCOORD_DETACHED ? SC_DETACHED : sc_self(segment);
	int64_t now = sc_now(segment);
	int64_t deadline = sc_after(now, request->lease);
	sc_note_deadline(permits->ref, deadline);
	// A change of the limit after this load settles our batch before it returns.
	if (atomic_load(&permits->sem->limit) != attempt->limit ||
	    !sc_batch_commit_grant(&attempt->batch, owner, deadline,
				   attempt->limit & SC_LIMIT_LABELLED))
		return AGAIN;
	complete(attempt, now);
	sc_note_deadline(permits->ref, deadline);
	sc_batch_close(&attempt->batch);

	sc_poke(&permits->sem->queue.timed_at, now);
	sc_permits_set_hint(permits, slot_of(attempt, attempt->claimed - 1));
	for (uint32_t i = 0; i < attempt->claimed; i++)
		request->out[i] =
			sc_id_make(request->sem->key, slot_of(attempt, i), request->out[i].word[1]);
	return 0;
}

// Claims that must fail would only get in others' way, and undoing them wakes the front, which
// may be the caller: it would never sleep.
static bool worth_trying(struct sc_permits *permits, uint32_t count)
{
	uint64_t limit = atomic_load(&permits->sem->limit);
	uint32_t slots = sc_limit_slots(limit);
	uint32_t reach = 0;
	if (sc_permits_map(permits, slots) < 0 || sc_permits_reach(permits, &reach) < 0)
		return true;
	// Each slot that is held beyond the limit uses up a free one below it.
	for (uint32_t slot = slots; (limit & SC_LIMIT_RECOUNT) && slot < reach; slot++)
		count += is_taken(permits, slot);
	for (uint32_t slot = 0;
	     count > 0 && (slot = sc_permits_find_free(permits, slot, slots)) < slots; slot++)
		count--;
	return count == 0;
}

int sc_sem_take_batch(const struct sc_sem_request *request)
{
	struct sc_permits *permits = &request->sem->permits;
	int result = AGAIN;
	while (result == AGAIN) {
		if (!worth_trying(permits, request->request.count))
			return SC_BUSY;
		struct attempt attempt = {.request = request};
		sc_batch_open(&attempt.batch, permits);
		result = read_limit(&attempt);
		if (result == 0)
			result = claim(&attempt);
		if (result == 0)
			result = commit(&attempt);
		if (result != 0) {
			sc_batch_close(&attempt.batch);
			complete(&attempt, 0);
		}
	}
	return result;
}
