// SPDX-License-Identifier: MIT
// An object's record, and what each kind of object must provide.
#ifndef SC_OBJECTS_OBJECT_H
#define SC_OBJECTS_OBJECT_H

#include "waiting/latch.h"

// The state word: life, kind, the name's cell in the directory, and an incarnation
// that the segment never repeats. Storing it commits a creation, a rename or a deletion.
enum sc_life {
	SC_OBJECT_FREE,    // or a draft
	SC_OBJECT_LIVE,    // with its queue condemned, it is part-way through a move
	SC_OBJECT_DELETED, // its memory waits until nobody has it pinned
};

#define SC_STATE_KIND_SHIFT 2
#define SC_STATE_NAME_SHIFT 6
#define SC_STATE_INCARNATION_SHIFT 23
#define SC_STATE_LIFE UINT64_C(3)
#define SC_STATE_NAME (UINT64_C(0x1ffff) << SC_STATE_NAME_SHIFT)

#define SC_EXTENTS 18

struct sc_object {
	alignas(SC_CACHE_LINE) _Atomic uint64_t state;
	uint64_t key[2]; // for its ids
	_Atomic int64_t created_at;
	_Atomic int64_t expires_at; // SC_NEVER unless it has a time to live
	_Atomic int64_t touched_at;
	_Atomic uint32_t next_free; // hint, under the structure latch
	uint32_t spare[3];
	// All the pages that it owns: a count in the high half and the first in the
	// low, or 0. They are added under the structure latch and stay until it is freed.
	_Atomic uint64_t extents[SC_EXTENTS];
	struct sc_counters counters;
	// Each kind lays this out, beginning with a struct sc_queue.
	alignas(SC_CACHE_LINE) unsigned char body[256];
};

static_assert(sizeof(struct sc_object) == 512, "the layout is the format");

// An object as one process sees it.
struct sc_ref {
	struct shmcoord *segment;
	struct sc_object *object;
	uint32_t index;
	uint64_t state; // when it was found
};

struct sc_handle;
struct sc_report;
struct sc_checker;
struct sc_transfer;

struct sc_kind {
	// Ends the holds that `death` ends (see sc_hold_ends_with()), then calls
	// sc_queue_mend(). It may not block, and others may be running it too.
	void (*sweep)(const struct sc_ref *ref, const struct sc_death *death);
	// Optional. Ends the leases that are due, and raises the queue's deadline.
	void (*expire)(const struct sc_ref *ref, int64_t now);
	// Optional. On deletion, wakes those that wait elsewhere than in its first queue.
	void (*condemn)(const struct sc_ref *ref);
	// Optional. Frees what a handle has beyond itself, once the last borrower has closed it.
	void (*close)(struct sc_handle *handle);
	// These two only read, and the object is not pinned: it may even be reused under them.
	int (*describe)(const struct sc_ref *ref, struct sc_report *report);
	void (*check)(const struct sc_ref *ref, struct sc_checker *checker);
	const struct sc_transfer *transfer;
};

static inline enum sc_life sc_object_life(uint64_t state)
{
	return (enum sc_life)(state & SC_STATE_LIFE);
}

static inline uint32_t sc_object_kind(uint64_t state)
{
	return (uint32_t)(state >> SC_STATE_KIND_SHIFT) & 0xf;
}

static inline uint32_t sc_object_name_cell(uint64_t state)
{
	return (uint32_t)((state & SC_STATE_NAME) >> SC_STATE_NAME_SHIFT);
}

static inline uint64_t sc_object_named(uint64_t state, uint32_t cell)
{
	return (state & ~SC_STATE_NAME) | (uint64_t)cell << SC_STATE_NAME_SHIFT;
}

static inline uint64_t sc_object_incarnation(uint64_t state)
{
	return state >> SC_STATE_INCARNATION_SHIFT;
}

SC_INLINE struct sc_queue *sc_object_queue(const struct sc_ref *ref)
{
	return (struct sc_queue *)(void *)ref->object->body;
}

// NULL if the record is damaged.
static inline const struct sc_kind *sc_kind_of(const struct sc_ref *ref)
{
	return ref->segment->upcalls->kind(sc_object_kind(ref->state));
}

// Whether it is still as it was found, apart from its name.
static inline bool sc_ref_current(const struct sc_ref *ref)
{
	return ((atomic_load(&ref->object->state) ^ ref->state) & ~SC_STATE_NAME) == 0;
}

// The objects' share of the header.
struct sc_catalogue {
	// The structure latch. It guards all of this, the heap, and changes to the
	// directory. The truth is in the objects' states and extents: after a death the
	// rest is rebuilt from those.
	struct sc_latch latch;
	_Atomic uint64_t incarnations;
	_Atomic uint64_t publishing;   // unless 0, drafts from this incarnation on are committed
	_Atomic uint64_t unlinks;      // see objects/directory.c
	_Atomic uint32_t object_count; // records ever used
	_Atomic uint32_t name_count;
	_Atomic uint32_t deleted_count; // hint
	_Atomic uint32_t free_page_count;
	uint32_t free_objects; // the head of a list, as an index + 1
	uint32_t free_names;
	uint32_t lowest_free_page; // none is below this
	_Atomic uint32_t seizer;   // the latch's holder, once it has seized an object

	// Not under the latch: see primitives/lock/state.h.
	alignas(SC_CACHE_LINE) unsigned char locks_room[128];
};

static_assert(sizeof(struct sc_catalogue) <= sizeof(((struct sc_header *)0)->objects_room), "fits");

static inline struct sc_catalogue *sc_catalogue(const struct shmcoord *segment)
{
	return (struct sc_catalogue *)(void *)segment->header->objects_room;
}

static inline uint32_t sc_object_count(const struct shmcoord *segment)
{
	uint32_t count = atomic_load(&sc_catalogue(segment)->object_count);
	return SC_MIN(count, SHMCOORD_OBJECTS_MAX);
}

// Looks at the record at `index`. Returns false if there is none.
static inline bool sc_ref_at(struct shmcoord *segment, uint32_t index, struct sc_ref *ref)
{
	struct sc_object *object = sc_table_at(segment, SC_TABLE_OBJECTS, index);
	*ref = (struct sc_ref){segment, object, index, object ? atomic_load(&object->state) : 0};
	return object != NULL;
}

// Steps through the records with one life. Start with *cursor 0.
static inline bool sc_ref_next(struct shmcoord *segment, enum sc_life life, uint32_t *cursor,
			       struct sc_ref *ref)
{
	while (*cursor < sc_object_count(segment))
		if (sc_ref_at(segment, (*cursor)++, ref) && sc_object_life(ref->state) == life)
			return true;
	return false;
}

static inline uint32_t sc_extent_first(uint64_t extent)
{
	return (uint32_t)extent;
}

static inline uint32_t sc_extent_pages(uint64_t extent)
{
	return (uint32_t)(extent >> 32);
}

// An extent's memory, or NULL if it is missing or smaller than `size` bytes.
static inline void *sc_extent_at(const struct sc_ref *ref, uint32_t which, uint64_t size)
{
	uint64_t extent = which < SC_EXTENTS ? atomic_load(&ref->object->extents[which]) : 0;
	if (sc_bytes_of(sc_extent_pages(extent)) < size)
		return NULL;
	return sc_space_at(ref->segment, sc_extent_first(extent), sc_extent_pages(extent));
}

// Its time to live, which is 0 once it has run out, or SC_NEVER.
static inline int64_t sc_object_ttl(const struct sc_ref *ref, int64_t now)
{
	int64_t expires_at = atomic_load(&ref->object->expires_at);
	return expires_at == SC_NEVER ? SC_NEVER : sc_since(now, expires_at);
}

// Bytes of the segment that it takes up.
uint64_t sc_object_memory(const struct sc_ref *ref);

// Ids. The second word fixes the object and the slot, and with those the first
// fixes the generation, so no two are equal. A changed digit leaves a mismatch.
#define SC_ID_SLOT_BITS 24

SC_INLINE uint64_t sc_id_check(const uint64_t key[2], uint64_t slot, uint64_t generation)
{
	return (generation + key[0] + (slot << 40)) * UINT64_C(0x9e3779b97f4a7c15);
}

SC_INLINE struct shmcoord_id sc_id_make(const uint64_t key[2], uint32_t slot, uint64_t generation)
{
	return (struct shmcoord_id){{sc_id_check(key, slot, generation), key[1] ^ slot}};
}

// Far out of range if the id is another object's. It does not depend on the generation,
// so a release need not wait for its grant's multiplication to find the slot.
SC_INLINE uint64_t sc_id_slot(const uint64_t key[2], const struct shmcoord_id *id)
{
	return id->word[1] ^ key[1];
}

SC_INLINE bool sc_id_matches(const uint64_t key[2], const struct shmcoord_id *id, uint64_t slot,
			     uint64_t generation)
{
	return id->word[0] == sc_id_check(key, slot, generation);
}

#endif
