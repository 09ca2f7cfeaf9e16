// SPDX-License-Identifier: MIT
// Telling the rest of the segment what happened to an object's holds.
#ifndef SC_OBJECTS_NOTES_H
#define SC_OBJECTS_NOTES_H

#include "objects/history.h"

// Also for a deadline so late that the keeper needs reminding that this process uses leases.
void sc_note_earlier_deadline(const struct sc_ref *ref, int64_t deadline);

// Call this both before and after the swap that sets a lease: before, in case we
// are stopped after it, and after, in case the hint was raised in between.
SC_INLINE void sc_note_deadline(const struct sc_ref *ref, int64_t deadline)
{
	if (sc_unlikely(deadline < atomic_load(&sc_object_queue(ref)->deadline)) ||
	    sc_unlikely(deadline > sc_peek(&ref->segment->leases_until)))
		sc_note_earlier_deadline(ref, deadline);
}

// Sets when the object is to be deleted, under the structure latch.
void sc_object_set_expiry(const struct sc_ref *ref, int64_t expires_at);

// Raises the queue's deadline if it has passed. `earliest` scans the holds. It is asked
// twice, as a lease granted during the first scan saw no need to lower the hint.
void sc_note_next_deadline(const struct sc_ref *ref, int64_t now,
			   int64_t (*earliest)(void *context), void *context);

// For the one process whose swap ended the hold.
void sc_note_expired(const struct sc_ref *ref, struct sc_held held);
void sc_note_swept(const struct sc_ref *ref, struct sc_held held, const struct sc_death *death);

#endif
