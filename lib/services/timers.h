// SPDX-License-Identifier: MIT
// When a service's thread must next look at each of its charges: a binary heap in private
// memory, exact to the nanosecond.
#ifndef SC_SERVICES_TIMERS_H
#define SC_SERVICES_TIMERS_H

#include "os/clock.h"

// Embedded in what is timed. Zero is not set.
struct sc_timer {
	uint32_t place;
};

struct sc_alarm {
	int64_t due;
	struct sc_timer *timer;
};

// All zeroes is empty.
struct sc_timers {
	struct sc_alarm *heap; // from 1
	uint32_t count;
	uint32_t capacity;
};

// Makes room to set one more timer than are set now.
int sc_timers_reserve(struct sc_timers *timers);
void sc_timers_free(struct sc_timers *timers);

// Sets it, or moves it.
void sc_timers_set(struct sc_timers *timers, struct sc_timer *timer, int64_t due);
void sc_timers_clear(struct sc_timers *timers, struct sc_timer *timer);

static inline struct sc_alarm sc_timers_first(const struct sc_timers *timers)
{
	return timers->count != 0 ? timers->heap[1] : (struct sc_alarm){SC_NEVER, NULL};
}

#endif
