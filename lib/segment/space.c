// SPDX-License-Identifier: MIT
// Attaching and queueing need table chunks, and must not wait for a stopped
// process, so the end of the used space moves without a lock. One swap of the
// frontier word both takes pages and says which chunk they are. Whoever moves it
// next lists that chunk first, so a process killed in between leaks nothing.
#include "segment/space.h"

#include <sys/statvfs.h>

#define NOT_A_CHUNK SC_CHUNKS

static uint64_t frontier(uint32_t end, uint32_t chunk)
{
	return (uint64_t)chunk << 32 | end;
}

static uint32_t end_of(uint64_t word)
{
	return (uint32_t)word;
}

static uint32_t chunk_of(uint64_t word)
{
	return (uint32_t)(word >> 32);
}

uint64_t sc_space_initial(uint32_t max_pages)
{
	return frontier(sc_header_pages(max_pages), NOT_A_CHUNK);
}

uint32_t sc_space_end(const struct shmcoord *segment, uint32_t *pending)
{
	uint64_t word = atomic_load(&segment->header->frontier);
	if (pending)
		*pending = chunk_of(word) < SC_CHUNKS ? end_of(word) - SC_CHUNK_PAGES : 0;
	return SC_MIN(end_of(word), segment->identity.max_pages);
}

bool sc_space_covers(struct shmcoord *segment, uint64_t pages)
{
	if (pages > segment->identity.max_pages)
		return false;
	struct sc_file file;
	struct stat status;
	// With no descriptor to be had, the frontier is all there is to go by.
	uint64_t known = sc_segment_file(segment, &file, &status) == 0
				 ? (uint64_t)status.st_size / SC_PAGE
				 : sc_space_end(segment, NULL);
	sc_raise32(&segment->file_pages, (uint32_t)SC_MIN(known, segment->identity.max_pages));
	return pages <= known;
}

int sc_space_reserve(struct shmcoord *segment, uint32_t first, uint32_t count)
{
	struct sc_file file;
	int result = sc_segment_file(segment, &file, NULL);
	if (result < 0)
		return result;
	// Refuse what cannot fit before filling the file system in the attempt.
	struct statvfs room;
	bool hopeless = count > SC_CHUNK_PAGES && fstatvfs(file.descriptor, &room) == 0 &&
			room.f_blocks != 0 && first >= sc_peek(&segment->file_pages) &&
			room.f_bfree * room.f_frsize < sc_bytes_of(count);
	if (!hopeless && sc_file_reserve(&file, sc_bytes_of(first), sc_bytes_of(count)) == 0) {
		sc_raise32(&segment->file_pages, first + count);
		return 0;
	}
	if (hopeless || errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
		return sc_fail(ENOSPC,
			       "cannot grow %s by %u KiB: its file system is full, or a quota or "
			       "file size limit is reached; free some space",
			       segment->path, count * (SC_PAGE / 1024));
	return sc_fail_errno("cannot grow %s", segment->path);
}

// Returns the frontier, with its chunk listed.
static uint64_t settle(struct sc_header *header)
{
	uint64_t word = atomic_load(&header->frontier);
	if (chunk_of(word) < SC_CHUNKS && atomic_load(&header->chunks[chunk_of(word)]) == 0)
		sc_swap32(&header->chunks[chunk_of(word)], 0, end_of(word) - SC_CHUNK_PAGES);
	return word;
}

static int advance(struct shmcoord *segment, uint64_t word, uint32_t count, uint32_t chunk)
{
	// Chunks cannot use freed pages, so the heap leaves the last ones to them.
	uint32_t limit = segment->identity.max_pages;
	if (chunk == NOT_A_CHUNK)
		limit -= SC_MIN(SC_MAX(limit / 16, 32), 4096);

	uint32_t first = end_of(word);
	if (first < sc_header_pages(segment->identity.max_pages))
		return sc_damaged("its used space ends inside its header");
	if ((uint64_t)first + count > limit)
		return sc_fail(ENOSPC,
			       "%s has no room for %u KiB more within its size of %u KiB; delete "
			       "objects, or create the segment with a larger size",
			       segment->path, count * (SC_PAGE / 1024),
			       segment->identity.max_pages * (SC_PAGE / 1024));
	int result = sc_space_reserve(segment, first, count);
	if (result < 0)
		return result;
	bool moved = sc_swap64(&segment->header->frontier, word, frontier(first + count, chunk));
	return moved ? 0 : -EAGAIN;
}

int sc_space_extend(struct shmcoord *segment, uint32_t first, uint32_t count)
{
	uint64_t word = settle(segment->header);
	if (end_of(word) > segment->identity.max_pages)
		return sc_damaged("its used space is larger than its size");
	return end_of(word) == first ? advance(segment, word, count, NOT_A_CHUNK) : -EAGAIN;
}

int sc_table_provide(struct shmcoord *segment, struct sc_table table, uint32_t index, void **out)
{
	*out = sc_table_at(segment, table, index);
	while (!*out) {
		if (index >= table.capacity)
			return sc_damaged("an index is beyond its table");
		uint32_t chunk = sc_table_chunk(table, index);
		// Read the frontier first: if it has not moved by our swap, nobody
		// has added this chunk since we saw it missing.
		uint64_t word = settle(segment->header);
		if (atomic_load(&segment->header->chunks[chunk]) != 0) {
			*out = sc_table_at(segment, table, index);
			return *out ? 0 : sc_damaged("a table lies outside the file");
		}
		int result = advance(segment, word, SC_CHUNK_PAGES, chunk);
		if (result < 0 && result != -EAGAIN)
			return result;
	}
	return 0;
}

int sc_space_restore(struct shmcoord *segment, uint32_t end)
{
	(void)settle(segment->header);
	(void)sc_space_covers(segment, 0);
	end = SC_MAX(end, SC_MAX(sc_space_end(segment, NULL), sc_peek(&segment->file_pages)));
	uint32_t had = sc_peek(&segment->file_pages);
	int result = end > had ? sc_space_reserve(segment, had, end - had) : 0;
	if (result == 0)
		atomic_store(&segment->header->frontier, frontier(end, NOT_A_CHUNK));
	return result;
}

int sc_space_sync(struct shmcoord *segment)
{
	uint32_t end = sc_space_end(segment, NULL);
	if (sc_map_sync(segment->header, sc_bytes_of(end)) != 0)
		return sc_fail_errno("cannot write %s to its disk", segment->path);
	sc_raise32(&segment->header->synced_pages, end);
	sc_map_barrier(segment->header, SC_PAGE);
	return 0;
}
