// SPDX-License-Identifier: MIT
// The pages after the header: reaching them safely, and adding more.
#ifndef SC_SEGMENT_SPACE_H
#define SC_SEGMENT_SPACE_H

#include "segment/segment.h"

// Looks at the file again. Returns whether it has `pages` pages.
bool sc_space_covers(struct shmcoord *segment, uint64_t pages);

// The address of pages that the segment names, or NULL if they are not in it.
SC_INLINE void *sc_space_at(struct shmcoord *segment, uint32_t first, uint32_t count)
{
	uint64_t end = (uint64_t)first + count;
	if (sc_unlikely(first < sizeof(struct sc_header) / SC_PAGE))
		return NULL;
	if (sc_unlikely(end > sc_peek(&segment->file_pages)) && !sc_space_covers(segment, end))
		return NULL;
	return (char *)segment->header + sc_bytes_of(first);
}

SC_INLINE uint32_t sc_table_chunk(struct sc_table table, uint32_t index)
{
	return table.first_chunk + index / (SC_CHUNK_SIZE / table.record_size);
}

// A record, or NULL if there is none at `index`.
SC_INLINE void *sc_table_at(struct shmcoord *segment, struct sc_table table, uint32_t index)
{
	if (sc_unlikely(index >= table.capacity))
		return NULL;
	uint32_t page = atomic_load(&segment->header->chunks[sc_table_chunk(table, index)]);
	char *chunk = sc_space_at(segment, page, SC_CHUNK_PAGES);
	size_t within = index % (SC_CHUNK_SIZE / table.record_size);
	return chunk ? chunk + within * table.record_size : NULL;
}

// A record, whose chunk is added, zeroed, if it is missing. Takes no lock.
int sc_table_provide(struct shmcoord *segment, struct sc_table table, uint32_t index, void **out);

// The frontier word of a segment that has only its header.
uint64_t sc_space_initial(uint32_t max_pages);

// The first page never handed out. Sets `pending` to the first page of a chunk
// that is not listed yet, or 0; it may be NULL.
uint32_t sc_space_end(const struct shmcoord *segment, uint32_t *pending);

// Takes `count` zeroed pages at `first`, for the heap. Returns -EAGAIN if that
// is no longer the end.
int sc_space_extend(struct shmcoord *segment, uint32_t first, uint32_t count);

// Backs pages with storage.
int sc_space_reserve(struct shmcoord *segment, uint32_t first, uint32_t count);

// After a reboot: makes the used space and the file end together, at `end` or later. Either
// may be the older.
int sc_space_restore(struct shmcoord *segment, uint32_t end);

// Writes all the used space to its disk.
int sc_space_sync(struct shmcoord *segment);

#endif
