// SPDX-License-Identifier: MIT
// One asynchronous call. It passes from its caller to the driver, if it has to wait, then
// through a mailbox to whoever collects it. Each primitive puts it first in a struct of its own.
#ifndef SC_SERVICES_ASYNC_CALL_H
#define SC_SERVICES_ASYNC_CALL_H

#include "objects/handle.h"
#include "services/agenda.h"

#include <sys/queue.h>
#include <urcu/wfcqueue.h>

struct sc_call;
struct sc_mailbox;

// All are optional.
struct sc_call_ops {
	// For a call that waits in another way than sc_request_try() and sc_request_look().
	int (*try_once)(struct sc_call *call);
	int (*look)(struct sc_call *call);
	uint32_t waiter_flags;
	// Turns the end of the wait, which may be -ECANCELED, into the call's result.
	int (*conclude)(struct sc_call *call, int result);

	// Exactly one of these two runs for a call that succeeded.
	void (*deliver)(struct sc_call *call); // writes the caller's output arguments
	void (*undo)(struct sc_call *call);    // nobody will collect it
	void (*free)(struct sc_call *call);
};

struct sc_call {
	const struct sc_call_ops *ops;
	struct sc_request *request;
	struct sc_handle *handle; // borrowed until the call is freed
	void *context;
	int64_t number;
	struct sc_mailbox *mailbox;
	// SC_BUSY while the driver has it. Storing anything else publishes the outcome.
	_Atomic int result;
	char *sentence;              // explains a failure, unless memory ran out
	struct sc_reminder reminder; // the driver's

	// These belong to the mailbox.
	struct cds_wfcq_node posted;
	TAILQ_ENTRY(sc_call) ready;
	bool arrived;
	uint32_t awaiters;
};

// Prepares zeroed memory.
void sc_call_init(struct sc_call *call, const struct sc_call_ops *ops, struct sc_request *request,
		  struct sc_handle *handle, void *context);
// Records the outcome, with this thread's sentence for a failure.
void sc_call_settle(struct sc_call *call, int result);
// Gives back what a settled call was granted, and makes its result -ECANCELED.
void sc_call_revert(struct sc_call *call);
// Hands a settled call's outcome to the caller, and frees it.
void sc_call_collect(struct sc_call *call, struct shmcoord_completion *out);
void sc_call_free(struct sc_call *call);

// Starts a call that came from calloc(), and takes it over even on failure. Returns its number.
int64_t sc_call_submit(struct sc_call *call, int64_t wait, struct shmcoord_async *async);

#endif
