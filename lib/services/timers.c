// SPDX-License-Identifier: MIT
#include "services/timers.h"

#include "os/error.h"

#include <stdlib.h>

int sc_timers_reserve(struct sc_timers *timers)
{
	if (timers->count < timers->capacity)
		return 0;
	uint32_t capacity = SC_MAX(2 * timers->capacity, 16);
	struct sc_alarm *heap = reallocarray(timers->heap, (size_t)capacity + 1, sizeof(*heap));
	if (!heap)
		return sc_no_memory();
	timers->heap = heap;
	timers->capacity = capacity;
	return 0;
}

void sc_timers_free(struct sc_timers *timers)
{
	free(timers->heap);
}

static void put(struct sc_timers *timers, uint32_t place, struct sc_alarm alarm)
{
	timers->heap[place] = alarm;
	alarm.timer->place = place;
}

// Fills the hole at `place`. Most timers are due at the same few instants, so few of them move.
static void sift(struct sc_timers *timers, uint32_t place, struct sc_alarm alarm)
{
	const struct sc_alarm *heap = timers->heap;
	for (; place > 1 && alarm.due < heap[place / 2].due; place /= 2)
		put(timers, place, heap[place / 2]);
	for (uint32_t child = 2 * place; child <= timers->count; place = child, child *= 2) {
		if (child < timers->count && heap[child + 1].due < heap[child].due)
			child++;
		if (heap[child].due >= alarm.due)
			break;
		put(timers, place, heap[child]);
	}
	put(timers, place, alarm);
}

void sc_timers_set(struct sc_timers *timers, struct sc_timer *timer, int64_t due)
{
	sift(timers, timer->place != 0 ? timer->place : ++timers->count,
	     (struct sc_alarm){due, timer});
}

void sc_timers_clear(struct sc_timers *timers, struct sc_timer *timer)
{
	if (timer->place == 0)
		return;
	struct sc_alarm last = timers->heap[timers->count--];
	if (last.timer != timer)
		sift(timers, timer->place, last);
	timer->place = 0;
}
