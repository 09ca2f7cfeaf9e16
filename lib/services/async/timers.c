// SPDX-License-Identifier: MIT
#include "services/async/timers.h"

static void put(struct sc_timers *timers, uint32_t place, struct sc_timer timer)
{
	timers->heap[place] = timer;
	timer.call->timer = place;
}

// Fills the hole at `place`. Dozing calls are due at the same instants, so few of them move.
static void sift(struct sc_timers *timers, uint32_t place, struct sc_timer timer)
{
	const struct sc_timer *heap = timers->heap;
	for (; place > 1 && timer.due < heap[place / 2].due; place /= 2)
		put(timers, place, heap[place / 2]);
	for (uint32_t child = 2 * place; child <= timers->count; place = child, child *= 2) {
		if (child < timers->count && heap[child + 1].due < heap[child].due)
			child++;
		if (heap[child].due >= timer.due)
			break;
		put(timers, place, heap[child]);
	}
	put(timers, place, timer);
}

void sc_timers_set(struct sc_timers *timers, struct sc_call *call, int64_t due)
{
	sift(timers, call->timer != 0 ? call->timer : ++timers->count,
	     (struct sc_timer){due, call});
}

void sc_timers_remove(struct sc_timers *timers, struct sc_call *call)
{
	if (call->timer == 0)
		return;
	struct sc_timer last = timers->heap[timers->count--];
	if (last.call != call)
		sift(timers, call->timer, last);
	call->timer = 0;
}
