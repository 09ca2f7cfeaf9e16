/* SPDX-License-Identifier: MIT */
/* What the fuzzers and the tests both run. A trial that finds a fault aborts. */
#ifndef TESTS_FUZZ_TRIAL_H
#define TESTS_FUZZ_TRIAL_H

#include "image.h"

#define PATCHES_MAX 8
#define DAMAGE_INPUT_SIZE (1 + PATCHES_MAX * 12)

enum {
	TRIAL_ALIVE = 1,    /* the image's processes are stopped, rather than dead */
	TRIAL_REBOOTED = 2, /* the image is from another boot */
	TRIAL_IN_USE = 4,   /* the damage comes after handles have been opened and used */
	TRIAL_MODES = 8
};

/* Stores the low `width` bytes of `value` at an offset in a region of the image. */
struct patch {
	const char *region;
	size_t offset;
	size_t width;
	uint64_t value;
};

struct damage {
	unsigned mode;
	struct patch patches[PATCHES_MAX]; /* up to the first with no region */
};

/* Makes every call on a damaged copy of the image. Returns what shmcoord_check() said of it. */
int try_damage(const struct damage *damage);

/* Any bytes stand for some damage. */
struct damage damage_from(const uint8_t *input, size_t size);
/* Writes it to standard error, as it would stand in a test. */
void damage_print(const struct damage *damage);

/* Copies the dump of the image, or of one of its objects, if it fits. Returns its size, or 0. */
size_t sample_dump(unsigned which, uint8_t *out, size_t room);

/*
 * Gives a dump the right size and checksum, and restores it. It must be refused and change
 * nothing, or else give a sound segment. Returns the result.
 */
int try_restore(const uint8_t *dump, size_t size);

#endif
