// SPDX-License-Identifier: MIT
#include <errno.h>

#include "cli/deadline.h"
#include "nesting.h"
#include "obtain.h"

/* The first try spares an uncontended run two threads. */
static int queue_for(struct hold *hold, const char *name, int (*acquire)(struct hold *, int64_t),
		     int64_t deadline)
{
	int result = acquire(hold, 0);

	if (result == -ETIMEDOUT && deadline_left(deadline) > 0) {
		/* Without a keeper the wait still works, but has to look more often. */
		shmcoord_start_thread(hold->segment);
		struct lookout *lookout =
			lookout_start(hold->segment, name, hold->request->background);

		result = acquire(hold, deadline_left(deadline));
		lookout_stop(lookout);
	}
	return result == -ETIMEDOUT ? STATUS_BUSY : status_of(result);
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
		if (!hold->loan_name)
			return queue_for(hold, hold->request->name, hold->kind->acquire, deadline);
		int status = queue_for(hold, hold->loan_name, loan_acquire, deadline);
		if (status != STATUS_DONE || loan_confirm(hold))
			return status;
	}
}
