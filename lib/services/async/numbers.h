// SPDX-License-Identifier: MIT
// The numbers by which callers know their calls. Unlike a pointer, one is still safe to use
// after another thread has collected its call.
#ifndef SC_SERVICES_ASYNC_NUMBERS_H
#define SC_SERVICES_ASYNC_NUMBERS_H

#include "services/async/call.h"

struct sc_slot {
	struct sc_call *call; // NULL if it is free
	uint32_t next_free;
};

// All zeroes is empty.
struct sc_numbers {
	struct sc_slot *slots;
	uint32_t capacity;
	uint32_t first_free; // `capacity` if there is none
};

// Sets the call's number.
int sc_numbers_add(struct sc_numbers *numbers, struct sc_call *call);
void sc_numbers_remove(struct sc_numbers *numbers, const struct sc_call *call);
// NULL unless the number is in use.
struct sc_call *sc_numbers_find(const struct sc_numbers *numbers, int64_t number);

#endif
