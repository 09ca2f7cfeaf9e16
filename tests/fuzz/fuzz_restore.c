/* SPDX-License-Identifier: MIT */
/* For libFuzzer: a damaged dump. Real ones are mixed in as it goes, so it needs no seeds. */
#include "trial.h"

#define SMALLEST_DUMP 40

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t room);

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed)
{
	if (size < SMALLEST_DUMP || seed % 32 == 0)
		return sample_dump(seed / 32, input, room);
	/* Changing the size nearly always makes a length wrong, so mostly keep it. */
	return LLVMFuzzerMutate(input, size, seed % 4 == 0 ? room : size);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
	(void)try_restore(input, size);
	return 0;
}
// NOLINTEND(readability-identifier-naming)
