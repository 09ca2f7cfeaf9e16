// SPDX-License-Identifier: MIT
// Services that a segment handle starts on first use, and that a forked child starts anew.
// Closing reaches them through a pointer, so a static program links only those that it uses.
#ifndef SC_SERVICES_SERVICE_H
#define SC_SERVICES_SERVICE_H

#include "participants/participant.h"

// In the order in which they stop: the user's code that one runs may use those after it.
enum sc_service_id {
	SC_SERVICE_TASKS,
	SC_SERVICE_WORKERS,
	SC_SERVICE_LISTENERS,
	SC_SERVICE_ASYNC,
	SC_SERVICES
};

struct sc_service {
	// Ends its thread and frees it. The handle is still attached.
	void (*stop)(struct sc_service *service);
};

// Attaches the handle, and finds the service or has `create` make it. `users` names
// them for a handle that may have no thread.
int sc_service_obtain(struct shmcoord *segment, enum sc_service_id id, const char *users,
		      int (*create)(struct shmcoord *segment, struct sc_service **out),
		      struct sc_service **out);

// NULL unless this process has started it.
struct sc_service *sc_service_find(struct shmcoord *segment, enum sc_service_id id);

void sc_services_stop(struct shmcoord *segment);

#endif
