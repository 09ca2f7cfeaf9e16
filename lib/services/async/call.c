// SPDX-License-Identifier: MIT
#include "services/async/call.h"

#include <stdlib.h>
#include <string.h>

void sc_call_init(struct sc_call *call, const struct sc_call_ops *ops, struct sc_request *request,
		  struct sc_handle *handle, void *context)
{
	call->ops = ops;
	call->request = request;
	call->handle = handle;
	call->context = context;
	sc_poke(&call->result, SC_BUSY);
	sc_handle_borrow(handle);
}

void sc_call_settle(struct sc_call *call, int result)
{
	if (call->ops->conclude)
		result = call->ops->conclude(call, result);
	if (result < 0 && result != -ECANCELED)
		call->sentence = strdup(shmcoord_last_error());
	atomic_store_explicit(&call->result, result, memory_order_release);
}

void sc_call_revert(struct sc_call *call)
{
	if (sc_peek(&call->result) >= 0 && call->ops->undo)
		call->ops->undo(call);
	sc_poke(&call->result, -ECANCELED);
}

void sc_call_collect(struct sc_call *call, struct shmcoord_completion *out)
{
	int result = sc_peek(&call->result);
	if (result == -ECANCELED)
		sc_explain_static("the segment was closed before this request was collected");
	else if (result < 0)
		sc_explain(0, "%s", call->sentence ? call->sentence : "the request failed");
	else if (call->ops->deliver)
		call->ops->deliver(call);
	*out = (struct shmcoord_completion){call->number, call->context, sc_peek(&call->result)};
	sc_call_free(call);
}

void sc_call_free(struct sc_call *call)
{
	if (call->ops->free)
		call->ops->free(call);
	sc_handle_close(call->handle);
	free(call->sentence);
	free(call);
}
