// SPDX-License-Identifier: MIT
// A private copy of a task, for a handler or a visitor.
#ifndef SC_PRIMITIVES_TASKS_VIEW_H
#define SC_PRIMITIVES_TASKS_VIEW_H

#include "primitives/tasks/handlers.h"

enum sc_outcome {
	SC_NOT_A_RUN,
	SC_RUN_AS_USUAL,
	SC_RUN_RETRY,
	SC_RUN_LAST,
};

struct sc_task_view {
	struct shmcoord_task task;
	uint32_t index;
	uint64_t serial;
	int64_t due;
	int64_t origin;

	// What its handler has asked for.
	enum sc_outcome outcome;
	uint32_t max_attempts;
	int64_t retry_delay;

	char handler[SHMCOORD_NAME_MAX + 1];
	alignas(max_align_t) unsigned char data[SHMCOORD_PAYLOAD_MAX + 1];
};

// A view is too large for the stacks that some hosts give their threads.
struct sc_task_view *sc_task_view_new(void);

// Returns false if the task is not whole.
bool sc_task_view(const struct sc_tasks *tasks, uint32_t index, const struct sc_cell *task,
		  int64_t now, struct sc_task_view *view);

// Visits the live tasks without the latch. Returns 0, an error, or what stopped `visit`.
int sc_tasks_each(struct sc_tasks *tasks,
		  int (*visit)(const struct sc_task_view *view, void *context), void *context);

#endif
