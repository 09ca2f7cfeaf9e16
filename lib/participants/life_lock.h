// SPDX-License-Identifier: MIT
// The lock that shows that a participant is alive.
#ifndef SC_PARTICIPANTS_LIFE_LOCK_H
#define SC_PARTICIPANTS_LIFE_LOCK_H

#include "segment/segment.h"

// Each life has a byte of its own, so a lifeline that outlasts one blocks no successor.
static inline int64_t sc_life_byte(uint32_t participant, uint32_t life)
{
	return SC_LOCK_LIVES + (int64_t)life * SHMCOORD_PARTICIPANTS_MAX + participant - 1;
}

// Whether a mapping keeps the locks of a closed descriptor on this segment's file.
// On overlayfs it does not: the mapping refers to the file underneath.
bool sc_mapping_holds_locks(struct shmcoord *segment);

#endif
