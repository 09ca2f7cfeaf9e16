// SPDX-License-Identifier: MIT
// A flag that an event loop can poll: a descriptor that is readable while it is raised.
#ifndef SC_OS_FLAG_H
#define SC_OS_FLAG_H

#include "os/compiler.h"

// Returns the descriptor, which is close-on-exec, or an error.
int sc_flag_open(void);
void sc_flag_close(int flag);

void sc_flag_raise(int flag);
// Returns whether it was raised.
bool sc_flag_lower(int flag);

#endif
