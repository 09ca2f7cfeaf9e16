// SPDX-License-Identifier: MIT
// Reading the segment's events: a cursor on each lane, merged by the events' numbers.
#ifndef SC_EVENTS_READER_H
#define SC_EVENTS_READER_H

#include "events/lanes.h"

// Every event that is recorded from now on has at least this number.
static inline uint64_t sc_events_next_number(const struct shmcoord *segment)
{
	return atomic_load(&sc_event_room(segment)->numbers);
}

// From any thread: makes the read that is waiting, or else the next that would, return 0.
void sc_events_nudge(struct shmcoord_events *events);

#endif
