/* SPDX-License-Identifier: MIT */
/* Getting the hold: borrowing it or queueing for it, in the foreground or not. */
#ifndef TOOL_OBTAIN_H
#define TOOL_OBTAIN_H

#include "hold.h"

/* obtain.c: returns an exit status. It reports every failure but STATUS_BUSY. */
int hold_obtain(struct hold *hold);

/*
 * progress.c: awaits the queue's one request, for the object `name`, and returns
 * its result. Meanwhile it keeps a line about the wait on the terminal.
 */
int64_t await_showing_progress(struct shmcoord *segment, const char *name,
			       struct shmcoord_async *queue);
/* The same without the line. It returns -EINPROGRESS if `wait` runs out first. */
int64_t await_result(struct shmcoord_async *queue, int64_t wait);

/*
 * background.c: forks. The child returns true and goes on as the job. The parent
 * returns false once the job is queued, or has ended without; `status` says which.
 */
bool background_enter(int *status);
/* Lets the parent go with this exit status, unless it has gone. */
void background_announce(int status);
bool background_announced(void);

#endif
