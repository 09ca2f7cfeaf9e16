// SPDX-License-Identifier: MIT
// A TTL lock is one hold, and the card that the hold names.
//
// A card has a locker id and its token. A grant fills in a card that nobody else is
// using, and then one swap of the hold both takes the lock and names that card. A card
// never changes while it is named, so whoever reads one and then finds the hold the same,
// by a swap or by a second look, has read the truth.
#ifndef SC_PRIMITIVES_LOCK_STATE_H
#define SC_PRIMITIVES_LOCK_STATE_H

#include "objects/object.h"

// Only on a free lock.
#define SC_LOCK_LAPSED SC_HOLD_FLAG(0)   // its last owner may still revive it
#define SC_LOCK_WAS_TIED SC_HOLD_FLAG(1) // and that ties it again
// Only on a held one: a later call has relied on the grant, which can no longer be undone.
#define SC_LOCK_RENEWED SC_HOLD_FLAG(2)

// The card's number is the bottom of the generation, under a count of grants. That
// leaves the count only 41 bits, so every swap compares the deadline as well.
#define SC_CARD_BITS 17
#define SC_LOCK_CARD ((SC_HOLD_GENERATION << SC_CARD_BITS) - SC_HOLD_GENERATION)

// The first cards are in the lock's record. The rest are in a table that all locks share.
#define SC_OWN_CARDS 2U
#define SC_OWN_CARD_WORDS 8U
#define SC_LOCKER_WORDS (SHMCOORD_LOCKER_SIZE / 8U)

struct sc_card_head {
	// The participant that is filling it in, under that one's life; or 0. A claim
	// is void once that life has ended, so a death leaves nothing to sweep.
	_Atomic uint64_t claim;
	_Atomic int64_t token;
};

struct sc_own_card {
	struct sc_card_head head;
	_Atomic uint64_t text[SC_OWN_CARD_WORDS];
};

struct sc_lock {
	struct sc_queue queue;
	struct sc_hold hold; // its owner is SC_DETACHED, or the participant to which it is tied
	struct sc_own_card cards[SC_OWN_CARDS];
};

static_assert(sizeof(struct sc_lock) == sizeof(((struct sc_object *)0)->body), "fits");

// What all the locks of a segment share.
struct sc_lock_commons {
	// See token.h. Every grant reads these two, and few change them.
	alignas(SC_CACHE_LINE) _Atomic int64_t token_origin;
	_Atomic int64_t token_floor;
	alignas(SC_CACHE_LINE) _Atomic uint32_t card_count;
	_Atomic uint32_t card_cursor; // hint: a shared card that is free
};

static_assert(sizeof(struct sc_lock_commons) <= sizeof(((struct sc_catalogue *)0)->locks_room),
	      "fits");

SC_INLINE struct sc_lock_commons *sc_lock_commons(const struct shmcoord *segment)
{
	return (struct sc_lock_commons *)(void *)sc_catalogue(segment)->locks_room;
}

SC_INLINE struct sc_lock *sc_lock_of(const struct sc_ref *ref)
{
	return (struct sc_lock *)(void *)ref->object->body;
}

SC_INLINE uint32_t sc_lock_card(struct sc_state state)
{
	return (uint32_t)((state.low & SC_LOCK_CARD) >> SC_HOLD_GENERATION_SHIFT);
}

SC_INLINE bool sc_lock_live(struct sc_state state, int64_t now)
{
	return sc_owner(state) != 0 && sc_deadline(state) > now;
}

SC_INLINE bool sc_lock_tied(struct sc_state state)
{
	return sc_owner(state) != 0 && sc_owner(state) != SC_DETACHED;
}

// The next grant, which names `card`.
SC_INLINE struct sc_state sc_lock_granted(struct sc_state state, uint32_t card, uint32_t owner,
					  int64_t deadline)
{
	state.low |= SC_LOCK_CARD;
	state = sc_state_granted(state, owner, deadline);
	state.low |= (uint64_t)card << SC_HOLD_GENERATION_SHIFT;
	return state;
}

// The same grant, live, with another owner and deadline.
SC_INLINE struct sc_state sc_lock_renewed(struct sc_state state, uint32_t owner, int64_t deadline)
{
	state = sc_state_freed(state);
	state.low |= owner | SC_LOCK_RENEWED;
	return sc_state_until(state, deadline);
}

SC_INLINE bool sc_lock_swap(struct sc_lock *lock, struct sc_state from, struct sc_state to)
{
	return sc_hold_swap_wide(&lock->hold, from, to);
}

SC_INLINE bool sc_lock_unchanged(const struct sc_lock *lock, struct sc_state state)
{
	struct sc_state again = sc_hold_read(&lock->hold);
	return again.low == state.low && again.high == state.high;
}

#endif
