/* SPDX-License-Identifier: MIT */
/*
 * A run inside another's command.
 *
 * Each run adds a mark of its hold to $SHMCOORD_ANCESTORS. A mark counts only
 * while the segment shows that hold, so a stale one is harmless.
 *
 * A borrower takes no hold, but the mutex NAME:loan:SLOT.DEPTH, which keeps its
 * siblings out. It repeats the lender's mark, so that its own borrowers are one
 * level deeper. A lender whose command has left processes behind takes the same
 * mutex before it releases, and so no borrower outlasts the hold.
 */
#ifndef TOOL_NESTING_H
#define TOOL_NESTING_H

#include "hold.h"

/* What this run's ancestors hold of the object that it wants. */
struct ancestry {
	struct shmcoord_snapshot *snapshot;
	const struct shmcoord_holder_info *nearest; /* NULL if they hold nothing */
	unsigned depth;                             /* at which this run would borrow from it */
	int64_t held;                               /* by all of them */
};

/* Returns the library's result. `out` is valid until ancestry_free(), whatever that is. */
int ancestry_survey(const struct hold *hold, struct ancestry *out);
void ancestry_free(struct ancestry *ancestry);

/* These two report why a request can never be met, and return an exit status. */
int require_no_self_deadlock(const struct hold *hold, const struct ancestry *ancestry);
/* Makes `hold` describe the nearest ancestor's, and opens its `loan`. */
int loan_open(struct hold *hold, const struct ancestry *ancestry);

/* Once the loan is acquired: if the lender has gone meanwhile, undoes it and returns false. */
bool loan_confirm(struct hold *hold);
/* Returns false if a borrower is still at work after `wait`. */
bool loans_recall(struct hold *hold, int64_t wait);

void nesting_export(const struct hold *hold);

#endif
