// SPDX-License-Identifier: MIT
// Taking back what the dead held.
#ifndef SC_SERVICES_RECOVERY_H
#define SC_SERVICES_RECOVERY_H

#include "participants/participant.h"

// Frees one participant's waiters and holds, then its index. The handle must be attached.
void sc_recover_from_death(struct shmcoord *segment, const struct sc_death *death);

// Sets the handle's clock, after ending every hold if the machine has rebooted.
int sc_recover_from_reboot(struct shmcoord *segment);

#endif
