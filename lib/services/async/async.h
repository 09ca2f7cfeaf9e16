// SPDX-License-Identifier: MIT
// A completion queue.
#ifndef SC_SERVICES_ASYNC_ASYNC_H
#define SC_SERVICES_ASYNC_ASYNC_H

#include "services/async/driver.h"
#include "services/async/mailbox.h"
#include "services/async/numbers.h"

struct shmcoord_async {
	struct shmcoord *segment;
	LIST_ENTRY(shmcoord_async) link; // under sc_fork_lock()

	// The collectors' lock, which guards the rest. A fork empties all of this.
	pthread_mutex_t lock;
	struct sc_driver *driver; // NULL after a fork, and once the segment is closed
	struct sc_numbers numbers;
	struct sc_mailbox mailbox;
};

// Finds the driver and makes the descriptor, if they are missing. It needs the lock.
int sc_async_prepare(struct shmcoord_async *async);

#endif
