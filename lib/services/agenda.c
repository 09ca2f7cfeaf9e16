// SPDX-License-Identifier: MIT
#include "services/agenda.h"

#include "os/error.h"

#include <stdlib.h>

int sc_agenda_reserve(struct sc_agenda *agenda)
{
	if (agenda->count < agenda->capacity)
		return 0;
	uint32_t capacity = SC_MAX(2 * agenda->capacity, 16);
	struct sc_agenda_item *heap =
		reallocarray(agenda->heap, (size_t)capacity + 1, sizeof(*heap));
	if (!heap)
		return sc_no_memory();
	agenda->heap = heap;
	agenda->capacity = capacity;
	return 0;
}

void sc_agenda_free(struct sc_agenda *agenda)
{
	free(agenda->heap);
}

static void put(struct sc_agenda *agenda, uint32_t place, struct sc_agenda_item item)
{
	agenda->heap[place] = item;
	item.reminder->place = place;
}

// Fills the hole at `place`. Most items are due at the same few instants, so few of them move.
static void sift(struct sc_agenda *agenda, uint32_t place, struct sc_agenda_item item)
{
	const struct sc_agenda_item *heap = agenda->heap;
	for (; place > 1 && item.due < heap[place / 2].due; place /= 2)
		put(agenda, place, heap[place / 2]);
	for (uint32_t child = 2 * place; child <= agenda->count; place = child, child *= 2) {
		if (child < agenda->count && heap[child + 1].due < heap[child].due)
			child++;
		if (heap[child].due >= item.due)
			break;
		put(agenda, place, heap[child]);
	}
	put(agenda, place, item);
}

void sc_agenda_set(struct sc_agenda *agenda, struct sc_reminder *reminder, int64_t due)
{
	sift(agenda, reminder->place != 0 ? reminder->place : ++agenda->count,
	     (struct sc_agenda_item){due, reminder});
}

void sc_agenda_clear(struct sc_agenda *agenda, struct sc_reminder *reminder)
{
	if (reminder->place == 0)
		return;
	struct sc_agenda_item last = agenda->heap[agenda->count--];
	if (last.reminder != reminder)
		sift(agenda, reminder->place, last);
	reminder->place = 0;
}
