// SPDX-License-Identifier: MIT
// The thread that waits for all of a segment handle's asynchronous calls. It sleeps on its
// participant's futex, and looks only at the calls that were signalled or are due.
#ifndef SC_SERVICES_ASYNC_DRIVER_H
#define SC_SERVICES_ASYNC_DRIVER_H

#include "services/async/call.h"

// All zeroes but `segment` is a driver that has not started. Its tables have room for the
// segment's limit, and the pages that are never touched cost nothing.
struct sc_driver {
	struct shmcoord *segment;
	// Guards the rest, and every waiting call. It is taken after a queue's lock, if both are.
	pthread_mutex_t lock;
	pthread_t thread;
	struct sc_participant *self; // NULL until the thread is started
	_Atomic uint64_t *signals;
	bool stopping;
	int64_t sleeps_until; // 0 while it is awake

	uint64_t owned[SC_SIGNAL_WORDS]; // the waiter records of our calls
	struct sc_call *calls[SHMCOORD_WAITERS_MAX];
	struct sc_agenda agenda;
};

// Puts a call in its object's queue. Unless that fails, the call will be posted to its mailbox.
int sc_driver_add(struct sc_driver *driver, struct sc_call *call, int64_t wait);

// On return the call has been posted, with -ECANCELED if it was still waiting.
void sc_driver_withdraw(struct sc_driver *driver, struct sc_call *call);

// On return the thread is done with every call that it has posted, and with their mailboxes.
void sc_driver_quiesce(struct sc_driver *driver);

// No call may be waiting.
void sc_driver_stop(struct sc_driver *driver);

#endif
