// SPDX-License-Identifier: MIT
// A request for a TTL lock, for blocking and asynchronous calls alike.
#ifndef SC_PRIMITIVES_LOCK_ACQUIRE_H
#define SC_PRIMITIVES_LOCK_ACQUIRE_H

#include "primitives/lock/lock.h"

struct sc_lock_request {
	struct sc_request request;
	const struct sc_ref *ref;
	int64_t ttl;
	uint32_t owner; // SC_DETACHED, or the participant to which it is to be tied

	uint64_t token; // the result

	struct sc_locker locker;
};

// Checks the arguments, copies the id, and enters the handle.
int sc_lock_request_init(struct sc_lock_request *request, struct shmcoord_lock *lock,
			 const char *locker, int64_t ttl, bool tied);

// One try, past any queue, that needs no `request->request`. Returns 0, SC_BUSY or an error.
int sc_lock_take(struct sc_lock_request *request);

// What a caller's `wait` stands for.
static inline int64_t sc_lock_wait(const struct shmcoord_lock *lock, int64_t wait)
{
	return wait == SHMCOORD_DEFAULT_WAIT ? sc_peek(&lock->default_wait) : wait;
}

#endif
