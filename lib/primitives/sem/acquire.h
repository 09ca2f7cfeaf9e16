// SPDX-License-Identifier: MIT
// A request for permits, for blocking and asynchronous calls alike.
#ifndef SC_PRIMITIVES_SEM_ACQUIRE_H
#define SC_PRIMITIVES_SEM_ACQUIRE_H

#include "primitives/sem/permits.h"

struct sc_sem_request {
	struct sc_request request;
	struct shmcoord_sem *sem;
	int64_t lease;
	unsigned flags;
	struct shmcoord_id *out;
};

// Checks the arguments, and enters the handle.
int sc_sem_request_init(struct sc_sem_request *request, struct shmcoord_sem *sem, uint32_t count,
			int64_t lease, unsigned flags, struct shmcoord_id out[]);

// Grants through a batch. Returns 0, SC_BUSY or an error.
int sc_sem_take_batch(const struct sc_sem_request *request);

#define sc_fail_lease()                                                                            \
	sc_fail_static(EINVAL, "a lease must be longer than zero; SHMCOORD_FOREVER means none")

#endif
