// SPDX-License-Identifier: MIT
// Fencing tokens.
//
// A token is segment time plus an origin that never falls, and no token is above that sum.
// So tokens follow the order of their grants across all the locks of a segment, whatever is
// deleted or renamed and however the wall clock is set back, and a grant writes nothing
// that other locks share.
//
// The origin keeps the sum level with the wall clock, which is all that a new segment has
// in common with the last. The unit is the nanosecond: a busy lock is granted several times
// a microsecond, and must not run ahead of that clock.
//
// Segment time may be set back by a reboot. The floor covers that, and tokens from elsewhere.
#ifndef SC_PRIMITIVES_LOCK_TOKEN_H
#define SC_PRIMITIVES_LOCK_TOKEN_H

#include "primitives/lock/state.h"

int64_t sc_token_catch_up(const struct shmcoord *segment, int64_t last);

// A token above `last`, for a grant at `now`; or INT64_MAX, which only damage leads to.
SC_INLINE int64_t sc_token_next(const struct shmcoord *segment, int64_t last, int64_t now)
{
	const struct sc_lock_commons *commons = sc_lock_commons(segment);
	int64_t floor = atomic_load(&commons->token_floor);
	int64_t token = sc_after(now, atomic_load(&commons->token_origin));
	last = SC_MAX(last, floor);
	// The coarse clock is cheap, and enough to see that the wall clock has leapt ahead.
	if (sc_likely(token > last && token >= sc_clock_read(CLOCK_REALTIME_COARSE)))
		return token;
	return sc_token_catch_up(segment, SC_MAX(last, token));
}

// No token that the segment has granted is larger. It only reads.
static inline int64_t sc_token_ceiling(const struct shmcoord *segment)
{
	const struct sc_lock_commons *commons = sc_lock_commons(segment);
	int64_t floor = atomic_load(&commons->token_floor);
	int64_t token = sc_after(sc_now(segment), atomic_load(&commons->token_origin));
	return SC_MAX(floor, token);
}

// Makes every later token of the segment larger than this one.
void sc_token_retire(const struct shmcoord *segment, int64_t token);

// For a new lock, which may take a name within the clock tick of that name's last grant.
void sc_token_advance(const struct shmcoord *segment);

#endif
