// SPDX-License-Identifier: MIT
// Running tasks.
#ifndef SC_PRIMITIVES_TASKS_RUN_H
#define SC_PRIMITIVES_TASKS_RUN_H

#include "primitives/tasks/request.h"

// Goes on until it has run some tasks, the request is over, or `deadline` has passed.
// Returns how many ran or an error, and sets *over.
int sc_tasks_serve(const struct sc_task_request *request, int64_t deadline, bool *over);

// Whether the calling thread is inside one of the handle's handlers.
bool sc_tasks_running_here(const struct shmcoord_wheel *wheel);

#endif
