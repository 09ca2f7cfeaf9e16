// SPDX-License-Identifier: MIT
// After a power cut each page is as it was at some time since the last sync, and so is the
// file's size. A record lies within one page, so it is whole. It counts if a whole name of
// its incarnation is there too, and its pages are its alone. The heap's barriers see to
// it that those hold zeroes or its own data. All counts are then raised to cover what counts.
// Every step can be run again.
#include "objects/salvage.h"

#include "objects/directory.h"
#include "objects/heap.h"

#include <stdlib.h>

// More than can have been given out, to objects that are lost, since the header was written.
#define LOST_INCARNATIONS (UINT64_C(1) << 24)

static uint32_t per_chunk(struct sc_table table)
{
	return SC_CHUNK_SIZE / table.record_size;
}

struct reach {
	uint32_t end;
	uint32_t limit;
};

static void note_end(uint32_t first, uint32_t count, void *context)
{
	struct reach *reach = context;
	if ((uint64_t)first + count <= reach->limit)
		reach->end = SC_MAX(reach->end, first + count);
}

// Makes the used space, and the file, reach every chunk and extent.
static int cover_uses(struct shmcoord *segment)
{
	struct reach reach = {.limit = segment->identity.max_pages};
	(void)sc_heap_each_use(segment, note_end, &reach);
	return sc_space_restore(segment, reach.end);
}

static void count_records(struct shmcoord *segment)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	uint64_t incarnations = atomic_load(&catalogue->incarnations);
	uint64_t committed = atomic_load(&catalogue->publishing);
	struct sc_ref ref;
	for (uint32_t index = 0; index < SHMCOORD_OBJECTS_MAX; index++) {
		if (!sc_ref_at(segment, index, &ref)) {
			index += per_chunk(SC_TABLE_OBJECTS) - 1;
			continue;
		}
		if (ref.state == 0)
			continue;
		sc_raise32(&catalogue->object_count, index + 1);
		uint64_t incarnation = sc_object_incarnation(ref.state);
		incarnations = SC_MAX(incarnations, incarnation);
		enum sc_life life = sc_object_life(ref.state);
		if (life == SC_OBJECT_FREE && committed != 0 && incarnation >= committed)
			atomic_store(&ref.object->state, ref.state | SC_OBJECT_LIVE);
		else if (life != SC_OBJECT_LIVE)
			atomic_store(&ref.object->state, SC_OBJECT_FREE);
	}
	atomic_store(&catalogue->publishing, 0);
	atomic_store(&catalogue->incarnations, incarnations + LOST_INCARNATIONS);
}

struct census {
	uint32_t end;
	uint8_t *users; // of each page, up to 2
};

static void count_users(uint32_t first, uint32_t count, void *context)
{
	struct census *census = context;
	uint64_t end = SC_MIN((uint64_t)first + count, census->end);
	for (uint64_t page = first; page < end; page++)
		census->users[page] = census->users[page] == 0 ? 1 : 2;
}

static bool owns_its_pages(const struct sc_ref *ref, const struct census *census)
{
	for (uint32_t which = 0; which < SC_EXTENTS; which++) {
		uint64_t extent = atomic_load(&ref->object->extents[which]);
		uint64_t end = (uint64_t)sc_extent_first(extent) + sc_extent_pages(extent);
		for (uint64_t page = sc_extent_first(extent); page < end; page++)
			if (page >= census->end || census->users[page] != 1)
				return false;
	}
	return true;
}

static int drop_the_broken(struct shmcoord *segment)
{
	struct census census = {.end = sc_space_end(segment, NULL)};
	census.users = calloc(census.end, 1);
	if (!census.users)
		return sc_no_memory();
	(void)sc_heap_each_use(segment, count_users, &census);
	int dropped = 0;
	struct sc_ref ref;
	for (uint32_t cursor = 0; sc_ref_next(segment, SC_OBJECT_LIVE, &cursor, &ref);) {
		if (sc_directory_names(&ref) && owns_its_pages(&ref, &census))
			continue;
		atomic_store(&ref.object->state, SC_OBJECT_FREE);
		dropped++;
	}
	free(census.users);
	return dropped;
}

static int fill_gaps(struct shmcoord *segment, struct sc_table table, uint32_t count)
{
	int result = 0;
	void *record = NULL;
	for (uint32_t index = 0; result == 0 && index < SC_MIN(count, table.capacity);
	     index += per_chunk(table))
		result = sc_heap_provide(segment, table, index, &record);
	return result;
}

// For a table of what ends with its process, and that stale counts could hide from a sweep.
static void empty_table(struct shmcoord *segment, struct sc_table table)
{
	for (uint32_t index = 0; index < table.capacity; index += per_chunk(table)) {
		void *chunk = sc_table_at(segment, table, index);
		if (chunk)
			sc_racy_zero(chunk, (size_t)SC_CHUNK_SIZE);
	}
}

int sc_salvage(struct shmcoord *segment)
{
	// Twice, as the first brings back records, which may have pages further on.
	int result = cover_uses(segment);
	if (result < 0)
		return result;
	count_records(segment);
	result = cover_uses(segment);
	if (result < 0)
		return result;
	sc_directory_rename_nameless(segment);
	int dropped = drop_the_broken(segment);
	if (dropped < 0)
		return dropped;

	sc_heap_rebuild(segment);
	const struct sc_catalogue *catalogue = sc_catalogue(segment);
	result = fill_gaps(segment, SC_TABLE_OBJECTS, sc_object_count(segment));
	if (result == 0)
		result = fill_gaps(segment, SC_TABLE_ALARMS, sc_object_count(segment));
	if (result == 0)
		result = fill_gaps(segment, SC_TABLE_NAMES, atomic_load(&catalogue->name_count));
	sc_directory_relink(segment);
	empty_table(segment, SC_TABLE_WAITERS);
	empty_table(segment, SC_TABLE_SIGNALS);
	empty_table(segment, SC_TABLE_PINS);
	return result < 0 ? result : dropped;
}
