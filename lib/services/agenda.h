// SPDX-License-Identifier: MIT
// When a service's thread must next look at each of its charges: a binary heap in private
// memory, exact to the nanosecond.
#ifndef SC_SERVICES_AGENDA_H
#define SC_SERVICES_AGENDA_H

#include "os/clock.h"

// Embedded in what is timed. Zero is not set.
struct sc_reminder {
	uint32_t place;
};

struct sc_agenda_item {
	int64_t due;
	struct sc_reminder *reminder;
};

// All zeroes is empty.
struct sc_agenda {
	struct sc_agenda_item *heap; // from 1
	uint32_t count;
	uint32_t capacity;
};

// Makes room to set one more reminder than are set now.
int sc_agenda_reserve(struct sc_agenda *agenda);
void sc_agenda_free(struct sc_agenda *agenda);

// Sets it, or moves it.
void sc_agenda_set(struct sc_agenda *agenda, struct sc_reminder *reminder, int64_t due);
void sc_agenda_clear(struct sc_agenda *agenda, struct sc_reminder *reminder);

static inline struct sc_agenda_item sc_agenda_first(const struct sc_agenda *agenda)
{
	return agenda->count != 0 ? agenda->heap[1] : (struct sc_agenda_item){SC_NEVER, NULL};
}

#endif
