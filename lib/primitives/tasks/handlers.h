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

// The handler at a hinted index, if its name is short and is `text`; else NULL.
SC_INLINE struct sc_cell *sc_handler_guess(const struct sc_tasks *tasks, uint32_t index,
					   const char *text)
{
	struct sc_cell *cell = sc_cell_as(tasks, index, SC_CELL_HANDLER);
	uint32_t size = cell ? sc_peek(&cell->size) : 0;
	if (sc_unlikely(size - 1 >= SC_INLINE_BYTES))
		return NULL;
	for (uint32_t i = 0; i < size; i++)
		if (sc_unlikely((unsigned char)text[i] != cell->bytes[i] || text[i] == '\0'))
			return NULL;
	return sc_likely(text[size] == '\0') ? cell : NULL;
}

// The rest runs under the latch.

// Returns NULL if no task has that handler.
struct sc_cell *sc_handler_find(struct sc_tasks *tasks, const struct sc_handler_name *name,
				uint32_t *index);

// Finds it, or makes it from spare cells; then a task must follow.
int sc_handler_provide(struct sc_tasks *tasks, const struct sc_handler_name *name, uint32_t *index);

// Puts a handler in its bucket, or takes it out.
bool sc_handler_link(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler);
bool sc_handler_unlink(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler);

// Whether it has tasks that do not repeat.
SC_INLINE bool sc_handler_undrained(const struct sc_cell *handler)
{
	return sc_peek(&handler->handler.tasks) != sc_peek(&handler->handler.periodic_tasks);
}

#endif
