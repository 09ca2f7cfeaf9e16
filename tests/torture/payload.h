/* SPDX-License-Identifier: MIT */
/* Bytes that follow from a seed, so that any reader can tell whether they are whole. */
#ifndef TORTURE_PAYLOAD_H
#define TORTURE_PAYLOAD_H

#include <string.h>

#include "torture.h"

enum {
	PAYLOAD_WORDS = 128
};

struct payload {
	uint64_t words[PAYLOAD_WORDS]; /* the first is the seed */
};

/* Returns the size, which is seldom large. */
static inline uint32_t payload_fill(struct payload *payload, uint64_t seed)
{
	uint64_t state = seed;
	const uint64_t bits = random_next(&state);
	const uint64_t most = bits % 8 ? 40 : sizeof(*payload) - sizeof(seed);
	const uint32_t size = (uint32_t)(sizeof(seed) + (bits >> 8) % most);

	payload->words[0] = seed;
	for (uint32_t i = 1; i * sizeof(seed) < size; i++)
		payload->words[i] = bits * (2 * i + 1);
	return size;
}

/* Returns the seed. */
static inline uint64_t payload_verify(const char *what, const void *data, size_t size)
{
	struct payload expected;
	uint64_t seed;

	REQUIRE(size >= sizeof(seed), "%s has only %zu bytes", what, size);
	memcpy(&seed, data, sizeof(seed));
	REQUIRE(payload_fill(&expected, seed) == size && memcmp(&expected, data, size) == 0,
		"%s is not as it was written", what);
	return seed;
}

#endif
