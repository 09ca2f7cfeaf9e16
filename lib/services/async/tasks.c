// SPDX-License-Identifier: MIT
// The asynchronous wait for a due task. Handlers are the loop's to run, not the driver's.
#include "primitives/tasks/request.h"
#include "services/async/call.h"

#include <stdlib.h>

struct task_call {
	struct sc_call call;
	struct sc_task_request request;
};

int64_t shmcoord_wheel_await_async(struct shmcoord_wheel *wheel, int64_t wait,
				   struct shmcoord_async *async, void *context)
{
	static const struct sc_call_ops ops = {0};
	struct sc_task_request request;
	int result = sc_task_request_init(&request, wheel);
	if (result < 0)
		return result;
	struct task_call *own = calloc(1, sizeof(*own));
	if (!own)
		return sc_no_memory();
	own->request = request;
	sc_call_init(&own->call, &ops, &own->request.request, &wheel->handle, context);
	return sc_call_submit(&own->call, wait, async);
}
