/* SPDX-License-Identifier: MIT */
/* For libFuzzer: a damaged segment. With $SHOW_DAMAGE, it prints what each input stands for. */
#include <stdlib.h>

#include "trial.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t room);

/* A trial is slow, and most patches do no harm, so often try many new ones at once. */
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed)
{
	const size_t full = room < DAMAGE_INPUT_SIZE ? room : DAMAGE_INPUT_SIZE;

	if (size == full && seed % 4 == 0)
		return LLVMFuzzerMutate(input, size, full);
	for (size_t at = size == full && seed % 4 == 1 ? seed / 4 % full : 0; at < full; at++)
		input[at] = (uint8_t)(rand_r(&seed) >> 8);
	return full;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
	const struct damage damage = damage_from(input, size);

	if (getenv("SHOW_DAMAGE"))
		damage_print(&damage);
	(void)try_damage(&damage);
	return 0;
}
// NOLINTEND(readability-identifier-naming)
