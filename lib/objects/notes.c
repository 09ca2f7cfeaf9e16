// SPDX-License-Identifier: MIT
#include "objects/notes.h"

#include "objects/alarm.h"

static void lower_deadline(const struct sc_ref *ref, int64_t deadline)
{
	struct sc_queue *queue = sc_object_queue(ref);
	sc_alarm_tell(ref, deadline);
	if (!sc_lower_time(&queue->deadline, deadline))
		return;
	// The front sleeps until the deadline that it saw.
	sc_queue_wake(ref->segment, queue);
	sc_alarm_remind(ref, deadline);
}

void sc_note_earlier_deadline(const struct sc_ref *ref, int64_t deadline)
{
	if (deadline == SC_NEVER)
		return;
	struct shmcoord *segment = ref->segment;
	sc_poke(&segment->leased_at, sc_now(segment));
	if (deadline > sc_peek(&segment->leases_until))
		sc_poke(&segment->leases_until, sc_after(deadline, SC_LEASING_PERIOD));
	lower_deadline(ref, deadline);
}

void sc_object_set_expiry(const struct sc_ref *ref, int64_t expires_at)
{
	sc_alarm_tell(ref, expires_at);
	atomic_store(&ref->object->expires_at, expires_at);
	sc_alarm_remind(ref, expires_at);
}

void sc_note_next_deadline(const struct sc_ref *ref, int64_t now,
			   int64_t (*earliest)(void *context), void *context)
{
	_Atomic int64_t *hint = &sc_object_queue(ref)->deadline;
	int64_t passed = atomic_load(hint);
	if (passed > now || !atomic_compare_exchange_strong(hint, &passed, earliest(context)))
		return;
	int64_t deadline = earliest(context);
	if (deadline < atomic_load(hint))
		lower_deadline(ref, deadline);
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
