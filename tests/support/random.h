/* SPDX-License-Identifier: MIT */
/* Seeded random numbers. $TEST_SEED replaces the default seed; a failure prints it. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

struct generator {
	unsigned short state[3];
};

/* Each `stream` gives another sequence: one for each process, thread or round. */
struct generator generator_start(uint32_t stream);
uint32_t random_below(struct generator *generator, uint32_t bound);

#endif
