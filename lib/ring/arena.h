// SPDX-License-Identifier: MIT
// A reader's private memory, in which nothing moves and which is used over and over.
#ifndef SC_RING_ARENA_H
#define SC_RING_ARENA_H

#include "os/compiler.h"

#define SC_ARENA_WORDS 2048U

struct sc_slab;

// All zeroes is empty.
struct sc_arena {
	struct sc_slab *slabs; // in use, the newest first
	struct sc_slab *spare;
	size_t used; // words of the newest
	bool several;
};

// NULL if there is no memory.
uint64_t *sc_arena_take(struct sc_arena *arena, size_t words);

void sc_arena_recycle(struct sc_arena *arena);

// Gives up all but what was taken last.
static inline void sc_arena_keep_last(struct sc_arena *arena)
{
	if (arena->several)
		sc_arena_recycle(arena);
}

static inline void sc_arena_clear(struct sc_arena *arena)
{
	sc_arena_keep_last(arena);
	arena->used = 0;
}

void sc_arena_free(struct sc_arena *arena);

#endif
