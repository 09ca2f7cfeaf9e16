/* SPDX-License-Identifier: MIT */
/* For commands that print without end, from one source or several. */
#ifndef TOOL_FOLLOW_H
#define TOOL_FOLLOW_H

#include <stddef.h>

/*
 * Calls `step` again and again for each of `count` sources, each in a thread of its own, and ends
 * the tool when one returns a failure, the output's pipe is closed, or a signal asks.
 */
_Noreturn void follow(size_t count, int (*step)(size_t source));

/* Around printing, and recording what was printed. A signal lets that finish if it can. */
void follow_lock(void);
void follow_unlock(void);

#endif
