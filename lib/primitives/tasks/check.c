// SPDX-License-Identifier: MIT
// Verifying a wheel. Its latch serves as a sequence lock: the lists are judged only if
// nobody had it meanwhile.
#include "objects/report.h"
#include "primitives/tasks/errors.h"
#include "primitives/tasks/kind.h"
#include "primitives/tasks/task.h"

struct census {
	uint32_t roles[1U << SC_ROLE_BITS];
	uint32_t cells;   // that the tasks and handlers should take
	uint32_t counted; // tasks, by their handlers
	uint32_t periodic;
	int64_t listed; // ready tasks, in their handlers' lists
};

static bool waiting_or_husk(const struct sc_timer *timer)
{
	enum sc_role role = sc_role_of(sc_cell_of(timer));
	return role == SC_TASK_WAITING || role == SC_CELL_FREE;
}

static bool has_role(const struct sc_timer *timer, const void *role)
{
	return sc_role_of(sc_cell_of(timer)) == *(const enum sc_role *)role;
}

static bool ready_for(const struct sc_timer *timer, const void *handler)
{
	const struct sc_cell *task = sc_cell_of(timer);
	return sc_role_of(task) == SC_TASK_READY &&
	       sc_peek(&task->task.handler) == *(const uint32_t *)handler;
}

static const char *task_fault(struct sc_tasks *tasks, uint32_t index, const struct sc_cell *task,
			      struct census *census)
{
	const struct sc_cell *handler =
		sc_cell_as(tasks, sc_peek(&task->task.handler), SC_CELL_HANDLER);
	if (!handler || sc_peek(&handler->hash) != sc_peek(&task->hash))
		return "a task has lost its handler";
	int32_t size = sc_cell_read(tasks, index, task, NULL, SHMCOORD_PAYLOAD_MAX);
	if (size < 0)
		return "a task has lost its payload";
	uint64_t tick = sc_wheel_tick_of(&tasks->wheel, sc_peek(&task->timer.due));
	if (sc_role_of(task) == SC_TASK_WAITING &&
	    sc_wheel_time_of(&tasks->wheel, SC_MAX(tick, sc_peek(tasks->wheel.hand))) <
		    sc_peek(&tasks->ledger->next))
		return "a task is due before any runner would wake";
	bool periodic = sc_peek(&task->task.periodic);
	census->periodic += periodic;
	census->cells += sc_cells_for((uint32_t)size, sc_task_room(periodic));
	return NULL;
}

static const char *handler_fault(struct sc_tasks *tasks, uint32_t index,
				 const struct sc_cell *handler, struct census *census)
{
	char text[SHMCOORD_NAME_MAX + 1];
	struct sc_handler_name name;
	uint32_t found = 0;
	if (!sc_handler_read(tasks, index, text, &name) || !sc_handler_find(tasks, &name, &found) ||
	    found != index)
		return "a handler cannot be found by its name";
	int64_t ready = sc_timers_verify(sc_cell_timers(tasks), sc_peek(&handler->handler.ready),
					 ready_for, &index);
	if (ready < 0 || sc_peek(&handler->handler.tasks) == 0)
		return "a handler has no tasks, or a broken list of them";
	census->listed += ready;
	census->counted += sc_peek(&handler->handler.tasks);
	census->periodic -= sc_peek(&handler->handler.periodic_tasks);
	census->cells += sc_cells_for(name.size, SC_INLINE_BYTES);
	return NULL;
}

static const char *cells_fault(struct sc_tasks *tasks, struct census *census)
{
	const char *fault = NULL;
	for (uint32_t index = 1; !fault && index <= sc_peek(&tasks->ledger->reach); index++) {
		const struct sc_cell *cell = sc_cell_at(tasks, index);
		if (!cell)
			return "it has lost some of its cells";
		enum sc_role role = sc_role_of(cell);
		census->roles[role]++;
		if (role >= SC_TASK_FAILED || sc_serial_of(cell) > sc_peek(&tasks->ledger->serial))
			fault = "a cell is in a state that none can have";
		else if (role == SC_CELL_HANDLER)
			fault = handler_fault(tasks, index, cell, census);
		else if (sc_task_live(cell))
			fault = task_fault(tasks, index, cell, census);
	}
	return fault;
}

static bool free_list_has(const struct sc_tasks *tasks, uint32_t count)
{
	uint32_t index = sc_peek(&tasks->ledger->free);
	for (const struct sc_cell *cell;
	     count > 0 && (cell = sc_cell_as(tasks, index, SC_CELL_FREE)); count--)
		index = sc_peek(&cell->timer.next);
	return count == 0 && index == 0;
}

static const char *fault_of(struct sc_tasks *tasks)
{
	const struct sc_ledger *ledger = tasks->ledger;
	struct census census = {0};
	const char *fault = cells_fault(tasks, &census);
	if (fault)
		return fault;
	const uint32_t *roles = census.roles;
	uint32_t pending = roles[SC_TASK_WAITING] + roles[SC_TASK_READY] + roles[SC_TASK_RUNNING];
	uint32_t husks = sc_cell_as(tasks, sc_peek(&ledger->husk), SC_CELL_FREE) != NULL;
	int64_t unfiled = sc_intake_verify(tasks);
	int64_t filed = sc_wheel_verify(&tasks->wheel, sc_cell_timers(tasks), waiting_or_husk);
	if (unfiled < 0 || filed < 0 || unfiled + filed != roles[SC_TASK_WAITING] + husks)
		return "its slots do not hold just the tasks that wait";
	if (census.listed != roles[SC_TASK_READY] ||
	    sc_timers_verify(sc_cell_timers(tasks), sc_peek(&ledger->runs), has_role,
			     &(enum sc_role){SC_TASK_RUNNING}) != roles[SC_TASK_RUNNING])
		return "its lists do not hold just the tasks that are ready or running";
	if (census.cells != pending + roles[SC_CELL_HANDLER] + roles[SC_CELL_SPILL] ||
	    !free_list_has(tasks, roles[SC_CELL_FREE] - husks))
		return "some cells are neither in use nor free";
	if (sc_peek(&ledger->pending) != pending || census.counted != pending ||
	    census.periodic != 0 || sc_peek(&ledger->used) != census.cells + husks ||
	    sc_peek(&ledger->handlers) != roles[SC_CELL_HANDLER] ||
	    sc_peek(&ledger->ready) != roles[SC_TASK_READY] ||
	    sc_peek(&ledger->running) != roles[SC_TASK_RUNNING])
		return "its counts are wrong";
	return sc_peek(&ledger->revision.index) != 0 ? "a change was left half made" : NULL;
}

void sc_wheel_check(const struct sc_ref *ref, struct sc_checker *checker)
{
	const struct sc_wheel_body *body = (void *)ref->object->body;
	sc_check_queue(checker, &body->runners);
	sc_check_latch(checker, ref, &body->latch);
	uint64_t before = atomic_load(&body->latch.hold.low);
	struct sc_tasks tasks;
	if (sc_tasks_init(&tasks, ref) < 0) {
		sc_fault(checker, "it has lost its settings or its slots");
		return;
	}
	sc_errors_check(&tasks, checker);
	if ((before & SC_HOLD_STATE) || ref->segment->before_reboot)
		return;
	const char *fault = fault_of(&tasks);
	atomic_thread_fence(memory_order_acquire);
	if (fault && atomic_load(&body->latch.hold.low) == before)
		sc_fault(checker, "%s", fault);
}
