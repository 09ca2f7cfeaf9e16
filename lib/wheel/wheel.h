// SPDX-License-Identifier: MIT
// The hierarchical timing wheel. Its user supplies the time, the timers and the latch.
//
// A timer's tick is its time, rounded up. Read ticks as numbers with one digit for each
// level: a timer is at the level of the highest digit in which its tick differs from the
// hand, in the slot of that digit. The hand never passes the start of a slot that has
// timers. So a timer's list follows from its time alone; timers of one tick share a list,
// in the order of their arrival; and the first list with any timers holds the earliest.
#ifndef SC_WHEEL_WHEEL_H
#define SC_WHEEL_WHEEL_H

#include "wheel/list.h"

#define SC_WHEEL_BITS_MIN 6U
#define SC_WHEEL_BITS_MAX 12U

// A wheel as one process sees it. Its memory is the hand, a bit for each list that has
// timers, and the lists' heads; all zeroes is an empty wheel.
struct sc_wheel {
	_Atomic uint64_t *hand;
	_Atomic uint64_t *occupied;
	_Atomic uint32_t *heads;
	uint32_t shift;   // a tick is 2^shift nanoseconds
	uint32_t bits;    // a level has 2^bits slots
	uint32_t inverse; // of `bits`, in 4096ths, to spare a division
	uint32_t lists;
};

// There are levels enough for any time, so no timer goes round again.
#define SC_WHEEL_LISTS(shift, bits) ((63U - (shift) + (bits)) / (bits) << (bits))
#define SC_WHEEL_SIZE(shift, bits)                                                                 \
	(8 + SC_WHEEL_LISTS(shift, bits) / 8 + (size_t)SC_WHEEL_LISTS(shift, bits) * 4)

struct sc_wheel sc_wheel_at(void *memory, uint32_t shift, uint32_t bits);

SC_INLINE uint64_t sc_wheel_tick_of(const struct sc_wheel *wheel, int64_t due)
{
	return ((uint64_t)due + (UINT64_C(1) << wheel->shift) - 1) >> wheel->shift;
}

// When a tick begins, or INT64_MAX if that is later.
SC_INLINE int64_t sc_wheel_time_of(const struct sc_wheel *wheel, uint64_t tick)
{
	return tick > (uint64_t)INT64_MAX >> wheel->shift ? INT64_MAX
							  : (int64_t)(tick << wheel->shift);
}

// A timer that the hand has passed is in the hand's own slot.
SC_INLINE uint32_t sc_wheel_list_of(const struct sc_wheel *wheel, int64_t due)
{
	uint64_t hand = sc_peek(wheel->hand) & UINT64_MAX >> wheel->shift;
	uint64_t tick = SC_MAX(sc_wheel_tick_of(wheel, due), hand);
	uint32_t level = (63 - (uint32_t)__builtin_clzll((tick ^ hand) | 1)) * wheel->inverse >> 12;
	return level << wheel->bits |
	       ((uint32_t)(tick >> level * wheel->bits) & ((1U << wheel->bits) - 1));
}

SC_INLINE void sc_wheel_flip(const struct sc_wheel *wheel, uint32_t list)
{
	_Atomic uint64_t *word = &wheel->occupied[list / 64];
	sc_poke(word, sc_peek(word) ^ UINT64_C(1) << list % 64);
}

// The timer's time must not change until it is off the wheel again.
SC_INLINE bool sc_wheel_insert(const struct sc_wheel *wheel, struct sc_timers timers,
			       uint32_t index, struct sc_timer *timer)
{
	uint32_t list = sc_wheel_list_of(wheel, sc_peek(&timer->due));
	if (sc_peek(&wheel->heads[list]) == 0)
		sc_wheel_flip(wheel, list);
	return sc_timers_append(timers, &wheel->heads[list], index, timer);
}

SC_INLINE bool sc_wheel_remove(const struct sc_wheel *wheel, struct sc_timers timers,
			       uint32_t index, const struct sc_timer *timer)
{
	uint32_t list = sc_wheel_list_of(wheel, sc_peek(&timer->due));
	if (sc_peek(&timer->next) == index)
		sc_wheel_flip(wheel, list);
	return sc_timers_remove(timers, &wheel->heads[list], index, timer);
}

// Takes off every timer whose tick has begun by `now`, in order, and gives each to `fire`,
// which must leave the wheel alone. The work depends on the timers, not on the time passed.
bool sc_wheel_advance(const struct sc_wheel *wheel, struct sc_timers timers, int64_t now,
		      bool (*fire)(void *table, uint32_t index, struct sc_timer *timer));

// When to advance next, or INT64_MAX. It is early if a long list must first be moved down.
int64_t sc_wheel_next(const struct sc_wheel *wheel, struct sc_timers timers);

// Empties it. Timers that are due before `time` will come off as if due together.
void sc_wheel_reset(const struct sc_wheel *wheel, int64_t time);

// Returns the number of timers, or -1 if one is out of place or `belongs` refuses it.
int64_t sc_wheel_verify(const struct sc_wheel *wheel, struct sc_timers timers,
			bool (*belongs)(const struct sc_timer *timer));

#endif
