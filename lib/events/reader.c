// SPDX-License-Identifier: MIT
#include "events/reader.h"

#include "ring/cursor.h"

#include <stdlib.h>
#include <string.h>

struct lane {
	struct sc_ring ring;
	struct sc_cursor cursor;
	struct shmcoord_record first; // its earliest event that is unread; none if `data` is NULL
};

struct shmcoord_events {
	struct sc_vigil vigil;
	struct lane lanes[SC_LANES];
	uint64_t dropped_before;
	uint64_t dropped;
	_Atomic bool nudged;
	struct shmcoord_event event;
};

const char *shmcoord_event_name(enum shmcoord_event_type type)
{
	static const char *const names[] = {
		[SHMCOORD_EVENT_CREATED] = "created",
		[SHMCOORD_EVENT_RESIZED] = "resized",
		[SHMCOORD_EVENT_RENAMED] = "renamed",
		[SHMCOORD_EVENT_DELETED] = "deleted",
		[SHMCOORD_EVENT_EXPIRED] = "expired",
		[SHMCOORD_EVENT_LEASE_ENDED] = "lease-ended",
		[SHMCOORD_EVENT_HOLDER_DIED] = "holder-died",
		[SHMCOORD_EVENT_REVOKED] = "revoked",
		[SHMCOORD_EVENT_WANTED] = "wanted",
		[SHMCOORD_EVENT_ACQUIRED] = "acquired",
		[SHMCOORD_EVENT_RELEASED] = "released",
		[SHMCOORD_EVENT_REBOOTED] = "rebooted",
		[SHMCOORD_EVENT_ENDED] = "ended",
		[SHMCOORD_EVENT_MISSED] = "missed",
	};
	return (size_t)type < SC_COUNT(names) && names[type] ? names[type] : "unknown";
}

// A record is shorter than a struct sc_event, so it is reached only by copying.
static uint64_t number_of(const struct lane *lane)
{
	uint64_t number = 0;
	memcpy(&number, lane->first.data, sizeof(number));
	return number;
}

// Returns 1 if the lane had no first event, and now has.
static int refill(struct lane *lane)
{
	if (lane->first.data)
		return 0;
	sc_cursor_release(&lane->cursor);
	int result = sc_cursor_refresh(&lane->cursor);
	if (result == 0)
		result = sc_cursor_take(&lane->cursor, 1, &lane->first);
	if (result <= 0)
		return result;
	const char *bytes = lane->first.data;
	size_t size = lane->first.size;
	if (size > offsetof(struct sc_event, text) && size <= sizeof(struct sc_event) &&
	    bytes[size - 1] == '\0' &&
	    memchr(bytes + offsetof(struct sc_event, text), '\0',
		   size - 1 - offsetof(struct sc_event, text)))
		return 1;
	lane->first.data = NULL;
	return sc_damaged("an event is malformed");
}

static void present(struct shmcoord_events *events, struct lane *lane)
{
	const struct sc_attachment *self = events->vigil.segment->attachment;
	const char *name = (const char *)lane->first.data + offsetof(struct sc_event, text);
	struct sc_event event;
	memcpy(&event, lane->first.data, offsetof(struct sc_event, text));
	events->event = (struct shmcoord_event){
		.number = event.number,
		.time = lane->first.time,
		.type = (enum shmcoord_event_type)lane->first.type,
		.kind = (enum shmcoord_kind)event.kind,
		.name = name,
		.object = event.object,
		.id = event.id,
		.slot = event.slot,
		.token = event.token,
		.value = event.value,
		.pid = event.pid,
		.uid = event.uid,
		.command = name + strlen(name) + 1,
		.own = atomic_load(&self->tag) != 0 && event.participant == self->participant &&
		       event.life == self->life,
	};
	lane->first.data = NULL;
}

static int refuse_if_gone(const struct shmcoord *segment)
{
	if (!segment->header)
		return sc_fail_static(EBADF, "this reader's segment has been closed");
	return sc_destroyed(segment) ? sc_fail_destroyed() : 0;
}

// It looks until a whole round finds nothing new. An event that was committed before one
// of those in hand began is then in hand too, or behind another in its lane.
static int poll_lanes(struct sc_vigil *vigil)
{
	struct shmcoord_events *events = SC_CONTAINER(vigil, struct shmcoord_events, vigil);
	int result = refuse_if_gone(vigil->segment);
	for (uint32_t i = 0, quiet = 0; result >= 0 && quiet < SC_LANES; i = (i + 1) % SC_LANES) {
		result = refill(&events->lanes[i]);
		quiet = result > 0 ? 1 : quiet + 1;
	}
	if (result < 0)
		return result;
	events->dropped = atomic_load(&sc_event_room(vigil->segment)->dropped);
	struct lane *earliest = NULL;
	for (struct lane *lane = events->lanes; lane < events->lanes + SC_COUNT(events->lanes);
	     lane++)
		if (lane->first.data && (!earliest || number_of(lane) < number_of(earliest)))
			earliest = lane;
	if (!earliest)
		return atomic_exchange(&events->nudged, false) ? 0 : SC_BUSY;
	present(events, earliest);
	return 1;
}

static bool recording(struct sc_vigil *vigil)
{
	const struct sc_event_room *room = sc_event_room(vigil->segment);
	for (uint32_t lane = 0; lane < SC_LANES; lane++)
		if (sc_lane_taken(vigil->segment, atomic_load(&room->recorders[lane])))
			return true;
	return false;
}

int shmcoord_events_open(struct shmcoord *segment, int64_t start, struct shmcoord_events **out)
{
	int result = segment && out ? refuse_if_gone(segment) : sc_null_argument();
	if (result < 0)
		return result;
	if (start != SHMCOORD_OLDEST && start != SHMCOORD_NEXT)
		return sc_fail(EINVAL, "events are read from SHMCOORD_OLDEST or SHMCOORD_NEXT");
	struct shmcoord_events *events = calloc(1, sizeof(*events));
	if (!events)
		return sc_no_memory();
	struct sc_event_room *room = sc_event_room(segment);
	events->vigil = (struct sc_vigil){
		.segment = segment, .bell = &room->bell, .poll = poll_lanes, .writing = recording};
	events->dropped = events->dropped_before = atomic_load(&room->dropped);
	atomic_fetch_add(&segment->references, 1);
	for (uint32_t i = 0; result == 0 && i < SC_LANES; i++) {
		struct lane *lane = &events->lanes[i];
		sc_lane_init(&lane->ring, segment, i);
		result = sc_cursor_open(&lane->cursor, &lane->ring, start);
	}
	if (result < 0)
		shmcoord_events_close(events);
	else
		*out = events;
	return result;
}

void shmcoord_events_close(struct shmcoord_events *events)
{
	if (!events)
		return;
	for (uint32_t i = 0; i < SC_LANES; i++)
		sc_cursor_close(&events->lanes[i].cursor);
	sc_segment_put(events->vigil.segment);
	free(events);
}

int shmcoord_events_read(struct shmcoord_events *events, int64_t wait,
			 const struct shmcoord_event **out)
{
	if (!events || !out)
		return sc_null_argument();
	int result = sc_vigil_keep(&events->vigil, wait);
	if (result == 1)
		*out = &events->event;
	return result == SC_BUSY ? 0 : result;
}

int64_t shmcoord_events_lost(struct shmcoord_events *events)
{
	if (!events)
		return sc_null_argument();
	uint64_t lost = events->dropped - events->dropped_before;
	for (uint32_t i = 0; i < SC_LANES; i++)
		lost += (uint64_t)events->lanes[i].cursor.lost;
	return (int64_t)(lost & INT64_MAX);
}

void sc_events_nudge(struct shmcoord_events *events)
{
	atomic_store(&events->nudged, true);
	// A read-only handle cannot change the futex, so its read may end only at its next look.
	if (sc_read_only(events->vigil.segment))
		(void)sc_futex_wake(&events->vigil.bell->rung, INT32_MAX, SC_FUTEX_ANY);
	else
		sc_bell_ring(events->vigil.segment, events->vigil.bell);
}
