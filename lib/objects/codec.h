// SPDX-License-Identifier: MIT
// The fields of a dump: little-endian numbers, and bytes with a length before them.
// Neither side reports each failure; ask once, at the end.
#ifndef SC_OBJECTS_CODEC_H
#define SC_OBJECTS_CODEC_H

#include "os/error.h"

struct sc_packer {
	unsigned char *data;
	size_t size; // lower it to take back what was put last
	size_t capacity;
	bool out_of_memory;
};

// Room for `size` more bytes, or NULL. It is valid until the next put.
void *sc_put_room(struct sc_packer *packer, size_t size);
void sc_put32(struct sc_packer *packer, uint32_t value);
void sc_put64(struct sc_packer *packer, uint64_t value);
void sc_put_bytes(struct sc_packer *packer, const void *bytes, uint32_t size);
void sc_put_text(struct sc_packer *packer, const char *text);
// Overwrites a number that was put when the packer's size was `offset`.
void sc_patch64(struct sc_packer *packer, size_t offset, uint64_t value);

// Past the end, or after a field that does not fit, all reads give zeroes.
struct sc_unpacker {
	const unsigned char *data;
	size_t left;
	bool malformed;
};

// The next `size` bytes, in place; or NULL.
const void *sc_get_room(struct sc_unpacker *unpacker, uint64_t size);
uint32_t sc_get32(struct sc_unpacker *unpacker);
uint64_t sc_get64(struct sc_unpacker *unpacker);
const void *sc_get_bytes(struct sc_unpacker *unpacker, uint32_t *size);
// Text must fit `size` with its NUL, and have no other.
void sc_get_text(struct sc_unpacker *unpacker, char *text, size_t size);

#define sc_fail_malformed(what)                                                                    \
	sc_fail_static(EBADMSG, "the dump is malformed (" what "); nothing was restored")

#endif
