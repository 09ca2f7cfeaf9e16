/* SPDX-License-Identifier: MIT */
#ifndef TOOL_SUPERVISE_H
#define TOOL_SUPERVISE_H

#include "hold.h"

struct outcome {
	int status;
	/* Ctrl-C killed the command. A shell abandons its script only if `run` dies of it too. */
	bool interrupted;
};

/* Runs the command, keeps the hold meanwhile, and releases it. It leaves all signals blocked. */
struct outcome supervise(struct hold *hold);

/* The $? that a shell would make of a wait status. */
int shell_status(int wait_status);

/* Lets a blocked signal have its usual effect on this process. */
void suffer_signal(int signal);

#endif
