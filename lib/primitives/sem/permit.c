// SPDX-License-Identifier: MIT
// What can be done with a permit's id.
#include "primitives/sem/acquire.h"
#include "primitives/sem/labels.h"

#define sc_fail_stale()                                                                            \
	sc_fail_static(ESTALE, "that id holds no permit: its lease ended, it was released or "     \
			       "revoked, or this semaphore never granted it")

// Not an error: the hold changed under us.
#define AGAIN 1

struct permit {
	uint32_t slot;
	struct sc_hold *hold;
	struct sc_state state;
	int64_t now; // 0 unless it has a lease
};

static bool names(const struct shmcoord_sem *sem, const struct shmcoord_id *id,
		  const struct permit *permit)
{
	return sc_owner(permit->state) != 0 && !(permit->state.low & SC_PERMIT_CLAIMED) &&
	       sc_id_matches(sem->key, id, permit->slot, sc_permit_serial(permit->state));
}

static int locate(struct shmcoord_sem *sem, const struct shmcoord_id *id, struct permit *permit)
{
	if (!id)
		return sc_null_argument();
	uint64_t slot = sc_id_slot(sem->key, id);
	uint32_t reach = 0;
	int result = sc_permits_reach(&sem->permits, &reach);
	if (result < 0 || slot >= reach)
		return result < 0 ? result : sc_fail_stale();
	*permit = (struct permit){.slot = (uint32_t)slot,
				  .hold = sc_permit_at(&sem->permits, (uint32_t)slot)};
	permit->state =
		sc_batch_resolve(sem->permits.sem, permit->hold, sc_hold_read(permit->hold));
	if (permit->state.low & SC_HOLD_LEASED)
		permit->now = sc_now(sem->handle.ref.segment);
	return names(sem, id, permit) ? 0 : sc_fail_stale();
}

// Finds a live permit. One that is seen to have ended is freed, so that no slow renewal revives it.
static int find(struct shmcoord_sem *sem, const struct shmcoord_id *id, struct permit *permit)
{
	struct shmcoord *segment = sem->handle.ref.segment;
	int result = locate(sem, id, permit);
	if (result < 0)
		return result;
	uint32_t owner = sc_owner(permit->state);
	if (sc_read_only(segment)) {
		bool dead = owner != SC_DETACHED &&
			    sc_participant_dead(segment, owner,
						sc_life_of(sc_life_word(segment, owner)));
		bool ended =
			dead || segment->before_reboot || sc_deadline(permit->state) <= permit->now;
		return ended ? sc_fail_stale() : 0;
	}
	if (owner != SC_DETACHED && owner != sc_self(segment))
		(void)sc_reap(segment, owner, SC_PROBE_SUSPECTS);
	bool freed = false;
	permit->state = sc_permit_settle(&sem->permits, permit->slot, permit->now, &freed);
	if (freed)
		sc_queue_after_release(segment, &sem->permits.sem->queue);
	return names(sem, id, permit) ? 0 : sc_fail_stale();
}

static int find_own(struct shmcoord_sem *sem, const struct shmcoord_id *id, struct permit *permit)
{
	int result = find(sem, id, permit);
	if (result < 0 || sc_owner(permit->state) == SC_DETACHED ||
	    sc_owner(permit->state) == sc_self(sem->handle.ref.segment))
		return result;
	char holder[128];
	sc_participant_name(sem->handle.ref.segment, sc_owner(permit->state), holder,
			    sizeof(holder));
	return sc_fail(EPERM,
		       "that permit is held by %s, and only its holder may renew or release it",
		       holder);
}

// `type` is SHMCOORD_EVENT_RELEASED or SHMCOORD_EVENT_REVOKED.
static int free_and_wake(struct shmcoord_sem *sem, const struct permit *permit,
			 enum shmcoord_event_type type)
{
	const struct sc_ref *ref = &sem->handle.ref;
	struct shmcoord *segment = ref->segment;
	bool traced = type == SHMCOORD_EVENT_RELEASED && sc_traced(ref);
	int64_t time_held = traced ? sc_trace_time_held(ref, permit->hold, permit->state) : 0;
	struct sc_queue *queue = &sem->permits.sem->queue;
	sc_queue_before_release(segment, queue);
	if (!sc_permit_free(&sem->permits, permit->slot, permit->hold, permit->state))
		return AGAIN;
	if (traced || type == SHMCOORD_EVENT_REVOKED)
		sc_record_hold(ref, type, sc_permit_held(permit->slot, permit->state), time_held);
	sc_queue_after_release(segment, queue);
	return 0;
}

static SC_NOINLINE int release_slowly(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	int result = sc_sem_enter(sem);
	if (result < 0)
		return result;
	struct permit permit;
	do {
		result = find_own(sem, id, &permit);
		// A list that has it may be about to commit.
		if (result == 0 && (permit.state.low & SC_PERMIT_LISTED)) {
			sc_batch_settle(&sem->permits);
			result = find_own(sem, id, &permit);
		}
		if (result == 0)
			result = free_and_wake(sem, &permit, SHMCOORD_EVENT_RELEASED);
	} while (result == AGAIN);
	if (result == 0)
		sc_permits_set_hint(&sem->permits, permit.slot);
	return result;
}

// For a permit of our own, with nothing unusual about it or its queue.
SC_INLINE int release_quickly(struct shmcoord_sem *sem, const struct shmcoord_id *id, uint32_t slot,
			      struct sc_hold *hold, uint64_t low)
{
	struct sc_permits *permits = &sem->permits;
	sc_permits_note_free(permits, slot);
	if (sc_unlikely(!sc_swap64(&hold->low, low, low & ~SC_HOLD_STATE)))
		return release_slowly(sem, id);
	sc_permits_note_free(permits, slot);
	sc_permits_set_hint(permits, slot);
	bool armed = (atomic_load(&permits->sem->queue.gate) & SC_GATE_ARMED) != 0;
	return sc_unlikely(armed) ? sc_handle_wake(&sem->handle) : 0;
}

static SC_NOINLINE int release_leased(struct shmcoord_sem *sem, const struct shmcoord_id *id,
				      uint32_t slot, struct sc_hold *hold, struct sc_state state)
{
	if ((state.low & SC_HOLD_STATE) != (sc_handle_self(&sem->handle) | SC_HOLD_LEASED) ||
	    !sc_still_ahead(sem->handle.ref.segment, sc_deadline(state)))
		return release_slowly(sem, id);
	return release_quickly(sem, id, slot, hold, state.low);
}

SC_INLINE int release_slot(struct shmcoord_sem *sem, const struct shmcoord_id *id, uint32_t self,
			   uint32_t slot)
{
	// If the halves are read torn, the low one has changed, and the swap fails.
	struct sc_hold *hold = sc_permit_at(&sem->permits, slot);
	struct sc_state state;
	state.low = atomic_load(&hold->low);
	state.high = atomic_load(&hold->high);
	if (sc_unlikely(!sc_id_matches(sem->key, id, slot, sc_permit_serial(state))) ||
	    sc_unlikely(sc_peek(&sem->permits.sem->queue.gate) & SC_GATE_SLOW_RELEASE))
		return release_slowly(sem, id);
	if (sc_unlikely((state.low & SC_HOLD_STATE) != self))
		return release_leased(sem, id, slot, hold, state);
	return release_quickly(sem, id, slot, hold, state.low);
}

static SC_NOINLINE int release_from_tier(struct shmcoord_sem *sem, const struct shmcoord_id *id,
					 uint32_t self, uint64_t slot)
{
	if (sc_unlikely(slot >= sc_permits_mapped(&sem->permits)))
		return release_slowly(sem, id);
	return release_slot(sem, id, self, (uint32_t)slot);
}

SC_FAST_PATH int shmcoord_sem_release(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	uint32_t self = 0;
	if (sc_unlikely(!sem) || sc_unlikely(!id) || !sc_handle_ready(&sem->handle, &self))
		return release_slowly(sem, id);
	uint64_t slot = sc_id_slot(sem->key, id);
	if (sc_unlikely(slot >= SC_INLINE_SLOTS))
		return release_from_tier(sem, id, self, slot);
	return release_slot(sem, id, self, (uint32_t)slot);
}

static int list_one(struct shmcoord_sem *sem, struct sc_batch *batch, const struct shmcoord_id *id)
{
	struct permit permit;
	int result = sc_batch_progress(batch) ? find_own(sem, id, &permit) : AGAIN;
	if (result != 0)
		return result;
	if (!sc_batch_note(batch, permit.hold, SC_NOTE_KEEP_LABEL))
		return sc_fail_static(EINVAL, "an id is in the list twice; nothing was released");
	struct sc_state listed = {permit.state.low | SC_PERMIT_LISTED, permit.state.high};
	return sc_hold_swap(permit.hold, permit.state, listed) ? 0 : AGAIN;
}

// The list is committed. A permit whose release another process has completed is left out.
static void trace_listed(const struct shmcoord_sem *sem, const struct shmcoord_id *id,
			 uint32_t slot)
{
	const struct sc_hold *hold = sc_permit_at(&sem->permits, slot);
	struct permit permit = {.slot = slot, .state = sc_hold_read(hold)};
	if (names(sem, id, &permit))
		sc_record_hold(&sem->handle.ref, SHMCOORD_EVENT_RELEASED,
			       sc_permit_held(slot, permit.state),
			       sc_trace_time_held(&sem->handle.ref, hold, permit.state));
}

static int release_list(struct shmcoord_sem *sem, uint32_t count, const struct shmcoord_id ids[])
{
	struct sc_permits *permits = &sem->permits;
	struct sc_batch batch;
	sc_batch_open(&batch, permits);
	int result = 0;
	for (uint32_t i = 0; result == 0 && i < count; i++)
		result = list_one(sem, &batch, &ids[i]);
	if (result == 0 && !sc_batch_commit_release(&batch))
		result = AGAIN;
	bool freed = false;
	for (uint32_t i = count; result == 0 && i-- > 0;) {
		uint32_t slot = (uint32_t)sc_id_slot(sem->key, &ids[i]);
		if (sc_traced(permits->ref))
			trace_listed(sem, &ids[i], slot);
		(void)sc_batch_complete(permits, slot, &freed);
		sc_permits_set_hint(permits, slot);
	}
	sc_batch_close(&batch);
	return result;
}

int shmcoord_sem_release_many(struct shmcoord_sem *sem, uint32_t count,
			      const struct shmcoord_id ids[])
{
	if (count == 0)
		return sc_fail_static(EINVAL, "the list of permits to release is empty");
	if (count == 1 || !ids)
		return shmcoord_sem_release(sem, ids);
	int result = sc_sem_enter(sem);
	if (result < 0)
		return result;
	struct shmcoord *segment = sem->handle.ref.segment;
	sc_queue_before_release(segment, &sem->permits.sem->queue);
	do
		result = release_list(sem, count, ids);
	while (result == AGAIN);
	if (result == 0)
		sc_queue_after_release(segment, &sem->permits.sem->queue);
	return result;
}

SC_INLINE int renew(struct shmcoord_sem *sem, const struct shmcoord_id *id, int64_t lease,
		    int (*finder)(struct shmcoord_sem *, const struct shmcoord_id *,
				  struct permit *))
{
	int result = lease > 0 ? sc_sem_enter(sem) : sc_fail_lease();
	struct permit permit;
	while (result == 0 && (result = finder(sem, id, &permit)) == 0) {
		int64_t now = permit.now != 0 ? permit.now : sc_now(sem->handle.ref.segment);
		struct sc_state renewed = sc_state_until(permit.state, sc_after(now, lease));
		sc_note_deadline(&sem->handle.ref, sc_deadline(renewed));
		if (sc_hold_swap(permit.hold, permit.state, renewed)) {
			sc_note_deadline(&sem->handle.ref, sc_deadline(renewed));
			break;
		}
	}
	return result;
}

int shmcoord_sem_renew(struct shmcoord_sem *sem, const struct shmcoord_id *id, int64_t lease)
{
	return renew(sem, id, lease, find_own);
}

int shmcoord_sem_renew_for_holder(struct shmcoord_sem *sem, const struct shmcoord_id *id,
				  int64_t lease)
{
	return renew(sem, id, lease, find);
}

int shmcoord_sem_revoke(struct shmcoord_sem *sem, const struct shmcoord_id *id, unsigned flags)
{
	if (flags & ~SHMCOORD_FORCE)
		return sc_fail_static(EINVAL, "revoking takes no flag but SHMCOORD_FORCE");
	int result = sc_sem_enter(sem);
	struct permit permit;
	while (result == 0 && (result = find(sem, id, &permit)) == 0) {
		struct sc_state wanted = {permit.state.low | SC_PERMIT_WANTED, permit.state.high};
		if (flags & SHMCOORD_FORCE) {
			if (free_and_wake(sem, &permit, SHMCOORD_EVENT_REVOKED) == 0)
				break;
		} else if (sc_hold_swap(permit.hold, permit.state, wanted)) {
			sc_record_hold(&sem->handle.ref, SHMCOORD_EVENT_WANTED,
				       sc_permit_held(permit.slot, wanted), 0);
			break;
		}
	}
	return result;
}

static int look_up(struct shmcoord_sem *sem, const struct shmcoord_id *id, const void *out,
		   struct permit *permit)
{
	int result = sc_sem_look(sem, out);
	return result < 0 ? result : find(sem, id, permit);
}

int shmcoord_sem_wanted(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	struct permit permit;
	int result = look_up(sem, id, id, &permit);
	return result < 0 ? result : (permit.state.low & SC_PERMIT_WANTED) != 0;
}

int shmcoord_sem_lease_left(struct shmcoord_sem *sem, const struct shmcoord_id *id, int64_t *out)
{
	struct permit permit;
	int result = look_up(sem, id, out, &permit);
	if (result == 0)
		*out = sc_time_left(permit.state, sc_now(sem->handle.ref.segment));
	return result;
}

int shmcoord_sem_slot(struct shmcoord_sem *sem, const struct shmcoord_id *id, uint32_t *out)
{
	struct permit permit;
	int result = look_up(sem, id, out, &permit);
	if (result == 0)
		*out = permit.slot;
	return result;
}

int shmcoord_sem_label(struct shmcoord_sem *sem, const struct shmcoord_id *id,
		       char label[SHMCOORD_LABEL_SIZE])
{
	struct permit permit;
	int result = look_up(sem, id, label, &permit);
	if (result < 0)
		return result;
	sc_label_text(&sem->permits, permit.slot, permit.state, label);
	// The label is the permit's only if that lasted while we read it.
	return find(sem, id, &permit);
}
