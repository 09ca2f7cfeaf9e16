// SPDX-License-Identifier: MIT
#include "wheel/list.h"

struct sc_walk sc_walk_begin(struct sc_timers timers, uint32_t first)
{
	const struct sc_timer *timer = timers.at(timers.table, first);
	return (struct sc_walk){
		.timers = timers, .next = first, .last = timer ? sc_peek(&timer->previous) : 0};
}

struct sc_timer *sc_walk_next(struct sc_walk *walk)
{
	if (walk->next == 0)
		return NULL;
	struct sc_timer *timer = walk->timers.at(walk->timers.table, walk->next);
	uint32_t next = timer ? sc_peek(&timer->next) : 0;
	if (next == 0 || walk->steps++ == walk->timers.count) {
		walk->broken = true;
		walk->next = 0;
		return NULL;
	}
	walk->index = walk->next;
	walk->next = walk->index == walk->last ? 0 : next;
	return timer;
}

int64_t sc_timers_verify(struct sc_timers timers, uint32_t first,
			 bool (*belongs)(const struct sc_timer *timer, const void *context),
			 const void *context)
{
	struct sc_walk walk = sc_walk_begin(timers, first);
	uint32_t previous = walk.last;
	for (const struct sc_timer *timer; (timer = sc_walk_next(&walk)); previous = walk.index)
		if (sc_peek(&timer->previous) != previous || !belongs(timer, context) ||
		    (walk.next == 0 && sc_peek(&timer->next) != first))
			return -1;
	return walk.broken ? -1 : (int64_t)walk.steps;
}
