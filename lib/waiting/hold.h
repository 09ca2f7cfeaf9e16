// SPDX-License-Identifier: MIT
// A hold: one thing that can be owned, such as a permit or a mutex.
//
// Owner, generation and deadline share 16 bytes, so every change is one swap and
// there is no counter to fall out of step. The owner and most of the generation
// are in the low 8, and a change that needs no deadline swaps only those, at half
// the cost. Both architectures make the two sizes atomic with each other.
#ifndef SC_WAITING_HOLD_H
#define SC_WAITING_HOLD_H

#include "participants/participant.h"

// The low word: an owner, flags, and 46 bits of generation. Owner 0 is free.
#define SC_HOLD_OWNER ((uint64_t)SC_PARTICIPANT_MASK)
#define SC_HOLD_LEASED (UINT64_C(1) << 13)          // the deadline counts
#define SC_HOLD_FLAG(n) (UINT64_C(1) << (14 + (n))) // four for each kind's own use
#define SC_HOLD_GENERATION_SHIFT 18
#define SC_HOLD_GENERATION (UINT64_C(1) << SC_HOLD_GENERATION_SHIFT)
#define SC_HOLD_STATE (SC_HOLD_GENERATION - 1)

// The owner of what belongs to no process.
#define SC_DETACHED SC_PARTICIPANT_MASK

// The high word: a deadline, whose low bits carry the top of the generation. In
// all that has 58 bits, or 70 years of the fastest use.
#define SC_HOLD_ERA_BITS 12
#define SC_HOLD_ERA ((UINT64_C(1) << SC_HOLD_ERA_BITS) - 1)
#define SC_HOLD_LAST_DEADLINE (INT64_MAX & ~(int64_t)SC_HOLD_ERA)

// A grant that leaves these bits all clear takes the slow path, which reads the
// clock, and carries the generation into the high word when that is due.
#define SC_HOLD_CHECKPOINT (UINT64_C(1023) << SC_HOLD_GENERATION_SHIFT)

struct sc_hold {
	alignas(32) _Atomic uint64_t low;
	_Atomic uint64_t high;
	_Atomic uint64_t stamp; // hint: when some grant, perhaps this one, was made
	_Atomic uint64_t note;  // for each kind's own use
};

// What a hold was at one moment.
struct sc_state {
	uint64_t low;
	uint64_t high;
};

SC_INLINE struct sc_state sc_hold_read(const struct sc_hold *hold)
{
	struct sc_state state;
	do {
		state.low = atomic_load(&hold->low);
		state.high = atomic_load(&hold->high);
	} while (sc_unlikely(state.low != atomic_load(&hold->low)));
	return state;
}

// The compiler emits the instruction for this builtin, where libatomic might take a
// lock that other processes cannot see.
#ifdef __SANITIZE_THREAD__
bool sc_hold_swap_wide(struct sc_hold *hold, struct sc_state from, struct sc_state to);
#else
#define sc_hold_swap_wide sc_hold_swap_instruction
#endif

static inline __attribute__((no_sanitize_thread)) bool
sc_hold_swap_instruction(struct sc_hold *hold, struct sc_state from, struct sc_state to)
{
	__extension__ typedef unsigned __int128 __attribute__((may_alias)) wide;
	return __sync_bool_compare_and_swap((wide *)(void *)hold, (wide)from.high << 64 | from.low,
					    (wide)to.high << 64 | to.low);
}

// A full barrier. A leased hold's deadline is compared too, as a renewal changes nothing else.
SC_INLINE bool sc_hold_swap(struct sc_hold *hold, struct sc_state from, struct sc_state to)
{
	if (from.high == to.high && !((from.low | to.low) & SC_HOLD_LEASED))
		return sc_swap64(&hold->low, from.low, to.low);
	return sc_hold_swap_wide(hold, from, to);
}

SC_INLINE uint32_t sc_owner(struct sc_state state)
{
	return (uint32_t)(state.low & SC_HOLD_OWNER);
}

SC_INLINE uint64_t sc_generation(struct sc_state state)
{
	return (state.high & SC_HOLD_ERA) << (64 - SC_HOLD_GENERATION_SHIFT) |
	       state.low >> SC_HOLD_GENERATION_SHIFT;
}

SC_INLINE int64_t sc_deadline(struct sc_state state)
{
	return state.low & SC_HOLD_LEASED ? (int64_t)state.high & SC_HOLD_LAST_DEADLINE : SC_NEVER;
}

// Rounded down, as the deadline was rounded up: never more than was asked for.
static inline int64_t sc_time_left(struct sc_state state, int64_t now)
{
	int64_t deadline = sc_deadline(state);
	return deadline == SC_NEVER ? SC_NEVER : SC_MAX(deadline - now - (int64_t)SC_HOLD_ERA, 1);
}

// The same grant with another deadline, or with none for SC_NEVER.
SC_INLINE struct sc_state sc_state_until(struct sc_state state, int64_t deadline)
{
	if (deadline == SC_NEVER)
		return (struct sc_state){state.low & ~SC_HOLD_LEASED, state.high};
	int64_t rounded = sc_after(deadline, (int64_t)SC_HOLD_ERA) & SC_HOLD_LAST_DEADLINE;
	return (struct sc_state){state.low | SC_HOLD_LEASED,
				 (uint64_t)rounded | (state.high & SC_HOLD_ERA)};
}

SC_INLINE struct sc_state sc_state_freed(struct sc_state state)
{
	return (struct sc_state){state.low & ~SC_HOLD_STATE, state.high};
}

// The next generation, with no flags.
SC_INLINE struct sc_state sc_state_granted(struct sc_state state, uint32_t owner, int64_t deadline)
{
	state.low = (state.low | SC_HOLD_STATE) + 1;
	if (sc_unlikely(state.low == 0))
		state.high = (state.high + 1) & SC_HOLD_ERA;
	state.low |= owner;
	return sc_state_until(state, deadline);
}

// Whether a fast path may grant it by adding SC_HOLD_GENERATION and an owner.
SC_INLINE bool sc_low_grantable(uint64_t low)
{
	return sc_likely(!(low & SC_HOLD_STATE)) &&
	       sc_likely((low + SC_HOLD_GENERATION) & SC_HOLD_CHECKPOINT);
}

// A stamp is milliseconds, over enough of a generation to tell whose they are.
#define SC_STAMP_GENERATION_BITS 20
#define SC_STAMP_TIME_SHIFT 20

SC_INLINE uint64_t sc_stamp_generation(struct sc_state state)
{
	return sc_generation(state) & ((UINT64_C(1) << SC_STAMP_GENERATION_BITS) - 1);
}

SC_INLINE void sc_hold_stamp(struct sc_hold *hold, struct sc_state granted, int64_t now)
{
	uint64_t time = (uint64_t)now >> SC_STAMP_TIME_SHIFT;
	sc_poke(&hold->stamp, time << SC_STAMP_GENERATION_BITS | sc_stamp_generation(granted));
}

// When the hold was granted, to a millisecond. If not `exact`, it was no earlier.
int64_t sc_hold_granted_at(const struct sc_hold *hold, struct sc_state state, bool *exact);

// Whether a hold is one that `death` ends. A NULL `death` is a reboot, which ends all.
static inline bool sc_hold_ends_with(const struct shmcoord *segment, struct sc_state state,
				     const struct sc_death *death)
{
	if (!death)
		return sc_owner(state) != 0;
	return sc_owner(state) == death->participant && sc_unburied(segment, death);
}

// Reaps a hold's owner. One that is buried, yet still has the hold, is damage.
int sc_hold_reap(struct shmcoord *segment, const struct sc_hold *hold, struct sc_state state,
		 enum sc_probe probe, enum sc_verdict *verdict);

#endif
