// SPDX-License-Identifier: MIT
// Putting waiting tasks on the wheel, and taking them off, under the latch.
//
// Most distant tasks are timeouts, which are cancelled young. So they first lie in the intake,
// a ring in their order of arrival, and are filed on the wheel only when newer ones push them
// out or the earliest is due. One in the intake has no `next`, and its place as `previous`.
#ifndef SC_PRIMITIVES_TASKS_INTAKE_H
#define SC_PRIMITIVES_TASKS_INTAKE_H

#include "primitives/tasks/cells.h"

void sc_tasks_hasten(struct sc_tasks *tasks, int64_t due);

// Call this before the commit that makes a task wait, in case we die after it.
SC_INLINE void sc_tasks_expect(struct sc_tasks *tasks, int64_t due)
{
	if (sc_unlikely(due < sc_peek(&tasks->ledger->next)))
		sc_tasks_hasten(tasks, due);
}

SC_INLINE bool sc_intake_has(const struct sc_cell *task)
{
	return sc_peek(&task->timer.next) == 0;
}

// For a task that is due before all in the intake. Returns false if it is near, and would
// overtake none of them by going straight to the wheel.
bool sc_intake_admit(struct sc_tasks *tasks, int64_t due);

// Puts a waiting task on the wheel itself.
bool sc_intake_file(struct sc_tasks *tasks, uint32_t index);

// Files the oldest, until no more than `length` places are left.
bool sc_intake_shorten(struct sc_tasks *tasks, uint32_t length);

// Puts a waiting task in the intake, or else on the wheel.
SC_INLINE bool sc_intake_put(struct sc_tasks *tasks, struct sc_ledger *ledger, uint32_t index,
			     struct sc_cell *task, int64_t due)
{
	if (sc_unlikely(due < sc_peek(&ledger->intake_due)) && !sc_intake_admit(tasks, due))
		return sc_intake_file(tasks, index);
	uint32_t head = sc_peek(&ledger->intake_head);
	uint32_t length = head + 1 - sc_peek(&ledger->intake_tail);
	// Among many, few are cancelled so soon: the rest had best be filed while they are cached.
	uint32_t limit = sc_peek(&ledger->pending) < 4 * SC_INTAKE_SIZE ? SC_INTAKE_SIZE : 32;
	sc_poke(&ledger->intake_head, head + 1);
	sc_poke(&ledger->intake[head % SC_INTAKE_SIZE], index);
	sc_poke(&task->timer.next, 0);
	sc_poke(&task->timer.previous, head % SC_INTAKE_SIZE);
	return sc_likely(length < limit) || sc_intake_shorten(tasks, limit - 16);
}

SC_INLINE void sc_intake_remove(struct sc_ledger *ledger, const struct sc_cell *task)
{
	sc_poke(&ledger->intake[sc_peek(&task->timer.previous) % SC_INTAKE_SIZE], 0);
}

// Files them all if any may be due.
bool sc_intake_advance(struct sc_tasks *tasks, int64_t now);

// Forgets them all.
void sc_intake_reset(struct sc_ledger *ledger);

// Returns how many it has, or -1 if one is out of place.
int64_t sc_intake_verify(const struct sc_tasks *tasks);

#endif
