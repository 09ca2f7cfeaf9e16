// SPDX-License-Identifier: MIT
// Recording what happens to objects and their holds as the segment's events. None of it waits.
#ifndef SC_OBJECTS_HISTORY_H
#define SC_OBJECTS_HISTORY_H

#include "objects/object.h"

// One grant of a hold.
struct sc_held {
	struct sc_state state;
	uint32_t slot;   // a permit's
	uint32_t life;   // its owner's, or 0 for the present one
	uint64_t serial; // a permit's, as in its id; or a TTL lock's token
};

// For the caller's own act. The name must be there: call it before a deletion unlinks that.
// A draft has no events.
void sc_record_object(const struct sc_ref *ref, enum shmcoord_event_type type, int64_t value);

// For the one process whose swap ended the hold, or asked it back.
void sc_record_hold(const struct sc_ref *ref, enum shmcoord_event_type type, struct sc_held held,
		    int64_t value);

SC_INLINE bool sc_traced(const struct sc_ref *ref)
{
	return sc_unlikely(sc_peek(&sc_object_queue(ref)->gate) & SC_GATE_TRACED);
}

// The rest is for an object that is traced. `since` is the request's.
void sc_trace_grant(const struct sc_ref *ref, struct sc_hold *hold, struct sc_held held,
		    int64_t since);

// The value for SHMCOORD_EVENT_RELEASED. Ask before the release, after which the hold may
// be another's.
int64_t sc_trace_time_held(const struct sc_ref *ref, const struct sc_hold *hold,
			   struct sc_state state);

#endif
