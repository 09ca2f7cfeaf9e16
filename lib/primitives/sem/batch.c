// SPDX-License-Identifier: MIT
#include "primitives/sem/batch.h"

#include "os/process.h"

// The batch word's flags. With neither, it is a committed grant, and the word is what
// its slots become.
#define OPEN SC_PERMIT_CLAIMED
#define RELEASING SC_PERMIT_LISTED

#define PATIENCE SC_MS(10)
#define STEPS_PER_RENEWAL 1024U

#define SPINS 64
#define YIELDS 16

static uint64_t number_of(struct sc_state word)
{
	// As much of it as both a note and a claim have room for.
	return sc_generation(word) & (UINT64_MAX >> (SC_HOLD_ERA_BITS + 1));
}

struct sc_state sc_batch_resolve(const struct sc_sem *sem, const struct sc_hold *hold,
				 struct sc_state state)
{
	if (sc_likely(!(state.low & (SC_PERMIT_CLAIMED | SC_PERMIT_LISTED))))
		return state;
	struct sc_state word = sc_hold_read(&sem->batch);
	if (!(state.low & SC_PERMIT_CLAIMED)) {
		bool released = (word.low & RELEASING) &&
				atomic_load(&hold->note) >> SC_NOTE_LABEL_BITS == number_of(word);
		return released ? sc_state_freed(state) : state;
	}
	if (sc_owner(word) == 0 || (word.low & RELEASING) ||
	    state.high >> SC_HOLD_ERA_BITS != number_of(word))
		return sc_state_freed(state);
	if (word.low & OPEN)
		return state;
	struct sc_state granted = sc_state_granted(state, sc_owner(word), sc_deadline(word));
	granted.low |= word.low & SC_PERMIT_LABELLED;
	return granted;
}

struct sc_state sc_batch_complete(struct sc_permits *permits, uint32_t slot, bool *freed)
{
	struct sc_hold *hold = sc_permit_at(permits, slot);
	for (;;) {
		struct sc_state state = sc_hold_read(hold);
		struct sc_state resolved = sc_batch_resolve(permits->sem, hold, state);
		if (resolved.low == state.low)
			return state;
		if (sc_owner(resolved) != 0) {
			if (sc_hold_swap_wide(hold, state, resolved))
				return resolved;
		} else if (sc_permit_free(permits, slot, hold, state)) {
			*freed = true;
			return resolved;
		}
	}
}

// Aborts the batch, or closes it, in its owner's stead.
static void take_over(struct sc_permits *permits, struct sc_state word)
{
	struct sc_sem *sem = permits->sem;
	if ((word.low & OPEN) && !sc_hold_swap(&sem->batch, word, sc_state_freed(word)))
		return;
	bool freed = false;
	uint32_t reach = 0;
	(void)sc_permits_reach(permits, &reach);
	for (uint32_t slot = 0; slot < reach; slot++)
		(void)sc_batch_complete(permits, slot, &freed);
	if (!(word.low & OPEN)) {
		sc_note_deadline(permits->ref, sc_deadline(word));
		(void)sc_hold_swap(&sem->batch, word, sc_state_freed(word));
	}
	if (freed)
		sc_queue_after_release(permits->ref->segment, &sem->queue);
}

void sc_batch_settle(struct sc_permits *permits)
{
	struct shmcoord *segment = permits->ref->segment;
	struct sc_state word = sc_hold_read(&permits->sem->batch);
	uint64_t number = number_of(word);
	for (int round = 0; sc_owner(word) != 0 && number_of(word) == number; round++) {
		int64_t now = sc_now(segment);
		int64_t deadline = sc_deadline(word);
		if (round < SPINS)
			sc_cpu_relax();
		else if (!(word.low & OPEN) || deadline <= now || deadline > now + 2 * PATIENCE)
			take_over(permits, word);
		else if (round < SPINS + YIELDS)
			sc_thread_yield();
		else
			sc_clock_sleep(SC_US(100));
		word = sc_hold_read(&permits->sem->batch);
	}
}

void sc_batch_sweep(struct sc_permits *permits, const struct sc_death *death)
{
	struct sc_state word = sc_hold_read(&permits->sem->batch);
	if (sc_owner(word) != 0 &&
	    (!(word.low & OPEN) || sc_hold_ends_with(permits->ref->segment, word, death)))
		take_over(permits, word);
}

static bool change(struct sc_batch *batch, struct sc_state to)
{
	if (!sc_hold_swap(&batch->permits->sem->batch, batch->word, to))
		return false;
	batch->word = to;
	return true;
}

void sc_batch_open(struct sc_batch *batch, struct sc_permits *permits)
{
	struct shmcoord *segment = permits->ref->segment;
	*batch = (struct sc_batch){.permits = permits};
	for (;;) {
		batch->word = sc_hold_read(&permits->sem->batch);
		if (sc_owner(batch->word) != 0) {
			sc_batch_settle(permits);
			continue;
		}
		struct sc_state open =
			sc_state_granted(batch->word, sc_self(segment), sc_now(segment) + PATIENCE);
		open.low |= OPEN;
		if (change(batch, open))
			return;
	}
}

bool sc_batch_progress(struct sc_batch *batch)
{
	if (++batch->steps % STEPS_PER_RENEWAL != 0)
		return true;
	int64_t now = sc_now(batch->permits->ref->segment);
	return change(batch, sc_state_until(batch->word, now + PATIENCE));
}

bool sc_batch_claim(struct sc_batch *batch, uint32_t slot, uint64_t *serial)
{
	struct sc_hold *hold = sc_permit_at(batch->permits, slot);
	struct sc_state state = sc_hold_read(hold);
	struct sc_state claim = {
		.low = sc_state_freed(state).low | SC_PERMIT_CLAIMED | sc_owner(batch->word),
		.high = number_of(batch->word) << SC_HOLD_ERA_BITS | (state.high & SC_HOLD_ERA),
	};
	*serial = sc_permit_serial(sc_state_granted(state, 0, SC_NEVER));
	return sc_owner(state) == 0 && sc_hold_swap_wide(hold, state, claim);
}

bool sc_batch_note(const struct sc_batch *batch, struct sc_hold *hold, uint32_t label)
{
	uint64_t number = number_of(batch->word);
	for (;;) {
		uint64_t note = atomic_load(&hold->note);
		if (note >> SC_NOTE_LABEL_BITS >= number)
			return note >> SC_NOTE_LABEL_BITS != number;
		uint64_t index =
			label == SC_NOTE_KEEP_LABEL ? note % (1U << SC_NOTE_LABEL_BITS) : label;
		if (sc_swap64(&hold->note, note, number << SC_NOTE_LABEL_BITS | index))
			return true;
	}
}

bool sc_batch_commit_grant(struct sc_batch *batch, uint32_t owner, int64_t deadline, bool labelled)
{
	struct sc_state word = sc_state_until(sc_state_freed(batch->word), deadline);
	word.low |= owner | (labelled ? SC_PERMIT_LABELLED : 0);
	return change(batch, word);
}

bool sc_batch_commit_release(struct sc_batch *batch)
{
	struct sc_state word = sc_state_freed(batch->word);
	word.low |= RELEASING | sc_owner(batch->word);
	return change(batch, word);
}

void sc_batch_close(struct sc_batch *batch)
{
	(void)change(batch, sc_state_freed(batch->word));
}
