// SPDX-License-Identifier: MIT
// First fit over a bitmap of freed pages, then the end of the used space.
#include "objects/heap.h"

static void mark(struct shmcoord *segment, uint64_t first, uint64_t end, bool free)
{
	end = SC_MIN(end, segment->identity.max_pages);
	while (first < end) {
		uint64_t bits = SC_MIN(64 - first % 64, end - first);
		uint64_t mask = UINT64_MAX >> (64 - bits) << first % 64;
		uint64_t *word = &segment->header->free_pages[first / 64];
		sc_racy_store(word, free ? *word | mask : *word & ~mask);
		first += bits;
	}
}

// The first page from `page` on that is free, or that is not; or `end`.
static uint32_t seek(const struct shmcoord *segment, uint32_t page, uint32_t end, bool free)
{
	while (page < end) {
		uint64_t word = segment->header->free_pages[page / 64];
		uint64_t ahead = (free ? word : ~word) >> page % 64;
		if (ahead)
			return SC_MIN(page + (uint32_t)__builtin_ctzll(ahead), end);
		page = (page / 64 + 1) * 64;
	}
	return end;
}

// The first run that is long enough, or else where the run that reaches `end` begins.
static uint32_t first_fit(struct shmcoord *segment, uint32_t count, uint32_t end)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	uint32_t start =
		SC_MAX(catalogue->lowest_free_page, sc_header_pages(segment->identity.max_pages));
	start = seek(segment, start, end, true);
	catalogue->lowest_free_page = start;
	for (;;) {
		uint32_t stop = seek(segment, start, SC_MIN(start + count, end), false);
		if (stop - start == count || stop == end)
			return start;
		start = seek(segment, stop, end, true);
	}
}

// Returns whether it did. Holes would fault in a read-only process that is still reading
// what was there.
static bool give_back(struct shmcoord *segment, uint32_t first, uint32_t count)
{
	struct sc_file file;
	return sc_segment_locked(segment, SC_LOCK_LOOKERS, 1) == 0 &&
	       sc_segment_file(segment, &file, NULL) == 0 &&
	       sc_file_punch(&file, sc_bytes_of(first), sc_bytes_of(count));
}

int sc_heap_allocate(struct shmcoord *segment, uint32_t count, uint32_t *first)
{
	count = SC_MIN(count, segment->identity.max_pages);
	int result = -EAGAIN;
	uint32_t reused = 0;
	bool zeroed = false;
	while (result == -EAGAIN) {
		uint32_t end = sc_space_end(segment, NULL);
		*first = first_fit(segment, count, end);
		reused = SC_MIN(end - *first, count);
		zeroed = reused == 0 || give_back(segment, *first, reused);
		result = reused > 0 ? sc_space_reserve(segment, *first, reused) : 0;
		if (result == 0 && reused < count)
			result = sc_space_extend(segment, end, count - reused);
	}
	if (result < 0) {
		if (reused > 0)
			(void)give_back(segment, *first, reused);
		return result;
	}
	void *memory = sc_space_at(segment, *first, count);
	if (!memory)
		return sc_damaged("its free pages lie outside the file");
	mark(segment, *first, *first + reused, false);
	atomic_fetch_sub(&sc_catalogue(segment)->free_page_count, reused);
	// An inspection may still be reading what was there.
	if (!zeroed)
		sc_racy_zero(memory, sc_bytes_of(reused));
	// Or a power cut could show the new owner what the old one left.
	if (reused > 0)
		sc_map_barrier(memory, sc_bytes_of(reused));
	return 0;
}

void sc_heap_free(struct shmcoord *segment, uint32_t first, uint32_t count)
{
	if (first < sc_header_pages(segment->identity.max_pages) ||
	    (uint64_t)first + count > sc_space_end(segment, NULL))
		return;
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	mark(segment, first, first + count, true);
	catalogue->lowest_free_page = SC_MIN(catalogue->lowest_free_page, first);
	atomic_fetch_add(&catalogue->free_page_count, count);
	(void)give_back(segment, first, count);
}

int sc_heap_provide(struct shmcoord *segment, struct sc_table table, uint32_t index, void **out)
{
	_Atomic uint32_t *chunk = &segment->header->chunks[sc_table_chunk(table, index)];
	if (atomic_load(chunk) == 0) {
		uint32_t first = 0;
		int result = sc_heap_allocate(segment, SC_CHUNK_PAGES, &first);
		if (result < 0)
			return result;
		atomic_store(chunk, first);
	}
	*out = sc_table_at(segment, table, index);
	return *out ? 0 : sc_damaged("a table lies outside the file");
}

uint32_t sc_heap_each_use(struct shmcoord *segment,
			  void (*visit)(uint32_t first, uint32_t count, void *context),
			  void *context)
{
	// Every chunk below this end is listed by now, except perhaps the last.
	uint32_t pending = 0;
	uint32_t end = sc_space_end(segment, &pending);
	for (uint32_t chunk = 0; chunk < SC_CHUNKS; chunk++) {
		uint32_t first = atomic_load(&segment->header->chunks[chunk]);
		if (first != 0 && first != pending)
			visit(first, SC_CHUNK_PAGES, context);
	}
	if (pending != 0)
		visit(pending, SC_CHUNK_PAGES, context);

	struct sc_ref ref;
	for (uint32_t index = 0; index < sc_object_count(segment); index++) {
		if (!sc_ref_at(segment, index, &ref) || sc_object_life(ref.state) == SC_OBJECT_FREE)
			continue;
		for (uint32_t which = 0; which < SC_EXTENTS; which++) {
			uint64_t extent = atomic_load(&ref.object->extents[which]);
			if (extent != 0)
				visit(sc_extent_first(extent), sc_extent_pages(extent), context);
		}
	}
	return end;
}

static void mark_used(uint32_t first, uint32_t count, void *segment)
{
	mark(segment, first, (uint64_t)first + count, false);
}

void sc_heap_rebuild(struct shmcoord *segment)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	uint32_t start = sc_header_pages(segment->identity.max_pages);
	uint32_t end = sc_space_end(segment, NULL);
	mark(segment, 0, segment->identity.max_pages, false);
	mark(segment, start, end, true);
	(void)sc_heap_each_use(segment, mark_used, segment);

	uint32_t total = 0;
	while ((start = seek(segment, start, end, true)) < end) {
		uint32_t stop = seek(segment, start, end, false);
		(void)give_back(segment, start, stop - start);
		total += stop - start;
		start = stop;
	}
	catalogue->lowest_free_page = 0;
	atomic_store(&catalogue->free_page_count, total);
}

uint64_t sc_object_memory(const struct sc_ref *ref)
{
	uint64_t bytes = (uint64_t)SC_TABLE_OBJECTS.record_size + SC_TABLE_NAMES.record_size;
	for (uint32_t which = 0; which < SC_EXTENTS; which++)
		bytes += sc_bytes_of(sc_extent_pages(atomic_load(&ref->object->extents[which])));
	return bytes;
}
