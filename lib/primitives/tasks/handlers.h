// SPDX-License-Identifier: MIT
// Handlers' names. Each is stored once, for as long as any task has it, and lists those
// of its tasks that are ready. So a task that nobody can run is in nobody's way.
#ifndef SC_PRIMITIVES_TASKS_HANDLERS_H
#define SC_PRIMITIVES_TASKS_HANDLERS_H

#include "primitives/tasks/cells.h"

struct sc_handler_name {
	const char *text;
	uint32_t size;
	uint32_t hash;
};

// Refuses a name that is NULL, empty or too long.
int sc_handler_name(const struct sc_tasks *tasks, const char *text, struct sc_handler_name *out);

// Copies a handler's name into `text`. Returns false if the cell holds none that is whole.
bool sc_handler_read(const struct sc_tasks *tasks, uint32_t index, char text[SHMCOORD_NAME_MAX + 1],
		     struct sc_handler_name *out);

// Copies the name of a task's handler, and returns its size: 0 if it is lost.
size_t sc_task_handler_name(const struct sc_tasks *tasks, const struct sc_cell *task,
			    char text[SHMCOORD_NAME_MAX + 1]);

// The rest runs under the latch.

SC_INLINE bool sc_handler_is_recent(const struct sc_tasks *tasks, const char *text)
{
	const struct sc_recent_handler *recent = &tasks->recent;
	if (sc_unlikely(!recent->cell || sc_peek(&recent->cell->state) != recent->state))
		return false;
		// Most names are so short that a call would cost more than comparing them.
#pragma GCC unroll 8
	for (size_t i = 0; i < 8; i++) {
		if (sc_unlikely(text[i] != recent->name[i]))
			return false;
		if (text[i] == '\0')
			return true;
	}
	return strcmp(text + 8, recent->name + 8) == 0;
}

// Returns NULL if no task has that handler.
struct sc_cell *sc_handler_find(struct sc_tasks *tasks, const struct sc_handler_name *name,
				uint32_t *index);

// The spare cells that sc_handler_provide() would take.
uint32_t sc_handler_cells_needed(struct sc_tasks *tasks, const struct sc_handler_name *name);

// Finds it, or makes it from spare cells, and makes it the recent one. A task must follow.
int sc_handler_provide(struct sc_tasks *tasks, const struct sc_handler_name *name);

// Puts a handler in its bucket, or takes it out.
bool sc_handler_link(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler);
bool sc_handler_unlink(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler);

// Frees a handler that has no tasks.
bool sc_handler_free(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler);

// Whether it has tasks that do not repeat.
SC_INLINE bool sc_handler_undrained(const struct sc_cell *handler)
{
	return sc_peek(&handler->handler.tasks) != sc_peek(&handler->handler.periodic_tasks);
}

#endif
