/* SPDX-License-Identifier: MIT */
/* Hearing that a hold may have been lost or revoked. hold_keep() then tells which. */
#ifndef TOOL_WATCH_H
#define TOOL_WATCH_H

#include "hold.h"

struct watch {
	int bell; /* readable once there is news; -1 while nothing is watched */
	struct shmcoord_listener **listeners;
	size_t count;
};

/* Returns false, watching nothing, if the hold is over or threads are lacking. */
bool watch_start(struct watch *watch, struct hold *hold);
void watch_stop(struct watch *watch);

#endif
