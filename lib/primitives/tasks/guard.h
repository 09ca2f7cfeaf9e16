// SPDX-License-Identifier: MIT
// A task wheel's handle, and its latch.
#ifndef SC_PRIMITIVES_TASKS_GUARD_H
#define SC_PRIMITIVES_TASKS_GUARD_H

#include "primitives/tasks/task.h"

struct sc_binding;

struct shmcoord_wheel {
	struct sc_handle handle;
	struct sc_tasks tasks;
	struct sc_binding *bindings; // under the latch, which a fork cannot leave locked
};

SC_INLINE int sc_wheel_enter(struct shmcoord_wheel *wheel)
{
	return wheel ? sc_handle_enter(&wheel->handle) : sc_null_argument();
}

// Begins a call that only reads, with a view of its own. If it may write, it first takes back
// the tasks of the dead.
int sc_wheel_look(struct shmcoord_wheel *wheel, struct sc_tasks *tasks);

// Without the latch: whether any task may be due. See sc_tasks_advance().
static inline bool sc_tasks_due(const struct sc_tasks *tasks, int64_t now)
{
	return atomic_load(&tasks->ledger->next) <= now ||
	       atomic_load(&tasks->ledger->ready) != 0 ||
	       (atomic_load(&tasks->body->latch.hold.low) & SC_LATCH_ABANDONED);
}

// If the latch is free: repairs the wheel, and takes back the running tasks of `death`, or
// for NULL of all the dead. It never blocks.
void sc_tasks_settle(struct sc_tasks *tasks, const struct sc_death *death);

// Derives every list and count from the cells, so it can be killed and run again.
bool sc_tasks_repair(struct sc_tasks *tasks, bool rebooted);

// Completes the taking of the latch, which gave `taken`: returns 0 with the wheel in order,
// or an error with the latch free.
int sc_tasks_locked(struct sc_tasks *tasks, int taken);

int sc_tasks_lock(struct sc_tasks *tasks);

int sc_wheel_lock_slowly(struct shmcoord_wheel *wheel);

// Enters the handle and takes the latch.
SC_INLINE int sc_wheel_lock(struct shmcoord_wheel *wheel)
{
	uint32_t self = 0;
	if (sc_unlikely(!wheel || !sc_handle_ready(&wheel->handle, &self)))
		return sc_wheel_lock_slowly(wheel);
	struct sc_tasks *tasks = &wheel->tasks;
	if (sc_unlikely((sc_peek(&tasks->body->runners.gate) & SC_GATE_DELETED) ||
			!sc_latch_take_fast(&tasks->body->latch, self)))
		return sc_wheel_lock_slowly(wheel);
	if (sc_unlikely(sc_peek(&tasks->ledger->reach) > tasks->mapped))
		sc_cells_map(tasks);
	return 0;
}

// Releases the latch and returns `result`. After damage, the next holder repairs the wheel.
SC_INLINE int sc_tasks_unlock(struct sc_tasks *tasks, int result)
{
	if (sc_unlikely(result == -EUCLEAN))
		sc_latch_abandon(tasks->ref->segment, &tasks->body->latch);
	else
		sc_latch_release(tasks->ref->segment, &tasks->body->latch);
	return result;
}

#endif
