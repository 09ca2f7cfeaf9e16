// SPDX-License-Identifier: MIT
// One object as bytes: its kind, name, time to live and fields. A dump is a sequence of
// these, and a copy or a move is one that never leaves the process.
#ifndef SC_SERVICES_OBJECTS_ENTRY_H
#define SC_SERVICES_OBJECTS_ENTRY_H

#include "services/objects/seizure.h"

struct sc_entry {
	uint32_t kind;
	char name[SHMCOORD_NAME_MAX + 1];
	int64_t ttl;
	struct sc_unpacker fields;
	const struct sc_ref *moved_from; // or NULL
};

// The fewest bytes that an entry can have.
#define SC_ENTRY_MIN 25

// Returns -EIDRM, with no sentence and having put nothing, if it is deleted meanwhile.
int sc_entry_save(const struct sc_ref *ref, struct sc_packer *packer);
int sc_entry_save_named(struct shmcoord *segment, const char *name, struct sc_packer *packer);

int sc_entry_read(struct sc_unpacker *unpacker, struct sc_entry *entry);

// Makes a draft of it, under the structure latch.
int sc_entry_draft(struct shmcoord *segment, const struct sc_entry *entry, struct sc_ref *draft);

// Publishes drafts, starts their times to live, and unpins them.
void sc_entry_publish(struct sc_ref drafts[], size_t count);

#endif
