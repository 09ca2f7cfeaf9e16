// SPDX-License-Identifier: MIT
// What a kind provides for dumps, copies and moves. doc/formats.md has each kind's fields.
//
// What is saved is settings and data, never a hold, so nothing can be held twice. Times are
// saved as durations from now, and no field depends on the segment's layout.
#ifndef SC_OBJECTS_TRANSFER_H
#define SC_OBJECTS_TRANSFER_H

#include "objects/codec.h"
#include "objects/object.h"

struct sc_transfer {
	// The object may be in use, or seized by the caller. On a read-only segment it is not
	// pinned; the caller discards the result if it is no longer current.
	int (*save)(const struct sc_ref *ref, struct sc_packer *packer);

	// Fills in a draft, as a recipe's `init` does, under the structure latch. The checksum
	// is right, but trust nothing. The caller refuses fields that are missing or left over.
	// If `moved`, the original is about to be deleted, so this one may take over its identity.
	int (*load)(const struct sc_ref *ref, struct sc_unpacker *unpacker, bool moved);

	// Under the structure latch: keeps everyone from acquiring it or changing its data,
	// until `let_go` or the caller's death. Returns -EBUSY, with no sentence, if anything is
	// held or running, unless `force`. It must work on a condemned object too: a move that
	// was interrupted leaves one.
	int (*seize)(const struct sc_ref *ref, bool force);
	void (*let_go)(const struct sc_ref *ref);

	// The segment time of its last grant or change of data, or 0; or SC_NEVER if that was
	// not timed. It only reads.
	int64_t (*used_at)(const struct sc_ref *ref);
};

#endif
