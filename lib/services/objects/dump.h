// SPDX-License-Identifier: MIT
// The envelope of a dump. doc/formats.md describes it.
#ifndef SC_SERVICES_OBJECTS_DUMP_H
#define SC_SERVICES_OBJECTS_DUMP_H

#include "objects/codec.h"

struct sc_dump {
	uint64_t count;
	int64_t last_token; // covers locks that were deleted, too
	struct sc_unpacker entries;
};

// Verifies the envelope and the checksum.
int sc_dump_open(const void *data, size_t size, struct sc_dump *out);

#endif
