// SPDX-License-Identifier: MIT
#ifndef SC_SERVICES_OPEN_H
#define SC_SERVICES_OPEN_H

#include "segment/segment.h"

extern const struct sc_upcalls sc_upcalls;

void sc_end_all_use(struct shmcoord *segment);

#endif
