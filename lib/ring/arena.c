// SPDX-License-Identifier: MIT
#include "ring/arena.h"

#include <stdlib.h>

struct sc_slab {
	struct sc_slab *next;
	size_t room;
	uint64_t words[];
};

// A spare that is too small is freed, so the arena stays about as large as its largest use.
static struct sc_slab *obtain(struct sc_arena *arena, size_t words)
{
	struct sc_slab *slab = arena->spare;
	if (slab) {
		arena->spare = slab->next;
		if (slab->room >= words)
			return slab;
		free(slab);
	}
	size_t room = SC_MAX(words, SC_ARENA_WORDS);
	slab = malloc(sizeof(*slab) + room * sizeof(uint64_t));
	if (slab)
		slab->room = room;
	return slab;
}

uint64_t *sc_arena_take(struct sc_arena *arena, size_t words)
{
	if (!arena->slabs || arena->slabs->room - arena->used < words) {
		struct sc_slab *slab = obtain(arena, words);
		if (!slab)
			return NULL;
		slab->next = arena->slabs;
		arena->several = slab->next != NULL;
		arena->slabs = slab;
		arena->used = 0;
	}
	arena->used += words;
	return arena->slabs->words + arena->used - words;
}

void sc_arena_recycle(struct sc_arena *arena)
{
	for (struct sc_slab *slab; (slab = arena->slabs->next);) {
		arena->slabs->next = slab->next;
		slab->next = arena->spare;
		arena->spare = slab;
	}
	arena->several = false;
}

static void free_list(struct sc_slab *slab)
{
	while (slab) {
		struct sc_slab *next = slab->next;
		free(slab);
		slab = next;
	}
}

void sc_arena_free(struct sc_arena *arena)
{
	free_list(arena->slabs);
	free_list(arena->spare);
	*arena = (struct sc_arena){0};
}
