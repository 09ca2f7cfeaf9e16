// SPDX-License-Identifier: MIT
#include "primitives/tasks/bindings.h"

#include <stdlib.h>

static const struct sc_cell *handler_of(struct sc_tasks *tasks, struct sc_binding *binding)
{
	const struct sc_cell *handler = sc_cell_as(tasks, binding->index, SC_CELL_HANDLER);
	if (handler && sc_serial_of(handler) == binding->serial)
		return handler;
	handler = sc_handler_find(tasks, &binding->name, &binding->index);
	binding->serial = handler ? sc_serial_of(handler) : 0;
	return handler;
}

static bool earlier(const struct sc_cell *task, const struct sc_cell *other)
{
	int64_t due = sc_peek(&task->timer.due);
	int64_t other_due = sc_peek(&other->timer.due);
	return due != other_due ? due < other_due : sc_serial_of(task) < sc_serial_of(other);
}

bool sc_bindings_find_work(struct shmcoord_wheel *wheel, struct sc_work *work)
{
	*work = (struct sc_work){0};
	for (struct sc_binding *binding = wheel->bindings; binding; binding = binding->next) {
		const struct sc_cell *handler = handler_of(&wheel->tasks, binding);
		work->undrained |= handler && sc_handler_undrained(handler);
		uint32_t index = handler ? sc_peek(&handler->handler.ready) : 0;
		if (index == 0)
			continue;
		struct sc_cell *task = sc_cell_as(&wheel->tasks, index, SC_TASK_READY);
		if (!task)
			return false;
		if (!work->task || earlier(task, work->task))
			*work = (struct sc_work){binding, index, task, work->undrained};
	}
	return true;
}

// Returns what it displaces. One store makes the change, as another thread may fork.
static struct sc_binding *replace(struct shmcoord_wheel *wheel, struct sc_binding *binding)
{
	struct sc_binding **link = &wheel->bindings;
	while (*link && strcmp((*link)->text, binding->text) != 0)
		link = &(*link)->next;
	struct sc_binding *old = *link;
	binding->next = old ? old->next : NULL;
	atomic_signal_fence(memory_order_seq_cst);
	*link = binding->run ? binding : binding->next;
	return old;
}

int shmcoord_wheel_handle(struct shmcoord_wheel *wheel, const char *handler,
			  int (*run)(const struct shmcoord_task *task, void *context),
			  void *context)
{
	struct sc_handler_name name;
	int result = wheel ? sc_handler_name(&wheel->tasks, handler, &name) : sc_null_argument();
	if (result < 0)
		return result;
	struct sc_binding *binding = malloc(sizeof(*binding) + name.size + 1);
	if (!binding)
		return sc_no_memory();
	*binding = (struct sc_binding){.run = run, .context = context, .name = name};
	binding->name.text = memcpy(binding->text, handler, name.size + 1);
	result = sc_wheel_lock(wheel);
	if (result == 0) {
		free(replace(wheel, binding));
		// A thread of ours may be asleep beside tasks that it can now run, or drain.
		if (sc_peek(&wheel->tasks.ledger->ready) != 0 || !run)
			sc_queue_wake_all(wheel->handle.ref.segment, &wheel->tasks.body->runners);
		(void)sc_tasks_unlock(&wheel->tasks, 0);
	}
	if (result < 0 || !run)
		free(binding);
	return result;
}

void sc_bindings_free(struct shmcoord_wheel *wheel)
{
	while (wheel->bindings) {
		struct sc_binding *binding = wheel->bindings;
		wheel->bindings = binding->next;
		free(binding);
	}
}
