// SPDX-License-Identifier: MIT
// The lease wheel: ending leases and objects whose time is up when nobody asks for them.
#ifndef SC_SERVICES_EXPIRY_H
#define SC_SERVICES_EXPIRY_H

#include "objects/alarm.h"

// Ends what was due when the present tick began, and returns when to call again. It never waits.
int64_t sc_expiry_advance(struct shmcoord *segment);

// Ends all that is due by now, for a caller that is no keeper.
void sc_expiry_tick(struct shmcoord *segment);

// Finishes what the dead was telling the wheel, and finds others to keep its time. After a
// reboot (NULL), it has the wheel built again.
void sc_expiry_sweep(struct shmcoord *segment, const struct sc_death *death);

void sc_expiry_check(struct shmcoord *segment, struct sc_checker *checker);

#endif
