// SPDX-License-Identifier: MIT
// Segment time, across time namespaces and reboots.
#ifndef SC_SEGMENT_TIMEBASE_H
#define SC_SEGMENT_TIMEBASE_H

#include "segment/segment.h"

int sc_timebase_start(struct sc_timebase *timebase);

// Sets the handle's clock. Returns 1 if the machine has booted since the segment
// was last used; the clock then counts the time between by the wall clock.
int sc_timebase_join(struct shmcoord *segment);

// Makes the handle's clock the segment's: the commit point of adopting it after a reboot.
int sc_timebase_adopt(struct shmcoord *segment);

// Records how segment time relates to the wall clock, for the next reboot.
void sc_timebase_note(struct shmcoord *segment);

// Whether the segment was last opened for writing under another boot id.
bool sc_timebase_foreign(const struct shmcoord *segment);

#endif
