// SPDX-License-Identifier: MIT
// Which participants use which objects: two bits for each pair.
//
// "Pinned" means that it may write to the object, whose memory is then not reused.
// "Used" stays until its life ends, and tells its burier where to look for holds.
#ifndef SC_OBJECTS_PINS_H
#define SC_OBJECTS_PINS_H

#include "objects/object.h"

// Pins an object that was found. Returns -EIDRM, with no sentence, if it has gone since.
int sc_pin(const struct sc_ref *ref);

// Returns whether that was this handle's last use of it.
bool sc_unpin(const struct sc_ref *ref);

// Whether any participant has it pinned, other than `gone`, which may be NULL.
bool sc_pinned(const struct sc_ref *ref, const struct sc_death *gone);

bool sc_used_by(const struct sc_ref *ref, uint32_t participant);

// Steps through the indices of the objects that a participant has used. Start with *cursor 0.
bool sc_next_used(struct shmcoord *segment, uint32_t participant, uint32_t *cursor,
		  uint32_t *index);

// Clears what the last holder of this handle's index left. Only the successor does
// so, as a slow burier could clear the successor's bits.
void sc_pins_reset(struct shmcoord *segment);

#endif
