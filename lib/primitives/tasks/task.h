// SPDX-License-Identifier: MIT
// The life of a task, under the wheel's latch:
//
//   added -> waiting -> ready -> running -> ended, or waiting again, or failed -> ended
//
// A function that returns false has met damage.
#ifndef SC_PRIMITIVES_TASKS_TASK_H
#define SC_PRIMITIVES_TASKS_TASK_H

#include "primitives/tasks/handlers.h"
#include "primitives/tasks/intake.h"

// What a new task is, apart from its handler.
struct sc_task_terms {
	int64_t due;
	int64_t period; // or 0
	int64_t origin;
	const void *data;
	uint32_t size;
	uint16_t attempts;
};

SC_INLINE uint32_t sc_task_room(int64_t period)
{
	return period != 0 ? 0 : SC_INLINE_BYTES;
}

SC_INLINE bool sc_task_live(const struct sc_cell *cell)
{
	return sc_role_of(cell) >= SC_TASK_WAITING && sc_role_of(cell) <= SC_TASK_RUNNING;
}

// With no delay it is due at once, and need not wait for the next tick.
SC_INLINE int64_t sc_task_due(const struct sc_tasks *tasks, int64_t now, int64_t delay)
{
	return sc_likely(delay > 0) ? sc_after(now, delay)
				    : now >> tasks->wheel.shift << tasks->wheel.shift;
}

SC_INLINE void sc_task_count(struct sc_ledger *ledger, const struct sc_cell *task,
			     struct sc_cell *handler, int32_t change)
{
	sc_adjust(&ledger->pending, change);
	sc_adjust(&handler->handler.tasks, change);
	if (sc_unlikely(sc_peek(&task->task.periodic)))
		sc_adjust(&handler->handler.periodic_tasks, change);
}

// Makes a waiting task, for the recent handler, of a cell that was taken for it.
SC_INLINE bool sc_task_make(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task,
			    uint64_t serial, const struct sc_task_terms *terms)
{
	struct sc_ledger *ledger = tasks->ledger;
	struct sc_cell *handler = tasks->recent.cell;
	if (sc_unlikely(!sc_cell_write(tasks, index, task, serial, terms->data, terms->size,
				       sc_task_room(terms->period))))
		return false;
	if (terms->period != 0) {
		sc_poke(&task->beat.period, terms->period);
		sc_poke(&task->beat.origin, terms->origin);
	}
	sc_poke(&task->task.periodic, terms->period != 0);
	sc_poke(&task->task.handler, tasks->recent.index);
	sc_poke(&task->hash, sc_peek(&handler->hash));
	sc_poke(&task->attempts, terms->attempts);
	sc_poke(&task->timer.due, terms->due);
	sc_tasks_expect(tasks, terms->due);
	sc_cell_commit(task, serial, SC_TASK_WAITING);
	sc_task_count(ledger, task, handler, 1);
	return sc_intake_put(tasks, ledger, index, task, terms->due);
}

// Takes a live task off the wheel or its list.
bool sc_task_unlink(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task);

// Wakes those who drain, and frees the handler if it has no tasks at all.
bool sc_handler_drained(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler);

// Takes the husk off the wheel, if there is one, and makes its cell spare.
bool sc_tasks_clear_husk(struct sc_tasks *tasks);

// Commits a task's end, and frees all of it but, unless `spare`, its own cell.
SC_INLINE bool sc_task_free(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task,
			    bool spare)
{
	struct sc_ledger *ledger = tasks->ledger;
	uint32_t handler_index = sc_peek(&task->task.handler);
	uint32_t more = sc_peek(&task->more);
	// A guess that is right spares the stores below the wait for this cell.
	struct sc_cell *handler = tasks->recent.cell;
	if (sc_unlikely(!handler || handler_index != tasks->recent.index))
		handler = sc_cell_at(tasks, handler_index);
	if (sc_unlikely(!handler || sc_role_of(handler) != SC_CELL_HANDLER))
		return false;
	sc_task_count(ledger, task, handler, -1);
	sc_cell_commit(task, 0, SC_CELL_FREE);
	if (spare)
		sc_cell_list_as_free(ledger, index, task);
	return (sc_likely(more == 0) || sc_spills_free(tasks, more)) &&
	       (sc_likely(sc_handler_undrained(handler)) ||
		sc_handler_drained(tasks, handler_index, handler));
}

// Ends a task that is on the wheel itself. In a large one its
// neighbours are in no cache, so it stays among them as the husk while they are fetched.
bool sc_task_leave_husk(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task);

// The rest take a task that is in no list.

SC_INLINE bool sc_task_end(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task)
{
	return sc_task_free(tasks, index, task, true);
}

bool sc_task_wait(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task, int64_t due,
		  int64_t origin, uint16_t attempts);

// Begins an attempt by this participant.
bool sc_task_begin(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task);

// Moves it to the error queue.
bool sc_task_fail(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task, int32_t result);

// Finishes the change that a dead process had committed, if there is one.
void sc_tasks_replay(struct sc_tasks *tasks);

// Makes ready the tasks that are due.
bool sc_tasks_advance(struct sc_tasks *tasks, int64_t now);

// Takes back the running tasks of the dead, and of `death` unless it is NULL. It probes
// nobody if there is a `death`. Sets *suspects if a runner's death may not ring the bell.
bool sc_tasks_reclaim(struct sc_tasks *tasks, const struct sc_death *death, enum sc_probe probe,
		      bool *suspects);

#endif
