// SPDX-License-Identifier: MIT
#include "primitives/mutex/mutex.h"

#include "objects/notes.h"
#include "objects/report.h"
#include "objects/transfer.h"

SC_INLINE struct sc_latch *latch_of(const struct sc_ref *ref)
{
	return (struct sc_latch *)(void *)ref->object->body;
}

int shmcoord_mutex_open(struct shmcoord *segment, const char *name, unsigned flags,
			struct shmcoord_mutex **out)
{
	static const struct sc_recipe recipe = {.kind = SHMCOORD_KIND_MUTEX};
	void *handle = NULL;
	int result =
		sc_handle_open(segment, name, flags, &recipe, sizeof(**out), out ? &handle : NULL);
	if (result == 0 && out)
		*out = handle;
	return result;
}

void shmcoord_mutex_close(struct shmcoord_mutex *mutex)
{
	sc_handle_close(mutex ? &mutex->handle : NULL);
}

static int enter(struct shmcoord_mutex *mutex)
{
	return mutex ? sc_handle_enter(&mutex->handle) : sc_null_argument();
}

static struct sc_held held_of(const struct sc_ref *ref)
{
	return (struct sc_held){.state = sc_hold_read(&latch_of(ref)->hold)};
}

// The request leads only to the record, which is all that an event needs.
static int take(struct sc_request *request)
{
	struct sc_ref ref = {.segment = request->segment,
			     .object = SC_CONTAINER(request->queue, struct sc_object, body)};
	int result = sc_latch_take(ref.segment, latch_of(&ref));
	if (result >= 0 && sc_traced(&ref)) {
		ref.state = atomic_load(&ref.object->state);
		sc_trace_grant(&ref, &latch_of(&ref)->hold, held_of(&ref), request->since);
	}
	return result;
}

static int survey(struct sc_request *request, struct sc_survey *found)
{
	return sc_latch_ops.survey(request, found);
}

int sc_mutex_request_init(struct sc_request *request, struct shmcoord_mutex *mutex)
{
	static const struct sc_request_ops ops = {.take = take, .survey = survey};
	int result = enter(mutex);
	if (result == 0)
		*request = sc_handle_request(&mutex->handle, &ops, 1);
	return result;
}

static SC_NOINLINE int acquire_slowly(struct shmcoord_mutex *mutex, int64_t wait)
{
	struct sc_request request;
	int result = sc_mutex_request_init(&request, mutex);
	return result < 0 ? result : sc_request_wait(&request, wait);
}

SC_FAST_PATH int shmcoord_mutex_acquire(struct shmcoord_mutex *mutex, int64_t wait)
{
	uint32_t self = 0;
	if (sc_likely(mutex) && sc_handle_ready(&mutex->handle, &self) &&
	    sc_latch_take_fast(latch_of(&mutex->handle.ref), self))
		return 0;
	return acquire_slowly(mutex, wait);
}

static bool held_here(const struct shmcoord_mutex *mutex)
{
	const struct sc_ref *ref = &mutex->handle.ref;
	return sc_owner(sc_hold_read(&latch_of(ref)->hold)) == sc_self(ref->segment);
}

static SC_NOINLINE int release_slowly(struct shmcoord_mutex *mutex)
{
	int result = enter(mutex);
	if (result < 0)
		return result;
	if (!held_here(mutex))
		return sc_fail_static(EPERM,
				      "the mutex is not held through this segment handle, so "
				      "it cannot be released here");
	// Nothing can take it from us, so this may come first, and so precede the next grant.
	const struct sc_ref *ref = &mutex->handle.ref;
	if (sc_traced(ref))
		sc_record_hold(ref, SHMCOORD_EVENT_RELEASED, held_of(ref),
			       sc_trace_time_held(ref, &latch_of(ref)->hold, held_of(ref).state));
	sc_latch_release(ref->segment, latch_of(ref));
	return 0;
}

SC_FAST_PATH int shmcoord_mutex_release(struct shmcoord_mutex *mutex)
{
	uint32_t self = 0;
	if (sc_unlikely(!mutex) || !sc_handle_ready(&mutex->handle, &self))
		return release_slowly(mutex);
	struct sc_latch *latch = latch_of(&mutex->handle.ref);
	uint64_t low = sc_peek(&latch->hold.low);
	if (sc_unlikely((low & SC_HOLD_OWNER) != self) ||
	    sc_unlikely(sc_peek(&latch->queue.gate) & SC_GATE_SLOW_RELEASE))
		return release_slowly(mutex);
	return sc_latch_drop(latch, low) ? sc_handle_wake(&mutex->handle) : 0;
}

bool shmcoord_mutex_held_here(struct shmcoord_mutex *mutex)
{
	return enter(mutex) == 0 && held_here(mutex);
}

static void sweep(const struct sc_ref *ref, const struct sc_death *death)
{
	struct sc_held held = held_of(ref);
	if (sc_latch_sweep(ref->segment, latch_of(ref), death))
		sc_note_swept(ref, held, death);
}

static int describe(const struct sc_ref *ref, struct sc_report *report)
{
	const struct sc_hold *hold = &latch_of(ref)->hold;
	struct sc_state state = sc_hold_read(hold);
	bool held = sc_report_holder(report, ref, hold, state) != NULL;
	report->info->permits = 1;
	report->info->owner_died =
		(state.low & SC_LATCH_ABANDONED) || (sc_owner(state) != 0 && !held);
	report->counters->grants = sc_generation(state);
	return 0;
}

static void check(const struct sc_ref *ref, struct sc_checker *checker)
{
	sc_check_latch(checker, ref, latch_of(ref));
}

// A seizer keeps the flag in the hold, where a holder's has none.
static int save(const struct sc_ref *ref, struct sc_packer *packer)
{
	struct sc_state state = sc_hold_read(&latch_of(ref)->hold);
	uint32_t life = sc_life_of(sc_life_word(ref->segment, sc_owner(state)));
	bool dead = sc_owner(state) != 0 &&
		    sc_participant_dead(ref->segment, sc_owner(state), life) &&
		    atomic_load(&latch_of(ref)->hold.low) == state.low;
	sc_put32(packer, dead || (state.low & SC_LATCH_ABANDONED));
	return 0;
}

static int load(const struct sc_ref *ref, struct sc_unpacker *unpacker, bool moved)
{
	(void)moved;
	uint32_t owner_died = sc_get32(unpacker);
	atomic_store(&latch_of(ref)->hold.low, owner_died ? SC_LATCH_ABANDONED : 0);
	return owner_died <= 1 ? 0 : sc_fail_malformed("a mutex has an unknown flag");
}

static int seize(const struct sc_ref *ref, bool force)
{
	struct sc_hold *hold = &latch_of(ref)->hold;
	int result = sc_latch_seize(ref->segment, latch_of(ref));
	if (result == SC_BUSY)
		return force ? 0 : -EBUSY;
	if (result == SHMCOORD_OWNER_DIED)
		atomic_fetch_or(&hold->low, SC_LATCH_ABANDONED);
	atomic_store(&hold->note, atomic_load(&hold->low));
	return 0;
}

// The note tells our seizure from a hold of our own that `force` passed over.
static void let_go(const struct sc_ref *ref)
{
	struct sc_latch *latch = latch_of(ref);
	struct sc_state state = sc_hold_read(&latch->hold);
	if (sc_owner(state) != sc_self(ref->segment) || atomic_load(&latch->hold.note) != state.low)
		return;
	if (state.low & SC_LATCH_ABANDONED)
		sc_latch_abandon(ref->segment, latch);
	else
		sc_latch_release(ref->segment, latch);
}

static int64_t used_at(const struct sc_ref *ref)
{
	return sc_queue_last_grant(&latch_of(ref)->queue, &latch_of(ref)->hold);
}

static const struct sc_transfer transfer = {save, load, seize, let_go, used_at};

const struct sc_kind sc_mutex_kind = {
	.sweep = sweep,
	.describe = describe,
	.check = check,
	.transfer = &transfer,
};
