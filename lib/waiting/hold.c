// SPDX-License-Identifier: MIT
#include "waiting/hold.h"

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer would emulate the wide swap with a lock, so it is hidden from it,
// between two operations that change nothing and show it the ordering.
bool sc_hold_swap_wide(struct sc_hold *hold, struct sc_state from, struct sc_state to)
{
	atomic_fetch_or(&hold->low, 0);
	bool swapped = sc_hold_swap_instruction(hold, from, to);
	atomic_fetch_or(&hold->low, 0);
	return swapped;
}
#endif

int64_t sc_hold_granted_at(const struct sc_hold *hold, struct sc_state state, bool *exact)
{
	uint64_t stamp = sc_peek(&hold->stamp);
	uint64_t time = stamp >> SC_STAMP_GENERATION_BITS;
	*exact = stamp - (time << SC_STAMP_GENERATION_BITS) == sc_stamp_generation(state);
	return (int64_t)(time << SC_STAMP_TIME_SHIFT) & INT64_MAX;
}

int sc_hold_reap(struct shmcoord *segment, const struct sc_hold *hold, struct sc_state state,
		 enum sc_probe probe, enum sc_verdict *verdict)
{
	*verdict = SC_ALIVE;
	if (sc_owner(state) == 0 || sc_owner(state) == SC_DETACHED)
		return 0;
	uint64_t life = sc_life_word(segment, sc_owner(state));
	*verdict = sc_reap(segment, sc_owner(state), probe);
	if ((sc_life_of(life) & 1) == 0 && atomic_load(&hold->low) == state.low &&
	    sc_life_word(segment, sc_owner(state)) == life)
		return sc_damaged("a holder is not attached");
	return 0;
}
