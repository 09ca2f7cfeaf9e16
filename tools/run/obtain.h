/* SPDX-License-Identifier: MIT */
/* Getting the hold: borrowing it or queueing for it, in the foreground or not. */
#ifndef TOOL_OBTAIN_H
#define TOOL_OBTAIN_H

#include "hold.h"

/* obtain.c: returns an exit status. It reports every failure but STATUS_BUSY. */
int hold_obtain(struct hold *hold);

/* lookout.c: a thread that follows the queue while this process sleeps in it. */
struct lookout;
/* Returns NULL if nobody needs one. */
struct lookout *lookout_start(struct shmcoord *segment, const char *name, bool background);
void lookout_stop(struct lookout *lookout);

/*
 * background.c: forks. The child returns true and goes on as the job. The parent
 * returns false once the job is queued, or has ended without; `status` says which.
 */
bool background_enter(int *status);
/* Lets the parent go with this exit status, unless it has gone. */
void background_announce(int status);
bool background_announced(void);

#endif
