// SPDX-License-Identifier: MIT
// Repairing a wheel. A death leaves only the lists wrong. A power cut can also leave cells
// of different ages, so a task counts only if its handler and its spills agree with it.
#include "primitives/tasks/guard.h"

#include "primitives/tasks/errors.h"

// No wheel makes a cell in under 2^4 ns, so the time is above every serial number lost.
#define SERIAL_TIME_SHIFT 4

static void forget_lists(struct sc_ledger *ledger)
{
	for (uint32_t bucket = 0; bucket < SC_HANDLER_BUCKETS; bucket++)
		sc_poke(&ledger->buckets[bucket], 0);
	sc_poke(&ledger->free, 0);
	sc_poke(&ledger->pending, 0);
	sc_poke(&ledger->handlers, 0);
	sc_poke(&ledger->ready, 0);
	sc_poke(&ledger->running, 0);
	sc_poke(&ledger->runs, 0);
	sc_poke(&ledger->husk, 0);
	sc_intake_reset(ledger);
}

// A handler's `due` becomes the cell that stands for its name: itself, a twin, or none.
static bool adopt_handler(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler)
{
	sc_poke(&handler->handler.ready, 0);
	sc_poke(&handler->handler.tasks, 0);
	sc_poke(&handler->handler.periodic_tasks, 0);
	char text[SHMCOORD_NAME_MAX + 1];
	struct sc_handler_name name;
	uint32_t chosen = 0;
	if (sc_handler_read(tasks, index, text, &name) && !sc_handler_find(tasks, &name, &chosen))
		chosen = index;
	sc_poke(&handler->timer.due, chosen);
	return chosen != index || sc_handler_link(tasks, index, handler);
}

// Adopts the handlers, and finds the reach, the last serial number and the earliest time.
static bool survey_cells(struct sc_tasks *tasks, int64_t *earliest)
{
	struct sc_ledger *ledger = tasks->ledger;
	uint32_t reach = 0;
	for (uint32_t index = 1; index <= tasks->mapped; index++) {
		struct sc_cell *cell = sc_cell_at(tasks, index);
		if (sc_peek(&cell->state) == 0 && sc_peek(&cell->timer.next) == 0)
			continue;
		reach = index;
		if (sc_serial_of(cell) > sc_peek(&ledger->serial))
			sc_poke(&ledger->serial, sc_serial_of(cell));
		if (sc_task_live(cell) && sc_peek(&cell->timer.due) < *earliest)
			*earliest = sc_peek(&cell->timer.due);
		if (sc_role_of(cell) == SC_CELL_HANDLER && !adopt_handler(tasks, index, cell))
			return false;
	}
	sc_poke(&ledger->reach, reach);
	return true;
}

// Returns the handler of a task that is whole, or NULL.
static struct sc_cell *verify_task(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task)
{
	struct sc_cell *named = sc_cell_as(tasks, sc_peek(&task->task.handler), SC_CELL_HANDLER);
	if (!named || sc_peek(&named->hash) != sc_peek(&task->hash) ||
	    sc_cell_read(tasks, index, task, NULL, SHMCOORD_PAYLOAD_MAX) < 0)
		return NULL;
	uint32_t chosen = (uint32_t)sc_peek(&named->timer.due);
	sc_poke(&task->task.handler, chosen);
	return sc_cell_as(tasks, chosen, SC_CELL_HANDLER);
}

static bool adopt_task(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task, bool rebooted)
{
	struct sc_cell *handler = verify_task(tasks, index, task);
	bool failed = sc_role_of(task) == SC_TASK_FAILED;
	if (failed || !handler) {
		if (!failed || sc_peek(&task->timer.due) >= sc_errors_next(tasks))
			sc_errors_record(tasks, index, task,
					 failed ? (int32_t)sc_peek(&task->task.detail) : -EIO);
		sc_cell_commit(task, 0, SC_CELL_FREE);
		return true;
	}
	sc_task_count(tasks->ledger, task, handler, 1);
	if (sc_role_of(task) == SC_TASK_RUNNING) {
		// The lives on the disk may be older than the task, and so come again.
		if (rebooted)
			sc_poke(&task->task.detail, 0);
		sc_adjust(&tasks->ledger->running, 1);
		return sc_timers_append(sc_cell_timers(tasks), &tasks->ledger->runs, index,
					&task->timer);
	}
	sc_cell_commit(task, sc_serial_of(task), SC_TASK_WAITING);
	return sc_wheel_insert(&tasks->wheel, sc_cell_timers(tasks), index, &task->timer);
}

static bool in_use(const struct sc_cell *cell)
{
	return sc_task_live(cell) ||
	       (sc_role_of(cell) == SC_CELL_HANDLER && sc_peek(&cell->handler.tasks) != 0);
}

static bool needed(const struct sc_tasks *tasks, const struct sc_cell *cell)
{
	if (sc_role_of(cell) != SC_CELL_SPILL)
		return in_use(cell);
	const struct sc_cell *owner = sc_cell_at(tasks, sc_peek(&cell->spill.owner));
	return owner && in_use(owner) && sc_serial_of(owner) == sc_serial_of(cell);
}

static bool free_the_rest(struct sc_tasks *tasks)
{
	struct sc_ledger *ledger = tasks->ledger;
	uint32_t reach = SC_MIN(sc_peek(&ledger->reach), tasks->mapped);
	sc_poke(&ledger->used, reach);
	for (uint32_t index = reach; index > 0; index--) {
		struct sc_cell *cell = sc_cell_at(tasks, index);
		if (!cell || needed(tasks, cell))
			continue;
		if (sc_role_of(cell) == SC_CELL_HANDLER && sc_peek(&cell->timer.due) == index &&
		    !sc_handler_unlink(tasks, index, cell))
			return false;
		sc_cell_give(tasks, index, cell);
	}
	return true;
}

bool sc_tasks_repair(struct sc_tasks *tasks, bool rebooted)
{
	struct sc_ledger *ledger = tasks->ledger;
	int64_t earliest = sc_now(tasks->ref->segment);
	if (rebooted && sc_peek(&ledger->serial) < (uint64_t)earliest >> SERIAL_TIME_SHIFT)
		sc_poke(&ledger->serial, (uint64_t)earliest >> SERIAL_TIME_SHIFT);
	// Runners then come for the latch, however far we get.
	sc_tasks_hasten(tasks, 0);
	sc_cells_map(tasks);
	sc_tasks_replay(tasks);
	sc_errors_repair(tasks, rebooted);
	forget_lists(ledger);
	if (!survey_cells(tasks, &earliest))
		return false;
	sc_wheel_reset(&tasks->wheel, earliest);
	for (uint32_t index = 1; index <= tasks->mapped && index <= sc_peek(&ledger->reach);
	     index++) {
		struct sc_cell *cell = sc_cell_at(tasks, index);
		if ((sc_task_live(cell) || sc_role_of(cell) == SC_TASK_FAILED) &&
		    !adopt_task(tasks, index, cell, rebooted))
			return false;
	}
	sc_queue_wake_all(tasks->ref->segment, &tasks->body->runners);
	return free_the_rest(tasks);
}

int sc_tasks_locked(struct sc_tasks *tasks, int taken)
{
	if (taken < 0)
		return taken;
	if (sc_peek(&tasks->ledger->reach) > tasks->mapped)
		sc_cells_map(tasks);
	if (taken == SHMCOORD_OWNER_DIED && !sc_tasks_repair(tasks, false))
		return sc_tasks_unlock(tasks, sc_fail_broken());
	return 0;
}

int sc_tasks_lock(struct sc_tasks *tasks)
{
	return sc_tasks_locked(
		tasks, sc_latch_await(tasks->ref->segment, &tasks->body->latch, "the wheel"));
}

int sc_wheel_lock_slowly(struct shmcoord_wheel *wheel)
{
	int result = sc_wheel_enter(wheel);
	return result < 0 ? result : sc_tasks_lock(&wheel->tasks);
}

void sc_tasks_settle(struct sc_tasks *tasks, const struct sc_death *death)
{
	struct shmcoord *segment = tasks->ref->segment;
	struct sc_latch *latch = &tasks->body->latch;
	if (sc_peek(&tasks->ledger->running) == 0 &&
	    !(atomic_load(&latch->hold.low) & SC_HOLD_STATE))
		return;
	int taken = death ? sc_latch_take(segment, latch) : sc_latch_seize(segment, latch);
	if (sc_tasks_locked(tasks, taken) < 0)
		return;
	bool suspects = false;
	bool whole = sc_tasks_reclaim(tasks, death, SC_PROBE_SUSPECTS, &suspects);
	(void)sc_tasks_unlock(tasks, whole ? 0 : -EUCLEAN);
}

int sc_wheel_look(struct shmcoord_wheel *wheel, struct sc_tasks *tasks)
{
	int result = wheel ? sc_handle_look(&wheel->handle) : sc_null_argument();
	if (result == 0)
		result = sc_tasks_init(tasks, &wheel->handle.ref);
	if (result == 0 && !sc_read_only(wheel->handle.ref.segment))
		sc_tasks_settle(tasks, NULL);
	return result;
}
