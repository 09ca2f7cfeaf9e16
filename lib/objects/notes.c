// SPDX-License-Identifier: MIT
#include "objects/notes.h"

void sc_note_earlier_deadline(const struct sc_ref *ref, int64_t deadline)
{
	// The front sleeps until the deadline that it saw.
	struct sc_queue *queue = sc_object_queue(ref);
	if (sc_lower_time(&queue->deadline, deadline))
		sc_queue_wake(ref->segment, queue);
}

void sc_object_set_expiry(const struct sc_ref *ref, int64_t expires_at)
{
	atomic_store(&ref->object->expires_at, expires_at);
}

void sc_note_next_deadline(const struct sc_ref *ref, int64_t now,
			   int64_t (*earliest)(void *context), void *context)
{
	_Atomic int64_t *hint = &sc_object_queue(ref)->deadline;
	int64_t passed = atomic_load(hint);
	if (passed <= now && atomic_compare_exchange_strong(hint, &passed, earliest(context)))
		sc_note_deadline(ref, earliest(context));
}

void sc_note_expired(const struct sc_ref *ref, struct sc_held held)
{
	sc_count(&ref->object->counters.expiries, 1);
	sc_record_hold(ref, SHMCOORD_EVENT_LEASE_ENDED, held, 0);
}

void sc_note_swept(const struct sc_ref *ref, struct sc_held held, const struct sc_death *death)
{
	held.life = death ? death->life : 0;
	if (!death || !death->orderly) {
		sc_count(&ref->object->counters.deaths, 1);
		sc_record_hold(ref, SHMCOORD_EVENT_HOLDER_DIED, held, 0);
	} else if (sc_traced(ref)) {
		sc_record_hold(ref, SHMCOORD_EVENT_RELEASED, held, -1);
	}
}
