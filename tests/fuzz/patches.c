/* SPDX-License-Identifier: MIT */
/* A fuzzer's input is a byte for the mode, then patches that aim at what the image has in use. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "trial.h"

#define LINE 64

struct coded_patch {
	uint8_t region;
	uint8_t line;
	uint8_t offset;
	uint8_t method; /* and the width */
	uint8_t operand[8];
};

static uint64_t load(const struct region *region, size_t offset, size_t width)
{
	uint64_t value = 0;

	memcpy(&value, the_image()->bytes + region->offset + offset, width);
	return value;
}

static size_t offset_in(const struct region *region, uint8_t line, uint8_t offset, size_t width)
{
	return region->lines[line * region->line_count / 256] + offset % LINE / width * width;
}

static uint64_t value_for(const struct coded_patch *coded, const struct region *region,
			  size_t offset, size_t width)
{
	const uint8_t *operand = coded->operand;
	const uint64_t old = load(region, offset, width);
	const uint64_t small = (uint64_t)(operand[0] % 16) - 8;
	uint64_t any = 0;

	switch (coded->method / 4 % 8) {
	case 0:
		return old + small;
	case 1:
		return old ^ UINT64_C(1) << operand[0] % (width * 8);
	case 2:
		return small;
	case 3:
		return (UINT64_C(1) << (width * 8 - 1)) + small;
	case 4:
		return (UINT64_C(1) << operand[1] % (width * 8)) + small;
	case 5: /* a neighbour's, which makes cycles and overlaps */
		return load(region, offset_in(region, operand[0], (uint8_t)offset, width), width);
	case 6:
		return operand[0];
	default:
		memcpy(&any, operand, sizeof(any));
		return any;
	}
}

struct damage damage_from(const uint8_t *input, size_t size)
{
	static const size_t widths[] = {1, 4, 8, 8};
	const struct image *image = the_image();
	struct damage damage = {.mode = size > 0 ? input[0] % TRIAL_MODES : 0};
	struct coded_patch coded;

	for (size_t i = 0; i < PATCHES_MAX && 1 + (i + 1) * sizeof(coded) <= size; i++) {
		memcpy(&coded, input + 1 + i * sizeof(coded), sizeof(coded));
		const struct region *region = &image->regions[coded.region % image->region_count];
		const size_t width = widths[coded.method % COUNT(widths)];
		const size_t offset = offset_in(region, coded.line, coded.offset, width);

		damage.patches[i] = (struct patch){region->name, offset, width,
						   value_for(&coded, region, offset, width) &
							   UINT64_MAX >> (64 - width * 8)};
	}
	return damage;
}

void damage_print(const struct damage *damage)
{
	(void)fprintf(stderr, "{%u, {", damage->mode);
	for (size_t i = 0; i < PATCHES_MAX && damage->patches[i].region; i++)
		(void)fprintf(stderr, "{\"%s\", %zu, %zu, %#" PRIx64 "}, ",
			      damage->patches[i].region, damage->patches[i].offset,
			      damage->patches[i].width, damage->patches[i].value);
	(void)fprintf(stderr, "}}\n");
}
