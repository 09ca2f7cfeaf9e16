// SPDX-License-Identifier: MIT
#include "wheel/wheel.h"

// Searching a list this short costs less than waking to move it down.
#define SHORT_LIST 32

struct sc_wheel sc_wheel_at(void *memory, uint32_t shift, uint32_t bits)
{
	_Atomic uint64_t *words = memory;
	uint32_t lists = SC_WHEEL_LISTS(shift, bits);
	return (struct sc_wheel){
		.hand = words,
		.occupied = words + 1,
		.heads = (void *)(words + 1 + lists / 64),
		.shift = shift,
		.bits = bits,
		.inverse = 4096 / bits + 1,
		.lists = lists,
	};
}

// Returns `lists` if the wheel is empty.
static uint32_t first_list(const struct sc_wheel *wheel)
{
	for (uint32_t list = 0; list < wheel->lists; list += 64) {
		uint64_t word = sc_peek(&wheel->occupied[list / 64]);
		if (word != 0)
			return list + (uint32_t)__builtin_ctzll(word);
	}
	return wheel->lists;
}

static uint64_t start_of(const struct sc_wheel *wheel, uint32_t list)
{
	uint32_t below = (list >> wheel->bits) * wheel->bits;
	uint64_t digit = (UINT64_C(1) << wheel->bits) - 1;
	return ((sc_peek(wheel->hand) >> below & ~digit) | (list & digit)) << below;
}

// With the hand at a list's start, each of its timers is due or belongs further down.
static bool empty_list(const struct sc_wheel *wheel, struct sc_timers timers, uint32_t list,
		       bool (*fire)(void *table, uint32_t index, struct sc_timer *timer))
{
	struct sc_walk walk = sc_walk_begin(timers, sc_peek(&wheel->heads[list]));
	sc_poke(&wheel->heads[list], 0);
	sc_wheel_flip(wheel, list);
	for (struct sc_timer *timer; (timer = sc_walk_next(&walk));) {
		int64_t due = sc_peek(&timer->due);
		if (sc_wheel_tick_of(wheel, due) <= sc_peek(wheel->hand)) {
			if (!fire(timers.table, walk.index, timer))
				return false;
		} else if (sc_wheel_list_of(wheel, due) >> wheel->bits >= list >> wheel->bits ||
			   !sc_wheel_insert(wheel, timers, walk.index, timer)) {
			return false;
		}
	}
	return !walk.broken;
}

bool sc_wheel_advance(const struct sc_wheel *wheel, struct sc_timers timers, int64_t now,
		      bool (*fire)(void *table, uint32_t index, struct sc_timer *timer))
{
	uint64_t tick = (uint64_t)now >> wheel->shift;
	for (uint32_t list; (list = first_list(wheel)) < wheel->lists;) {
		uint64_t start = start_of(wheel, list);
		if (start > tick)
			break;
		if (start < sc_peek(wheel->hand))
			return false;
		sc_poke(wheel->hand, start);
		if (!empty_list(wheel, timers, list, fire))
			return false;
	}
	if (tick > sc_peek(wheel->hand))
		sc_poke(wheel->hand, tick);
	return true;
}

int64_t sc_wheel_next(const struct sc_wheel *wheel, struct sc_timers timers)
{
	uint32_t list = first_list(wheel);
	if (list == wheel->lists)
		return INT64_MAX;
	uint64_t start = start_of(wheel, list);
	uint64_t earliest = UINT64_MAX;
	struct sc_walk walk = sc_walk_begin(timers, sc_peek(&wheel->heads[list]));
	for (const struct sc_timer *timer;
	     walk.steps < SHORT_LIST && (timer = sc_walk_next(&walk));) {
		uint64_t tick = sc_wheel_tick_of(wheel, sc_peek(&timer->due));
		earliest = SC_MIN(earliest, tick);
	}
	bool exact = walk.steps > 0 && walk.next == 0 && !walk.broken;
	return sc_wheel_time_of(wheel, exact ? SC_MAX(earliest, start) : start);
}

void sc_wheel_reset(const struct sc_wheel *wheel, int64_t time)
{
	for (uint32_t list = 0; list < wheel->lists; list++)
		if (sc_peek(&wheel->heads[list]) != 0)
			sc_poke(&wheel->heads[list], 0);
	for (uint32_t word = 0; word < wheel->lists / 64; word++)
		sc_poke(&wheel->occupied[word], 0);
	sc_poke(wheel->hand, (uint64_t)SC_MAX(time, 0) >> wheel->shift);
}

struct place {
	const struct sc_wheel *wheel;
	uint32_t list;
	bool (*belongs)(const struct sc_timer *timer);
};

static bool in_place(const struct sc_timer *timer, const void *context)
{
	const struct place *place = context;
	return sc_wheel_list_of(place->wheel, sc_peek(&timer->due)) == place->list &&
	       place->belongs(timer);
}

int64_t sc_wheel_verify(const struct sc_wheel *wheel, struct sc_timers timers,
			bool (*belongs)(const struct sc_timer *timer))
{
	int64_t total = 0;
	for (uint32_t list = 0; list < wheel->lists; list++) {
		int64_t length = sc_timers_verify(timers, sc_peek(&wheel->heads[list]), in_place,
						  &(struct place){wheel, list, belongs});
		if (length < 0 ||
		    (length > 0) != (sc_peek(&wheel->occupied[list / 64]) >> list % 64 & 1))
			return -1;
		total += length;
	}
	return total;
}
