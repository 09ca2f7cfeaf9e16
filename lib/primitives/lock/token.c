// SPDX-License-Identifier: MIT
#include "primitives/lock/token.h"

int64_t sc_token_catch_up(const struct shmcoord *segment, int64_t last)
{
	int64_t wall = sc_clock_read(CLOCK_REALTIME);
	int64_t token = SC_MAX(sc_after(last, 1), wall);
	// Segment time is read last, so being stopped here puts no token ahead of the wall clock.
	if (token != INT64_MAX)
		sc_raise64(&sc_lock_commons(segment)->token_origin,
			   sc_after(token, -sc_now(segment)));
	return token;
}

void sc_token_retire(const struct shmcoord *segment, int64_t token)
{
	if (token != INT64_MAX)
		sc_raise64(&sc_lock_commons(segment)->token_floor, token);
}

void sc_token_advance(const struct shmcoord *segment)
{
	atomic_fetch_add(&sc_lock_commons(segment)->token_origin, 1);
}
