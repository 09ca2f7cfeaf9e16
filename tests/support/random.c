/* SPDX-License-Identifier: MIT */
#include "random.h"

#include <stdlib.h>

#include "require.h"

struct generator generator_start(uint32_t stream)
{
	const char *text = getenv("TEST_SEED");
	const unsigned long seed = text ? strtoul(text, NULL, 0) : 1;
	/* The multiplier spreads neighbouring seeds over the 48 bits of state. */
	const uint64_t bits = ((seed << 32 | stream) * UINT64_C(0x9e3779b97f4a7c15)) >> 16;

	set_context("with TEST_SEED=%lu, stream %u", seed, stream);
	return (struct generator){{(uint16_t)bits, (uint16_t)(bits >> 16), (uint16_t)(bits >> 32)}};
}

uint32_t random_below(struct generator *generator, uint32_t bound)
{
	return (uint32_t)(erand48(generator->state) * bound);
}
