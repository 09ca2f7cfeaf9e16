// SPDX-License-Identifier: MIT
#include "objects/history.h"

#include "events/lanes.h"
#include "objects/directory.h"

// A hold's stamp is good to a millisecond. The rest of a traced grant's time goes in a small
// table, under a tag; if another grant displaces it, the stamp alone must do.
#define FINE_TIME ((UINT64_C(1) << SC_STAMP_TIME_SHIFT) - 1)

static void describe_object(const struct sc_ref *ref, struct sc_event *event)
{
	struct sc_ref now = *ref;
	now.state = atomic_load(&ref->object->state);
	event->object = sc_object_incarnation(ref->state);
	event->kind = sc_object_kind(ref->state);
	if (!sc_directory_name(&now, event->text))
		event->text[0] = '\0';
}

void sc_record_object(const struct sc_ref *ref, enum shmcoord_event_type type, int64_t value)
{
	if (sc_object_life(atomic_load(&ref->object->state)) == SC_OBJECT_FREE)
		return;
	struct sc_event event = {.value = value};
	if (type != SHMCOORD_EVENT_EXPIRED)
		event.participant = sc_self(ref->segment);
	describe_object(ref, &event);
	sc_event_record(ref->segment, type, &event);
}

void sc_record_hold(const struct sc_ref *ref, enum shmcoord_event_type type, struct sc_held held,
		    int64_t value)
{
	// Its name's cell may be another's by now, and its deletion ended the hold anyway.
	if (sc_object_life(atomic_load(&ref->object->state)) != SC_OBJECT_LIVE)
		return;
	struct sc_event event = {
		.value = value, .participant = sc_owner(held.state), .life = held.life};
	if (event.participant == SC_DETACHED)
		event.participant = type == SHMCOORD_EVENT_LEASE_ENDED ? 0 : sc_self(ref->segment);
	describe_object(ref, &event);
	if (event.kind == SHMCOORD_KIND_SEM) {
		event.id = sc_id_make(ref->object->key, held.slot, held.serial);
		event.slot = held.slot;
	} else {
		event.token = held.serial;
	}
	sc_event_record(ref->segment, type, &event);
}

static _Atomic uint64_t *fine_time_of(const struct sc_ref *ref, const struct sc_hold *hold,
				      struct sc_state state, uint64_t *tag)
{
	uint64_t offset = (uintptr_t)hold - (uintptr_t)ref->segment->header;
	uint64_t hash = (offset << 29 ^ sc_generation(state)) * UINT64_C(0x9e3779b97f4a7c15);
	*tag = hash & ~FINE_TIME;
	return &sc_event_room(ref->segment)->grant_times[hash % SC_GRANT_TIMES];
}

void sc_trace_grant(const struct sc_ref *ref, struct sc_hold *hold, struct sc_held held,
		    int64_t since)
{
	int64_t now = sc_now(ref->segment);
	uint64_t tag = 0;
	_Atomic uint64_t *fine = fine_time_of(ref, hold, held.state, &tag);
	sc_hold_stamp(hold, held.state, now);
	sc_poke(fine, tag | ((uint64_t)now & FINE_TIME));
	sc_record_hold(ref, SHMCOORD_EVENT_ACQUIRED, held, since != 0 ? sc_since(since, now) : 0);
}

int64_t sc_trace_time_held(const struct sc_ref *ref, const struct sc_hold *hold,
			   struct sc_state state)
{
	bool exact = false;
	int64_t granted_at = sc_hold_granted_at(hold, state, &exact);
	uint64_t tag = 0;
	uint64_t fine = sc_peek(fine_time_of(ref, hold, state, &tag));
	if ((fine & ~FINE_TIME) == tag)
		granted_at |= (int64_t)(fine & FINE_TIME);
	return exact ? sc_since(granted_at, sc_now(ref->segment)) : -1;
}
