// SPDX-License-Identifier: MIT
// Taking an object out of use, in order to delete, replace or move it. All of this runs
// under the structure latch, so the object cannot be freed and needs no lookup twice.
#ifndef SC_SERVICES_OBJECTS_SEIZURE_H
#define SC_SERVICES_OBJECTS_SEIZURE_H

#include "objects/handle.h"
#include "objects/transfer.h"

struct sc_seizure {
	struct sc_ref ref; // its object is NULL while nothing is seized
};

// Pins it and seizes it. `name` is for the message.
int sc_seize(const struct sc_ref *ref, const char *name, bool force, struct sc_seizure *out);

// Seizes what has a name that is about to be taken, if `flags` allow replacing it.
int sc_seize_rival(struct shmcoord *segment, const char *name, unsigned flags,
		   struct sc_seizure *out);

// Lets it go if it is still live, and frees it if it has been deleted.
void sc_seizure_end(struct sc_seizure *seizure);

// Begins a public call: refuses flags beyond `allowed`, attaches, and takes the latch.
int sc_structure_enter(struct shmcoord *segment, unsigned flags, unsigned allowed);

#define SC_REPLACING (SHMCOORD_REPLACE | SHMCOORD_FORCE)

#define sc_fail_ttl()                                                                              \
	sc_fail_static(EINVAL,                                                                     \
		       "a time to live must be longer than zero; SHMCOORD_FOREVER means none")

// Returns NULL, with a sentence for -EUCLEAN, if the record is damaged.
const struct sc_transfer *sc_transfer_of(const struct sc_ref *ref);

#endif
