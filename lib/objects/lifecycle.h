// SPDX-License-Identifier: MIT
// Creating and deleting objects, under the structure latch.
#ifndef SC_OBJECTS_LIFECYCLE_H
#define SC_OBJECTS_LIFECYCLE_H

#include "objects/object.h"

// Takes the structure latch, and repairs what a dead holder left. The handle must be attached.
int sc_structure_lock(struct shmcoord *segment);
// The same if it is free this instant. It buries nobody, so a sweep may call it.
bool sc_structure_try_lock(struct shmcoord *segment);
void sc_structure_unlock(struct shmcoord *segment);

// Fills in a zeroed body, whose queue is ready, before anyone else can see it.
struct sc_recipe {
	enum shmcoord_kind kind;
	int (*init)(const struct sc_ref *ref, const void *context); // may be NULL
	const void *context;
};

// These need the latch.

// Creates an object, pinned. One that has the name already is replaced in the same step.
int sc_object_create(struct shmcoord *segment, const char *name, const struct sc_recipe *recipe,
		     struct sc_ref *out);

// The same in steps. A draft is pinned, and nobody else can find it. All the drafts that
// exist must then be published together, which a kill cannot divide, or discarded.
int sc_object_draft(struct shmcoord *segment, const char *name, const struct sc_recipe *recipe,
		    struct sc_ref *out);
void sc_object_publish(struct sc_ref drafts[], size_t count);
void sc_object_discard(const struct sc_ref *draft);

// Gives it an extent of zeroed memory, unless it has that one. It stores the address
// in `out`, which may be NULL.
int sc_object_grow(const struct sc_ref *ref, uint32_t which, uint64_t size, void **out);

// Takes back an extent that nobody can have used.
void sc_object_shrink(const struct sc_ref *ref, uint32_t which);

// Renames it, replacing in the same step any other that has the name.
int sc_object_rename(const struct sc_ref *ref, const char *name);

// Its waiters wake with -EIDRM. Its memory comes back once nobody has it pinned.
void sc_object_delete(const struct sc_ref *ref);

// Frees a deleted object unless someone other than `gone`, which may be NULL, has it pinned.
void sc_object_reclaim(const struct sc_ref *ref, const struct sc_death *gone);
void sc_object_reclaim_all(struct shmcoord *segment);

// These do not.

// Ends every wait on it with -EIDRM.
void sc_object_condemn(const struct sc_ref *ref);

// Unpins it, and frees it if it was deleted and that was the last pin.
void sc_object_put(const struct sc_ref *ref, const struct sc_death *gone);

// After a reboot: makes every id that it has given out another object's.
void sc_object_void_ids(const struct sc_ref *ref);

#endif
