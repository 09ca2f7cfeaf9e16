// SPDX-License-Identifier: MIT
// The keeper thread. Its exit tells the kernel to mark its participant and ring the bell,
// and it sleeps on that bell to bury the others. It runs no code of the user's.
#ifndef SC_SERVICES_KEEPER_H
#define SC_SERVICES_KEEPER_H

#include "participants/participant.h"

// Returns once the process's death would ring the bell.
int sc_keeper_start(struct shmcoord *segment);

// The keeper leaves the segment on its way out, so no hold is ever without a bell.
void sc_keeper_stop_and_leave(struct shmcoord *segment);

#endif
