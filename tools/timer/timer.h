/* SPDX-License-Identifier: MIT */
/* What the timer commands share. */
#ifndef TOOL_TIMER_H
#define TOOL_TIMER_H

#include "cli/cli.h"

#define DEFAULT_HANDLER "default"

extern const struct command timer_list_command;
extern const struct command timer_errors_command;
extern const struct command timer_run_command;

/*
 * Runs `action` on a wheel, and returns its exit status. `flags` are the segment's: with any, the
 * wheel must exist. `options` may be NULL.
 */
int with_wheel(const char *name, unsigned flags, const struct shmcoord_wheel_options *options,
	       int (*action)(struct shmcoord_wheel *wheel));

/* Refuses a name that no handler can have, as wrong usage. */
int check_handler(const char *name);

#endif
