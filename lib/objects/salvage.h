// SPDX-License-Identifier: MIT
// Making the structure whole after a reboot, which may have been a power cut.
#ifndef SC_OBJECTS_SALVAGE_H
#define SC_OBJECTS_SALVAGE_H

#include "objects/object.h"

// Returns how many objects it had to drop, or an error. Nobody may be attached. What
// lies in an object's extents is left to its kind, and the lists to the next repair.
int sc_salvage(struct shmcoord *segment);

#endif
