// SPDX-License-Identifier: MIT
// A semaphore is a table of holds, one for each permit, and a limit. A permit may be
// granted from any free slot below the limit.
//
// After a shrink, low slots can be free while too many high ones are held. SC_LIMIT_RECOUNT
// then sends every grant through a batch, which counts them all. A single grant reads the
// limit again after its swap, and gives the slot back if that has changed.
#ifndef SC_PRIMITIVES_SEM_PERMITS_H
#define SC_PRIMITIVES_SEM_PERMITS_H

#include "objects/handle.h"
#include "objects/notes.h"

#define SC_PERMIT_CLAIMED SC_HOLD_FLAG(0)  // provisional: see batch.h
#define SC_PERMIT_LISTED SC_HOLD_FLAG(1)   // has been in a list to release: see batch.h
#define SC_PERMIT_WANTED SC_HOLD_FLAG(2)   // has been asked back
#define SC_PERMIT_LABELLED SC_HOLD_FLAG(3) // its note has a label's index

// The limit word: an int32_t, these flags, and a count of changes.
#define SC_LIMIT_SET (UINT64_C(1) << 32)
#define SC_LIMIT_SUGGESTED (UINT64_C(1) << 33)
#define SC_LIMIT_RECOUNT (UINT64_C(1) << 34) // always, while the limit is negative
#define SC_LIMIT_LABELLED (UINT64_C(1) << 35)
#define SC_LIMIT_LABEL_BANK (UINT64_C(1) << 36)
#define SC_LIMIT_SEIZED (UINT64_C(1) << 37) // by `seizer`, who is deleting or moving it
#define SC_LIMIT_CHANGE (UINT64_C(1) << 38)
#define SC_LIMIT_NEEDS_BATCH (SC_LIMIT_RECOUNT | SC_LIMIT_LABELLED | SC_LIMIT_SEIZED)

// The first slots are in the record. The rest are in tiers, which are the extents
// from 0: the first has the slots below SC_SMALL_TABLE, and each other doubles the table.
#define SC_INLINE_SLOTS 4U
#define SC_SMALL_TABLE 128U
#define SC_TIERS 14U
#define SC_EXTENT_FULL_GROUPS SC_TIERS
#define SC_EXTENT_LABELS (SC_TIERS + 1)

// Beyond the small table, a bit says that a group has no free slot. A searcher sets it
// and looks again, a releaser clears it, and an audit mends what a killed one left.
#define SC_GROUP 64U

struct sc_sem {
	struct sc_queue queue;
	_Atomic uint64_t limit;
	_Atomic uint32_t reach; // no slot from here on was ever taken
	_Atomic uint32_t seizer;
	_Atomic int64_t audited_at;
	struct sc_hold batch;
	struct sc_hold holds[SC_INLINE_SLOTS];
};

static_assert(sizeof(struct sc_sem) == sizeof(((struct sc_object *)0)->body), "fits");

#define SC_HINT_BITS 4
#define SC_HINT_BY_THREAD UINT32_MAX

// The table as one process sees it. Threads may share it: all store the same addresses,
// and `mapped` publishes them.
struct sc_permits {
	const struct sc_ref *ref;
	struct sc_sem *sem;
	_Atomic uint32_t mapped; // slots whose addresses are known
	_Atomic uint32_t hint;   // where to look first: below `mapped`, or SC_HINT_BY_THREAD
	_Atomic(_Atomic uint64_t *) full_groups;
	_Atomic(struct sc_hold *) tiers[SC_TIERS];
	// Once two threads have moved the hint, each has one of these instead, or they would
	// chase each other from slot to slot.
	_Atomic(void *) hinter;
	_Atomic uint32_t thread_hints[1U << SC_HINT_BITS];
};

struct shmcoord_sem {
	struct sc_handle handle;
	uint64_t key[2];
	struct sc_permits permits;
};

extern const struct sc_kind sc_sem_kind;
extern const struct sc_transfer sc_sem_transfer;

SC_INLINE int sc_sem_enter(struct shmcoord_sem *sem)
{
	return sem ? sc_handle_enter(&sem->handle) : sc_null_argument();
}

static inline int sc_sem_look(struct shmcoord_sem *sem, const void *out)
{
	return sem && out ? sc_handle_look(&sem->handle) : sc_null_argument();
}

SC_INLINE int32_t sc_limit_of(uint64_t word)
{
	return (int32_t)(uint32_t)word;
}

// The slots that may be granted.
SC_INLINE uint32_t sc_limit_slots(uint64_t word)
{
	return (uint32_t)SC_MAX(sc_limit_of(word), 0);
}

// The same, but none while it is seized.
SC_INLINE uint32_t sc_limit_open_slots(uint64_t word)
{
	return word & SC_LIMIT_SEIZED ? 0 : sc_limit_slots(word);
}

static inline uint32_t sc_tier_first(uint32_t tier)
{
	return tier == 0 ? SC_INLINE_SLOTS : SC_SMALL_TABLE << (tier - 1);
}

SC_INLINE uint32_t sc_permits_mapped(const struct sc_permits *permits)
{
	return atomic_load_explicit(&permits->mapped, memory_order_acquire);
}

// `slot` must be mapped.
SC_INLINE struct sc_hold *sc_permit_at(const struct sc_permits *permits, uint32_t slot)
{
	if (sc_likely(slot < SC_INLINE_SLOTS))
		return &permits->sem->holds[slot];
	if (slot < SC_SMALL_TABLE)
		return sc_peek(&permits->tiers[0]) + (slot - SC_INLINE_SLOTS);
	uint32_t top = 31 - (uint32_t)__builtin_clz(slot);
	return sc_peek(&permits->tiers[top - 6]) + (slot - (1U << top));
}

// The generation with its two parts left where they are, which is all that an id needs.
SC_INLINE uint64_t sc_permit_serial(struct sc_state state)
{
	return (state.low & ~SC_HOLD_STATE) | (state.high & SC_HOLD_ERA);
}

SC_INLINE struct shmcoord_id sc_permit_id(const uint64_t key[2], uint32_t slot,
					  struct sc_state state)
{
	return sc_id_make(key, slot, sc_permit_serial(state));
}

static inline struct sc_held sc_permit_held(uint32_t slot, struct sc_state state)
{
	return (struct sc_held){.state = state, .slot = slot, .serial = sc_permit_serial(state)};
}

SC_INLINE void sc_permits_note_free(const struct sc_permits *permits, uint32_t slot)
{
	if (sc_likely(slot < SC_SMALL_TABLE))
		return;
	_Atomic uint64_t *word = sc_peek(&permits->full_groups) + slot / SC_GROUP / 64;
	uint64_t bit = UINT64_C(1) << slot / SC_GROUP % 64;
	if (atomic_load(word) & bit)
		atomic_fetch_and(word, ~bit);
}

// Frees a slot without waking anyone. The group is noted before the swap in case we are
// stopped after it, and after in case a searcher came in between.
SC_INLINE bool sc_permit_free(const struct sc_permits *permits, uint32_t slot, struct sc_hold *hold,
			      struct sc_state state)
{
	sc_permits_note_free(permits, slot);
	// A claim does not advance the generation, so only its high word tells it from the next.
	if (!(state.low & SC_PERMIT_CLAIMED ? sc_hold_swap_wide(hold, state, sc_state_freed(state))
					    : sc_hold_swap(hold, state, sc_state_freed(state))))
		return false;
	sc_permits_note_free(permits, slot);
	return true;
}

SC_INLINE uint32_t sc_own_hint(void)
{
	return (uint32_t)((uintptr_t)__builtin_thread_pointer() >> 12) * 0x9e3779b1U >>
	       (32 - SC_HINT_BITS);
}

SC_INLINE uint32_t sc_permits_hint(const struct sc_permits *permits)
{
	uint32_t hint = atomic_load_explicit(&permits->hint, memory_order_acquire);
	if (sc_likely(hint != SC_HINT_BY_THREAD))
		return hint;
	return atomic_load_explicit(&permits->thread_hints[sc_own_hint()], memory_order_acquire);
}

SC_INLINE void sc_permits_set_hint(struct sc_permits *permits, uint32_t slot)
{
	uint32_t hint = sc_peek(&permits->hint);
	if (sc_likely(hint == slot))
		return;
	if (hint != SC_HINT_BY_THREAD) {
		void *hinter = sc_peek(&permits->hinter);
		bool alone = !hinter || hinter == __builtin_thread_pointer();
		sc_poke(&permits->hinter, __builtin_thread_pointer());
		atomic_store_explicit(&permits->hint, alone ? slot : SC_HINT_BY_THREAD,
				      memory_order_release);
	} else if (sc_peek(&permits->thread_hints[sc_own_hint()]) != slot) {
		atomic_store_explicit(&permits->thread_hints[sc_own_hint()], slot,
				      memory_order_release);
	}
}

void sc_permits_init(struct sc_permits *permits, const struct sc_ref *ref);

// Finds the addresses of the first `count` slots.
int sc_permits_map_more(struct sc_permits *permits, uint32_t count);

SC_INLINE int sc_permits_map(struct sc_permits *permits, uint32_t count)
{
	return sc_likely(count <= sc_permits_mapped(permits)) ? 0
							      : sc_permits_map_more(permits, count);
}

// Maps every slot that was ever taken, and stores how many those are: 0 on failure.
int sc_permits_reach(struct sc_permits *permits, uint32_t *reach);

// After a reboot: the slots' pages may be newer than the reach, and than the batch word.
void sc_permits_revive(struct sc_permits *permits);

// Makes the table at least `count` slots long. It takes the structure latch if it must grow.
int sc_permits_provide(struct sc_permits *permits, uint32_t count);

// The same, under that latch.
int sc_permits_grow(struct sc_permits *permits, uint32_t count);

// The first free slot from `from` on, or `end`, which must be mapped.
uint32_t sc_permits_find_free(const struct sc_permits *permits, uint32_t from, uint32_t end);

// What a slot really is, after freeing it if its lease has ended, and after finishing
// whatever a batch left in it. It wakes nobody, but sets *freed.
struct sc_state sc_permit_settle(struct sc_permits *permits, uint32_t slot, int64_t now,
				 bool *freed);

// Settles every slot and reaps every holder. Stores how many are held.
int sc_permits_audit(struct sc_permits *permits, struct sc_survey *survey, uint32_t *held);

// The survey of a request: it audits only when that could change the answer.
int sc_permits_survey(struct sc_permits *permits, struct sc_survey *survey);

#endif
