// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "nesting.h"
#include "obtain.h"

/* For a run that has something to do once it has its place in the queue. */
static int64_t acquire_asynchronously(struct hold *hold, int64_t wait)
{
	const char *name = hold->loan_name ? hold->loan_name : hold->request->name;
	struct shmcoord_async *queue = NULL;
	int64_t result = shmcoord_async_open(hold->segment, &queue);

	if (result == 0)
		result = hold_acquire(hold, wait, queue);
	if (result > 0) {
		background_announce(STATUS_DONE);
		result = hold->request->background
				 ? await_result(queue, SHMCOORD_FOREVER)
				 : await_showing_progress(hold->segment, name, queue);
	}
	shmcoord_async_close(queue);
	return result;
}

static int64_t sleep_in_queue(struct hold *hold, int64_t wait)
{
	int result = shmcoord_start_thread(hold->segment);

	if (result < 0)
		return result;
	if (hold->request->background || isatty(STDERR_FILENO))
		return acquire_asynchronously(hold, wait);
	return hold_acquire(hold, wait, NULL);
}

static int acquire_by(struct hold *hold, int64_t deadline)
{
	int64_t result = hold_acquire(hold, 0, NULL); /* which needs no threads */

	if (result == -ETIMEDOUT && deadline_left(deadline) > 0)
		result = sleep_in_queue(hold, deadline_left(deadline));
	if (result == -ETIMEDOUT)
		return STATUS_BUSY;
	return status_of(result < 0 ? result : hold_accept(hold, result));
}

/* Opens the loan, if the hold is to be borrowed. */
static int consult_ancestors(struct hold *hold)
{
	struct ancestry ancestry;
	int status = status_of(ancestry_survey(hold, &ancestry));

	if (status == STATUS_DONE && ancestry.nearest)
		status = hold->request->reentrant ? loan_open(hold, &ancestry)
						  : require_no_self_deadlock(hold, &ancestry);
	ancestry_free(&ancestry);
	return status;
}

int hold_obtain(struct hold *hold)
{
	int64_t deadline = deadline_after(hold->request->wait);

	for (;;) {
		if (consult_ancestors(hold) != STATUS_DONE)
			return STATUS_FAILED;
		int status = acquire_by(hold, deadline);
		if (status != STATUS_DONE || !hold->loan_name || loan_confirm(hold))
			return status;
	}
}
