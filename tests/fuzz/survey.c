/* SPDX-License-Identifier: MIT */
/* The map of an image. It knows the format from the library's own headers. */
#include <stdio.h>
#include <string.h>

#include "image.h"
#include "objects/directory.h"

static void add_region(struct image *image, const char *name, size_t offset, size_t size)
{
	static const unsigned char zeroes[SC_CACHE_LINE];

	expect(image->region_count < COUNT(image->regions) && offset + size <= image->size);
	struct region *region = &image->regions[image->region_count++];
	(void)snprintf(region->name, sizeof(region->name), "%s", name);
	region->offset = offset;
	region->size = size;
	/* What is in use, and the empty line that follows it. */
	bool follows_use = true;
	for (uint32_t at = 0; at < size && region->line_count < COUNT(region->lines);
	     at += SC_CACHE_LINE) {
		const bool used = memcmp(image->bytes + offset + at, zeroes, sizeof(zeroes)) != 0;

		if (used || follows_use)
			region->lines[region->line_count++] = at;
		follows_use = used;
	}
}

static size_t record_offset(const struct sc_header *header, struct sc_table table, uint32_t index)
{
	expect(index < SC_CHUNK_SIZE / table.record_size);
	return sc_bytes_of(header->chunks[table.first_chunk]) + (size_t)index * table.record_size;
}

static void add_object(struct image *image, const struct sc_header *header, uint32_t index)
{
	const size_t offset = record_offset(header, SC_TABLE_OBJECTS, index);
	const struct sc_object *object = (const void *)(image->bytes + offset);
	const struct sc_name *entry =
		(const void *)(image->bytes + record_offset(header, SC_TABLE_NAMES,
							    sc_object_name_cell(object->state)));
	const char *name = sc_object_life(object->state) == SC_OBJECT_FREE ? "freed" : entry->text;

	add_region(image, name, offset, sizeof(*object));
	for (uint32_t which = 0; which < SC_EXTENTS; which++) {
		const uint64_t extent = object->extents[which];
		char text[32];

		(void)snprintf(text, sizeof(text), "%.16s %u", name, which);
		if (extent != 0)
			add_region(image, text, sc_bytes_of(sc_extent_first(extent)),
				   sc_bytes_of(sc_extent_pages(extent)));
	}
}

#define ADD_FIELD(name, field)                                                                     \
	add_region(image, name, offsetof(struct sc_header, field), sizeof(header->field))

void image_survey(struct image *image)
{
	const struct sc_header *header = (const void *)image->bytes;
	const struct sc_catalogue *catalogue = (const void *)header->objects_room;

	add_region(image, "header", 0, offsetof(struct sc_header, objects_room));
	ADD_FIELD("catalogue", objects_room);
	ADD_FIELD("events", events_room);
	ADD_FIELD("leases", leases_room);
	ADD_FIELD("lives", lives);
	ADD_FIELD("chunks", chunks);
	ADD_FIELD("buckets", buckets);
	add_region(image, "free pages", sizeof(*header), SANDBOX_SEGMENT_SIZE / SC_PAGE / 8);
	for (uint32_t chunk = 0; chunk < SC_CHUNKS; chunk++) {
		char name[32];

		(void)snprintf(name, sizeof(name), "chunk %u", chunk);
		if (header->chunks[chunk] != 0)
			add_region(image, name, sc_bytes_of(header->chunks[chunk]),
				   (size_t)SC_CHUNK_SIZE);
	}
	for (uint32_t index = 0; index < catalogue->object_count; index++)
		add_object(image, header, index);
}
