// SPDX-License-Identifier: MIT
// The allocator of pages. All of it runs under the structure latch.
#ifndef SC_OBJECTS_HEAP_H
#define SC_OBJECTS_HEAP_H

#include "objects/object.h"

// Takes zeroed pages that are backed by storage. Unless the caller then stores them
// in an extent or a chunk, a repair takes them back.
int sc_heap_allocate(struct shmcoord *segment, uint32_t count, uint32_t *first);

void sc_heap_free(struct shmcoord *segment, uint32_t first, uint32_t count);

// As sc_table_provide(), but able to reuse freed pages.
int sc_heap_provide(struct shmcoord *segment, struct sc_table table, uint32_t index, void **out);

// Calls `visit` with the pages of every chunk and extent, and returns the end of the
// used space. It needs no latch, but without it they may change meanwhile.
uint32_t sc_heap_each_use(struct shmcoord *segment,
			  void (*visit)(uint32_t first, uint32_t count, void *context),
			  void *context);

static inline bool sc_heap_is_free(const struct shmcoord *segment, uint32_t page)
{
	return sc_racy_load(&segment->header->free_pages[page / 64]) >> page % 64 & 1;
}

// Frees every page that no chunk or extent has.
void sc_heap_rebuild(struct shmcoord *segment);

#endif
