// SPDX-License-Identifier: MIT
// The users' mutex: a latch with a name.
#ifndef SC_PRIMITIVES_MUTEX_MUTEX_H
#define SC_PRIMITIVES_MUTEX_MUTEX_H

#include "objects/handle.h"

struct shmcoord_mutex {
	struct sc_handle handle;
};

extern const struct sc_kind sc_mutex_kind;

// Enters the handle, and makes a request for blocking and asynchronous calls alike.
int sc_mutex_request_init(struct sc_request *request, struct shmcoord_mutex *mutex);

#endif
