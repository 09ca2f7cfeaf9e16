/* SPDX-License-Identifier: MIT */
/* What /proc adds to a snapshot: a process's threads, and the run that waits for it. */
#ifndef TOOL_KIN_H
#define TOOL_KIN_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The pid of the nearest `run` whose command is or started `pid`, or 0. */
pid_t enclosing_run(pid_t pid);

bool is_this_tool(pid_t pid);

/* The threads that could release a hold: not the library's idle ones. SIZE_MAX if unknown. */
size_t acting_threads(pid_t pid);

#endif
