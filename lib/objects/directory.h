// SPDX-License-Identifier: MIT
// Names, and finding objects by them without a lock.
#ifndef SC_OBJECTS_DIRECTORY_H
#define SC_OBJECTS_DIRECTORY_H

#include "objects/object.h"

// A cell counts only while its object is live and that object's state names it.
// Of two that count and are equal, the earlier in the chain hides the other.
struct sc_name {
	_Atomic uint32_t next; // in its bucket or the free list, as an index + 1
	_Atomic uint32_t object;
	_Atomic uint32_t hash;
	_Atomic uint32_t incarnation; // the low half of its object's; 0 once it is free
	char text[SHMCOORD_NAME_MAX + 1];
};

static_assert(sizeof(struct sc_name) == 272, "the layout is the format");

// Refuses a name that is NULL, empty or too long.
int sc_name_validate(const char *name);

// Returns 0, -ENOENT (with no sentence) or -EUCLEAN. The object is not pinned.
int sc_directory_find(struct shmcoord *segment, const char *name, struct sc_ref *out);

// Copies a live object's name. Returns false if it is no longer live.
bool sc_directory_name(const struct sc_ref *ref, char name[SHMCOORD_NAME_MAX + 1]);

// Whether every cell is either one of `live` in the chains, or free. It only reads.
bool sc_directory_accounts_for(struct shmcoord *segment, uint32_t live);

// The rest runs under the structure latch.

// Puts a new cell at the head of its chain. It does not count yet.
int sc_directory_link(const struct sc_ref *ref, const char *name, uint32_t *cell);

// Finds the object that has the name in a cell that does not count yet.
bool sc_directory_find_rival(struct shmcoord *segment, uint32_t cell, struct sc_ref *out);

// Frees a cell that no longer counts.
void sc_directory_unlink(struct shmcoord *segment, uint32_t cell);

// Frees every cell that does not count, and links every one that does.
void sc_directory_rebuild(struct shmcoord *segment);

// The rest is for after a reboot, when any page may be stale.

// Whether the cell that a live object's state names is whole, and is that object's.
bool sc_directory_names(const struct sc_ref *ref);

// Gives an object whose renaming reached the disk only in part the name that is there.
void sc_directory_rename_nameless(struct shmcoord *segment);

// As sc_directory_rebuild(), but it trusts no chain.
void sc_directory_relink(struct shmcoord *segment);

#endif
