// SPDX-License-Identifier: MIT
// Timers, and circular lists of them. Links are indices from 1, so that 0 is none.
//
// A list is only ever a hint: its user holds a latch, and builds it again after a death.
// Functions that return false have met a link that leads nowhere, and may have left the
// list half changed.
#ifndef SC_WHEEL_LIST_H
#define SC_WHEEL_LIST_H

#include "os/compiler.h"

struct sc_timer {
	_Atomic uint32_t next;
	_Atomic uint32_t previous;
	_Atomic int64_t due;
};

// Where timers are. Passed as a constant, it costs no call.
struct sc_timers {
	struct sc_timer *(*at)(void *table, uint32_t index); // NULL for a bad index, and for 0
	void *table;
	uint32_t count; // no list is longer
};

SC_INLINE bool sc_timers_append(struct sc_timers timers, _Atomic uint32_t *head, uint32_t index,
				struct sc_timer *timer)
{
	uint32_t first = sc_peek(head);
	if (first == 0) {
		sc_poke(&timer->next, index);
		sc_poke(&timer->previous, index);
		sc_poke(head, index);
		return true;
	}
	struct sc_timer *after = timers.at(timers.table, first);
	if (sc_unlikely(!after))
		return false;
	uint32_t last = sc_peek(&after->previous);
	struct sc_timer *before = timers.at(timers.table, last);
	if (sc_unlikely(!before))
		return false;
	sc_poke(&timer->next, first);
	sc_poke(&timer->previous, last);
	sc_poke(&before->next, index);
	sc_poke(&after->previous, index);
	return true;
}

SC_INLINE bool sc_timers_remove(struct sc_timers timers, _Atomic uint32_t *head, uint32_t index,
				const struct sc_timer *timer)
{
	uint32_t next = sc_peek(&timer->next);
	uint32_t previous = sc_peek(&timer->previous);
	if (sc_peek(head) == index)
		sc_poke(head, next == index ? 0 : next);
	if (next == index)
		return true;
	struct sc_timer *after = timers.at(timers.table, next);
	struct sc_timer *before = timers.at(timers.table, previous);
	if (sc_unlikely(!after || !before))
		return false;
	sc_poke(&before->next, next);
	sc_poke(&after->previous, previous);
	return true;
}

// A walk along a list. The timer that it has just given may be taken off that list.
struct sc_walk {
	struct sc_timers timers;
	uint32_t index; // of the timer just given
	uint32_t next;
	uint32_t last;
	uint32_t steps;
	bool broken;
};

struct sc_walk sc_walk_begin(struct sc_timers timers, uint32_t first);

// Returns NULL at the end, or after setting `broken`.
struct sc_timer *sc_walk_next(struct sc_walk *walk);

// Returns the length of a list, or -1 if its links disagree or `belongs` refuses a timer.
int64_t sc_timers_verify(struct sc_timers timers, uint32_t first,
			 bool (*belongs)(const struct sc_timer *timer, const void *context),
			 const void *context);

#endif
