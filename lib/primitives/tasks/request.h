// SPDX-License-Identifier: MIT
// Waiting until a task is due.
//
// Runners share the wheel's queue. Its front keeps the time: it alone wakes for a deadline,
// and when it leaves to run a task the next takes its place. If what is ready is not for
// the front, that wakes them all, once.
#ifndef SC_PRIMITIVES_TASKS_REQUEST_H
#define SC_PRIMITIVES_TASKS_REQUEST_H

#include "primitives/tasks/guard.h"

// The request's results. It takes no task, runs no handler and never blocks, so there is
// nothing to undo. While the latch is busy it can only guess that a task is due.
#define SC_TASK_DUE 0
#define SC_TASKS_OVER 1

struct sc_task_request {
	struct sc_request request;
	struct shmcoord_wheel *wheel;
	bool runs;                    // it ends when a task that the handle can run is due
	bool drains;                  // it ends when the handle's handlers have no tasks left
	const _Atomic bool *quitting; // it ends when this is set; may be NULL
};

// Enters the handle, and makes a request that `runs`, for blocking and asynchronous calls alike.
int sc_task_request_init(struct sc_task_request *request, struct shmcoord_wheel *wheel);

#endif
