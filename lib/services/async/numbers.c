// SPDX-License-Identifier: MIT
// A number is a slot below a serial. All queues of a process share the serial, so the number
// of another queue, or of the parent before a fork, names no call of this one.
#include "services/async/numbers.h"

#include <stdlib.h>

#define SLOT_BITS 20
#define SLOTS (UINT32_C(1) << SLOT_BITS)
#define SERIALS ((UINT64_C(1) << (63 - SLOT_BITS)) - 1)

static_assert(SLOTS == SHMCOORD_REQUESTS_MAX, "the stated limit");

static uint32_t slot_of(int64_t number)
{
	return (uint32_t)number % SLOTS;
}

static int grow(struct sc_numbers *numbers)
{
	if (numbers->capacity == SLOTS)
		return sc_fail(ENOSPC, "%u requests have not been collected, which is the limit",
			       SLOTS);
	uint32_t capacity = SC_MAX(2 * numbers->capacity, 16);
	struct sc_slot *slots = reallocarray(numbers->slots, capacity, sizeof(*slots));
	if (!slots)
		return sc_no_memory();
	for (uint32_t slot = numbers->capacity; slot < capacity; slot++)
		slots[slot] = (struct sc_slot){NULL, slot + 1};
	numbers->slots = slots;
	numbers->capacity = capacity;
	return 0;
}

int sc_numbers_add(struct sc_numbers *numbers, struct sc_call *call)
{
	static _Atomic uint64_t issued;
	int result = numbers->first_free < numbers->capacity ? 0 : grow(numbers);
	if (result < 0)
		return result;
	uint32_t slot = numbers->first_free;
	numbers->first_free = numbers->slots[slot].next_free;
	numbers->slots[slot].call = call;
	call->number = (int64_t)((atomic_fetch_add(&issued, 1) % SERIALS + 1) << SLOT_BITS | slot);
	return 0;
}

void sc_numbers_remove(struct sc_numbers *numbers, const struct sc_call *call)
{
	uint32_t slot = slot_of(call->number);
	numbers->slots[slot] = (struct sc_slot){NULL, numbers->first_free};
	numbers->first_free = slot;
}

struct sc_call *sc_numbers_find(const struct sc_numbers *numbers, int64_t number)
{
	uint32_t slot = slot_of(number);
	struct sc_call *call = slot < numbers->capacity ? numbers->slots[slot].call : NULL;
	return call && call->number == number ? call : NULL;
}
