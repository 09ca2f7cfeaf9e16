// SPDX-License-Identifier: MIT
#include "primitives/tasks/view.h"

#include "primitives/tasks/guard.h"

#include <stdlib.h>

struct sc_task_view *sc_task_view_new(void)
{
	return malloc(sizeof(struct sc_task_view));
}

bool sc_task_view(const struct sc_tasks *tasks, uint32_t index, const struct sc_cell *task,
		  int64_t now, struct sc_task_view *view)
{
	bool named = sc_task_handler_name(tasks, task, view->handler) > 0;
	int32_t size = sc_cell_read(tasks, index, task, view->data, SHMCOORD_PAYLOAD_MAX);
	bool periodic = sc_peek(&task->task.periodic);
	view->index = index;
	view->serial = sc_serial_of(task);
	view->due = SC_MAX(sc_peek(&task->timer.due), 0);
	view->origin = periodic ? SC_MAX(sc_peek(&task->beat.origin), 0) : 0;
	view->outcome = SC_NOT_A_RUN;
	view->task = (struct shmcoord_task){
		.id = sc_id_make(tasks->settings.key, index, view->serial),
		.handler = view->handler,
		.data = view->data,
		.size = (size_t)SC_MAX(size, 0),
		.attempt = sc_peek(&task->attempts),
		.running = sc_role_of(task) == SC_TASK_RUNNING,
		.delay = view->due == SC_NEVER ? SC_NEVER : view->due - now,
		.period = periodic ? SC_MAX(sc_peek(&task->beat.period), 1) : 0,
	};
	return named && size >= 0;
}

// The serial number serves as a sequence lock: while it stays, so do the task's bytes.
static bool view_unlatched(struct sc_tasks *tasks, uint32_t index, const struct sc_cell *task,
			   int64_t now, struct sc_task_view *view)
{
	uint64_t serial = atomic_load(&task->state) >> SC_ROLE_BITS;
	if (!sc_task_live(task))
		return false;
	if (sc_peek(&tasks->ledger->reach) > tasks->mapped)
		sc_cells_map(tasks);
	bool whole = sc_task_view(tasks, index, task, now, view);
	atomic_thread_fence(memory_order_acquire);
	return whole && sc_serial_of(task) == serial && sc_ref_current(tasks->ref);
}

static bool runner_lives(struct shmcoord *segment, const struct sc_cell *task)
{
	return !segment->before_reboot && !sc_participant_dead(segment, sc_peek(&task->task.runner),
							       sc_peek(&task->task.detail));
}

int sc_tasks_each(struct sc_tasks *tasks,
		  int (*visit)(const struct sc_task_view *view, void *context), void *context)
{
	struct sc_task_view *view = sc_task_view_new();
	if (!view)
		return sc_no_memory();
	struct shmcoord *segment = tasks->ref->segment;
	int64_t now = sc_now(segment);
	// After a power cut, the reach may be older than the cells.
	uint32_t reach = segment->before_reboot ? tasks->mapped : sc_peek(&tasks->ledger->reach);
	int result = 0;
	const struct sc_cell *task = NULL;
	for (uint32_t index = 1; result == 0 && index <= reach && (task = sc_cell_at(tasks, index));
	     index++) {
		if (!view_unlatched(tasks, index, task, now, view))
			continue;
		view->task.running = view->task.running && runner_lives(segment, task);
		result = visit(view, context);
	}
	free(view);
	return result;
}

struct visitor {
	int (*visit)(const struct shmcoord_task *task, void *context);
	void *context;
};

static int show(const struct sc_task_view *view, void *context)
{
	const struct visitor *visitor = context;
	return visitor->visit(&view->task, visitor->context);
}

int shmcoord_wheel_list(struct shmcoord_wheel *wheel,
			int (*visit)(const struct shmcoord_task *task, void *context),
			void *context)
{
	struct sc_tasks tasks;
	int result = visit ? sc_wheel_look(wheel, &tasks) : sc_null_argument();
	if (result == 0)
		result = sc_tasks_each(&tasks, show, &(struct visitor){visit, context});
	return result == 0 ? sc_handle_look(&wheel->handle) : result;
}
