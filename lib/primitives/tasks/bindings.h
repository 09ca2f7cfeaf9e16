// SPDX-License-Identifier: MIT
// The handlers that one handle has. All of this runs under the wheel's latch.
#ifndef SC_PRIMITIVES_TASKS_BINDINGS_H
#define SC_PRIMITIVES_TASKS_BINDINGS_H

#include "primitives/tasks/guard.h"

struct sc_binding {
	struct sc_binding *next;
	int (*run)(const struct shmcoord_task *task, void *context);
	void *context;
	struct sc_handler_name name;
	uint32_t index; // hint: the handler's cell
	uint64_t serial;
	char text[];
};

// What there is to do for a handle's handlers.
struct sc_work {
	const struct sc_binding *binding; // of the earliest ready task, or NULL
	uint32_t index;
	struct sc_cell *task;
	bool undrained;
};

// Returns false after damage.
bool sc_bindings_find_work(struct shmcoord_wheel *wheel, struct sc_work *work);

// It needs no latch, as the handle is being closed.
void sc_bindings_free(struct shmcoord_wheel *wheel);

#endif
