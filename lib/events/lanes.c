// SPDX-License-Identifier: MIT
#include "events/lanes.h"

#include "os/racy.h"

#include <string.h>

// Rounds of the lanes before an event is dropped: about 20 microseconds in all.
#define ROUNDS 1024

// A lane's size, in the units of segment/layout.h. The first of each class is the usual one.
static const uint32_t units[SC_LANES] = {8, 1, 1, 1, 8, 2, 1, 1};

void sc_lane_init(struct sc_ring *ring, const struct shmcoord *segment, uint32_t lane)
{
	uint32_t max_pages = segment->identity.max_pages;
	uint64_t unit = sc_bytes_of(sc_event_unit(max_pages));
	char *storage = (char *)segment->header + sc_bytes_of(sc_event_first_page(max_pages));
	for (uint32_t i = 0; i < lane; i++)
		storage += sc_ring_storage(units[i] * unit);
	struct sc_ring_shape shape = {.size = units[lane] * unit,
				      .key = segment->identity.seal + lane};
	sc_ring_init(ring, segment, &sc_event_room(segment)->controls[lane], storage, &shape);
}

bool sc_lane_taken(const struct shmcoord *segment, uint64_t recorder)
{
	return recorder != 0 &&
	       sc_life_of(sc_life_word(segment, (uint32_t)recorder)) == sc_life_of(recorder);
}

// Returns SC_LANES if all are busy. Whoever revives the segment is no participant, but alone.
static uint32_t take_lane(struct shmcoord *segment, uint32_t first)
{
	_Atomic uint64_t *recorders = sc_event_room(segment)->recorders;
	uint64_t self = (uint64_t)segment->attachment->life << 32 | sc_self(segment);
	for (int round = 0; round < ROUNDS; round++) {
		for (uint32_t lane = first; lane < first + SC_LANES_PER_CLASS; lane++) {
			uint64_t recorder = atomic_load(&recorders[lane]);
			if (!sc_lane_taken(segment, recorder) &&
			    sc_swap64(&recorders[lane], recorder, self))
				return lane;
		}
		sc_cpu_relax();
	}
	return SC_LANES;
}

// Returns the length of its command. A process that has been buried is left out.
static size_t describe_process(struct shmcoord *segment, struct sc_event *event, char *command)
{
	const struct sc_participant *record = sc_participant_at(segment, event->participant);
	if (!record)
		return 0;
	if (event->life == 0)
		event->life = sc_life_of(sc_life_word(segment, event->participant));
	if (atomic_load(&record->life) != event->life)
		return 0;
	event->pid = sc_peek(&record->pid);
	event->uid = sc_peek(&record->uid);
	return sc_racy_text(command, record->command, SC_EVENT_COMMAND_MAX + 1);
}

void sc_event_record(struct shmcoord *segment, enum shmcoord_event_type type,
		     struct sc_event *event)
{
	struct sc_event_room *room = sc_event_room(segment);
	char *command = event->text + strnlen(event->text, SHMCOORD_NAME_MAX) + 1;
	char *end = command + describe_process(segment, event, command);
	*end = '\0';
	struct shmcoord_record record = {
		.data = event, .size = (uint32_t)(end + 1 - (char *)event), .type = type};

	bool trace = type == SHMCOORD_EVENT_ACQUIRED || type == SHMCOORD_EVENT_RELEASED;
	uint32_t lane = take_lane(segment, trace ? SC_LANES_PER_CLASS : 0);
	int64_t tick = sc_bell_time();
	bool recorded = false;
	if (lane < SC_LANES) {
		struct sc_ring ring;
		sc_lane_init(&ring, segment, lane);
		event->number = atomic_fetch_add(&room->numbers, 1);
		recorded = sc_ring_append(&ring, &record, 1, sc_clock_read(CLOCK_REALTIME)) >= 0;
		atomic_store(&room->recorders[lane], 0);
	}
	if (!recorded)
		atomic_fetch_add(&room->dropped, 1);
	sc_bell_after_append(segment, &room->bell, tick);
}

void sc_events_revive(struct shmcoord *segment)
{
	for (uint32_t lane = 0; lane < SC_LANES; lane++) {
		struct sc_ring ring;
		sc_lane_init(&ring, segment, lane);
		sc_ring_recover(&ring);
		atomic_store(&sc_event_room(segment)->recorders[lane], 0);
	}
}

const char *sc_events_fault(const struct shmcoord *segment)
{
	const char *fault = NULL;
	for (uint32_t lane = 0; !fault && lane < SC_LANES; lane++) {
		struct sc_ring ring;
		sc_lane_init(&ring, segment, lane);
		fault = sc_ring_fault(&ring);
	}
	return fault;
}
