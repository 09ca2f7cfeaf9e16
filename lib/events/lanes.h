// SPDX-License-Identifier: MIT
// The segment's events lie in several rings, the lanes. A recorder takes the first lane that
// is free and never waits for one, so a stopped recorder blocks only its own. Each event has
// a number from one counter, by which readers merge the lanes again.
//
// Traces have lanes of their own, so that a flood of them overwrites no other event.
#ifndef SC_EVENTS_LANES_H
#define SC_EVENTS_LANES_H

#include "ring/bell.h"
#include "ring/ring.h"

#define SC_LANES_PER_CLASS 4U
#define SC_LANES (2 * SC_LANES_PER_CLASS)
#define SC_GRANT_TIMES 80U

// The events' share of the header. All zeroes is empty.
struct sc_event_room {
	struct sc_ring_control controls[SC_LANES];
	struct sc_bell bell;
	// A participant's life (above) and number, or 0. Once that life is over it is free too.
	_Atomic uint64_t recorders[SC_LANES];
	_Atomic uint64_t numbers;
	_Atomic uint64_t dropped;
	_Atomic uint64_t grant_times[SC_GRANT_TIMES]; // see objects/history.c
};

static_assert(sizeof(struct sc_event_room) <= sizeof(((struct sc_header *)0)->events_room), "fits");

#define SC_EVENT_COMMAND_MAX 95

// The data of an event's record, whose type and time are the event's.
struct sc_event {
	uint64_t number;
	uint64_t object;
	struct shmcoord_id id;
	uint64_t token;
	int64_t value;
	uint32_t slot;
	uint32_t kind;
	uint32_t participant;
	uint32_t life;
	int32_t pid;
	uint32_t uid;
	// The object's name and the process's command, each with its NUL, and no more.
	char text[SHMCOORD_NAME_MAX + 1 + SC_EVENT_COMMAND_MAX + 1];
};

static inline struct sc_event_room *sc_event_room(const struct shmcoord *segment)
{
	return (struct sc_event_room *)(void *)segment->header->events_room;
}

void sc_lane_init(struct sc_ring *ring, const struct shmcoord *segment, uint32_t lane);

// Whether a lane's recorder word keeps others out.
bool sc_lane_taken(const struct shmcoord *segment, uint64_t recorder);

// `text` holds the name. Given a `participant`, this fills in the rest of its process;
// a `life` of 0 is its present one. It never waits, and counts what it must drop.
void sc_event_record(struct shmcoord *segment, enum shmcoord_event_type type,
		     struct sc_event *event);

// After a reboot, before anything is recorded.
void sc_events_revive(struct shmcoord *segment);

// Returns NULL, or what is wrong.
const char *sc_events_fault(const struct shmcoord *segment);

#endif
