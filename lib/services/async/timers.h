// SPDX-License-Identifier: MIT
// When each waiting call must look next: a binary heap, exact to the nanosecond.
#ifndef SC_SERVICES_ASYNC_TIMERS_H
#define SC_SERVICES_ASYNC_TIMERS_H

#include "services/async/call.h"

struct sc_timer {
	int64_t due;
	struct sc_call *call;
};

// All zeroes is empty.
struct sc_timers {
	uint32_t count;
	struct sc_timer heap[SHMCOORD_WAITERS_MAX + 1]; // from 1
};

// Adds the call, or moves it.
void sc_timers_set(struct sc_timers *timers, struct sc_call *call, int64_t due);
void sc_timers_remove(struct sc_timers *timers, struct sc_call *call);

static inline struct sc_timer sc_timers_first(const struct sc_timers *timers)
{
	return timers->count != 0 ? timers->heap[1] : (struct sc_timer){SC_NEVER, NULL};
}

#endif
