// SPDX-License-Identifier: MIT
#include "primitives/sem/acquire.h"

// Not an error: the slot was taken under us, or the limit changed.
#define MISSED 1

static SC_NOINLINE int undo_grant(struct sc_permits *permits, uint32_t slot, uint64_t low)
{
	struct sc_hold *hold = sc_permit_at(permits, slot);
	struct sc_state state;
	do
		state = sc_hold_read(hold);
	while ((state.low & ~(SC_PERMIT_WANTED | SC_PERMIT_LISTED)) == low &&
	       !sc_permit_free(permits, slot, hold, state));
	sc_queue_after_release(permits->ref->segment, &permits->sem->queue);
	return MISSED;
}

// The swap is the commit point of a single grant, if the limit is the same after it. That
// load pairs with a change of the limit: we see the change, or its recount sees our slot.
SC_INLINE int grant(struct shmcoord_sem *sem, uint32_t self, uint64_t limit, uint32_t slot,
		    int64_t lease, struct shmcoord_id *out)
{
	struct sc_permits *permits = &sem->permits;
	struct sc_queue *queue = &permits->sem->queue;
	struct shmcoord *segment = sem->handle.ref.segment;
	struct sc_hold *hold = sc_permit_at(permits, slot);
	struct sc_state state = sc_hold_read(hold);
	if (sc_unlikely(sc_owner(state) != 0))
		return MISSED;

	int64_t now = lease == SHMCOORD_FOREVER ? 0 : sc_now(segment);
	struct sc_state granted = sc_state_granted(state, self, sc_after(now, lease));
	if (lease != SHMCOORD_FOREVER)
		sc_note_deadline(permits->ref, sc_deadline(granted));
	if (sc_unlikely(!sc_hold_swap(hold, state, granted)))
		return MISSED;
	if (sc_unlikely(atomic_load(&permits->sem->limit) != limit))
		return undo_grant(permits, slot, granted.low);

	if (lease != SHMCOORD_FOREVER) {
		sc_hold_stamp(hold, granted, now);
		sc_note_deadline(permits->ref, sc_deadline(granted));
	} else if (sc_queue_times(queue, granted)) {
		sc_queue_time_grant(queue, hold, granted, sc_now(segment));
	}
	*out = sc_permit_id(sem->key, slot, granted);
	return 0;
}

static int take_one(struct shmcoord_sem *sem, uint64_t limit, int64_t lease,
		    struct shmcoord_id *out)
{
	struct sc_permits *permits = &sem->permits;
	uint32_t slots = sc_limit_slots(limit);
	int result = sc_permits_map(permits, slots);
	if (result < 0)
		return result;
	uint32_t hint = sc_permits_hint(permits);
	// Two slots share a cache line, so keep clear of one that is in quick use.
	if (!(sc_peek(&permits->sem->queue.gate) & SC_GATE_TIMED) &&
	    (sc_peek(&sc_permit_at(permits, hint)->low) & SC_HOLD_OWNER))
		hint = (hint | 1) + 1;
	hint = SC_MIN(hint, slots);
	uint32_t slot = sc_permits_find_free(permits, hint, slots);
	if (slot == slots && (slot = sc_permits_find_free(permits, 0, hint)) == hint)
		return SC_BUSY;
	// A burier looks no further than this.
	sc_raise32(&permits->sem->reach, slot + 1);
	sc_permits_set_hint(permits, slot);
	return grant(sem, sc_self(sem->handle.ref.segment), limit, slot, lease, out);
}

static struct sc_sem_request *own(struct sc_request *request)
{
	return SC_CONTAINER(request, struct sc_sem_request, request);
}

static int take_permits(const struct sc_sem_request *request)
{
	int result = MISSED;
	while (result == MISSED) {
		// A detached permit would outlive a process killed before it could undo it.
		uint64_t limit = atomic_load(&request->sem->permits.sem->limit);
		if (request->request.count > 1 || (limit & SC_LIMIT_NEEDS_BATCH) ||
		    (request->flags & SHMCOORD_DETACHED))
			return sc_sem_take_batch(request);
		result = take_one(request->sem, limit, request->lease, request->out);
	}
	return result;
}

// A permit that has already ended is left out.
static void trace_grants(const struct sc_sem_request *request)
{
	const struct shmcoord_sem *sem = request->sem;
	for (uint32_t i = 0; i < request->request.count; i++) {
		uint32_t slot = (uint32_t)sc_id_slot(sem->key, &request->out[i]);
		struct sc_hold *hold = sc_permit_at(&sem->permits, slot);
		struct sc_held held = sc_permit_held(slot, sc_hold_read(hold));
		if (sc_owner(held.state) != 0 &&
		    sc_id_matches(sem->key, &request->out[i], slot, held.serial))
			sc_trace_grant(&sem->handle.ref, hold, held, request->request.since);
	}
}

static int take(struct sc_request *base)
{
	int result = take_permits(own(base));
	if (result == 0 && sc_traced(&own(base)->sem->handle.ref))
		trace_grants(own(base));
	return result;
}

static int survey(struct sc_request *base, struct sc_survey *found)
{
	return sc_permits_survey(&own(base)->sem->permits, found);
}

static int admit(struct sc_request *base)
{
	const struct sc_sem_request *request = own(base);
	uint32_t slots = sc_limit_slots(atomic_load(&request->sem->permits.sem->limit));
	if (base->count <= slots)
		return 0;
	if (slots > 0 && (request->flags & SHMCOORD_WITHIN_LIMIT))
		return sc_fail(ERANGE, "%u permits were asked for, but the limit is %u",
			       base->count, slots);
	return SC_BUSY;
}

int sc_sem_request_init(struct sc_sem_request *request, struct shmcoord_sem *sem, uint32_t count,
			int64_t lease, unsigned flags, struct shmcoord_id out[])
{
	static const struct sc_request_ops ops = {.take = take, .survey = survey, .admit = admit};
	if (!sem || !out)
		return sc_null_argument();
	if (lease <= 0)
		return sc_fail_lease();
	if (count == 0)
		return sc_fail_static(EINVAL, "no permits were asked for; ask for at least one");
	if (count > SHMCOORD_PERMITS_MAX)
		return sc_fail(ENOSPC,
			       "%u permits were asked for, but no semaphore has more than %d",
			       count, SHMCOORD_PERMITS_MAX);
	if (flags & ~(SHMCOORD_DETACHED | SHMCOORD_WITHIN_LIMIT))
		return sc_fail_static(EINVAL, "a flag is not one for acquiring permits");
	request->request = sc_handle_request(&sem->handle, &ops, count);
	request->sem = sem;
	request->lease = lease;
	request->flags = flags;
	request->out = out;
	return sc_handle_enter(&sem->handle);
}

static SC_NOINLINE int acquire_slowly(struct shmcoord_sem *sem, uint32_t count, int64_t wait,
				      int64_t lease, unsigned flags, struct shmcoord_id out[])
{
	struct sc_sem_request request;
	int result = sc_sem_request_init(&request, sem, count, lease, flags, out);
	return result < 0 ? result : sc_request_wait(&request.request, wait);
}

// Whether the slot that was used last may be tried, as nothing calls for a slower path.
SC_INLINE bool usual_slot(const struct shmcoord_sem *sem, uint64_t obstacles, uint64_t *limit,
			  uint32_t slot)
{
	const struct sc_sem *shared = sem->permits.sem;
	*limit = atomic_load(&shared->limit);
	return sc_likely(!(sc_peek(&shared->queue.gate) & obstacles)) &&
	       sc_likely(!(*limit & SC_LIMIT_NEEDS_BATCH)) && sc_likely(slot < (uint32_t)*limit);
}

static SC_NOINLINE int acquire_with_clock(struct shmcoord_sem *sem, int64_t wait, int64_t lease,
					  struct shmcoord_id *out)
{
	uint32_t self = 0;
	uint32_t slot = sem ? sc_permits_hint(&sem->permits) : 0;
	uint64_t limit = 0;
	if (sem && out && lease > 0 && sc_handle_ready(&sem->handle, &self) &&
	    usual_slot(sem, SC_GATE_SLOW_ACQUIRE & ~SC_GATE_TIMED, &limit, slot) &&
	    grant(sem, self, limit, slot, lease, out) == 0)
		return 0;
	return acquire_slowly(sem, 1, wait, lease, 0, out);
}

static SC_NOINLINE int undo_and_acquire(struct shmcoord_sem *sem, int64_t wait, uint32_t slot,
					struct shmcoord_id *out, uint64_t low)
{
	(void)undo_grant(&sem->permits, slot, low);
	return acquire_slowly(sem, 1, wait, SHMCOORD_FOREVER, 0, out);
}

// This is grant() for a permit with no lease and no stamp. It calls nothing, so it needs no frame.
SC_FAST_PATH int shmcoord_sem_acquire(struct shmcoord_sem *sem, int64_t wait, int64_t lease,
				      struct shmcoord_id *out)
{
	uint32_t self = 0;
	uint64_t limit = 0;
	if (sc_unlikely(lease != SHMCOORD_FOREVER) || sc_unlikely(!sem) || sc_unlikely(!out))
		return acquire_with_clock(sem, wait, lease, out);
	// SC_HINT_BY_THREAD is beyond any limit.
	uint32_t slot = atomic_load_explicit(&sem->permits.hint, memory_order_acquire);
	if (!sc_handle_ready(&sem->handle, &self) ||
	    !usual_slot(sem, SC_GATE_SLOW_ACQUIRE, &limit, slot))
		return acquire_with_clock(sem, wait, SHMCOORD_FOREVER, out);
	struct sc_hold *hold = sc_permit_at(&sem->permits, slot);
	uint64_t low = sc_peek(&hold->low);
	uint64_t granted = low + SC_HOLD_GENERATION + self;
	if (!sc_low_grantable(low) || sc_unlikely(!sc_swap64(&hold->low, low, granted)))
		return acquire_with_clock(sem, wait, SHMCOORD_FOREVER, out);
	if (sc_unlikely(atomic_load(&sem->permits.sem->limit) != limit))
		return undo_and_acquire(sem, wait, slot, out, granted);
	*out = sc_permit_id(sem->key, slot, (struct sc_state){granted, sc_peek(&hold->high)});
	return 0;
}

int shmcoord_sem_acquire_many(struct shmcoord_sem *sem, uint32_t count, int64_t wait, int64_t lease,
			      unsigned flags, struct shmcoord_id out[])
{
	if (count == 1 && flags == 0)
		return shmcoord_sem_acquire(sem, wait, lease, out);
	return acquire_slowly(sem, count, wait, lease, flags, out);
}
