// SPDX-License-Identifier: MIT
// The thread that runs a segment handle's listeners. Nothing else depends on it, so a
// callback may take as long as it likes.
#ifndef SC_SERVICES_LISTENERS_DISPATCHER_H
#define SC_SERVICES_LISTENERS_DISPATCHER_H

#include "services/listeners/listener.h"

// From its return on, the listener misses nothing. It stores `out` before any callback.
int sc_dispatcher_add(struct shmcoord_listener *listener, struct shmcoord_listener **out);

// On return its callback is not running, unless that is the caller.
void sc_dispatcher_remove(struct shmcoord_listener *listener);

#endif
