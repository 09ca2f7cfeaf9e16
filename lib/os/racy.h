// SPDX-License-Identifier: MIT
// Plain memory that is read with no lock while its one writer may be rewriting it. The reader
// finds out by other means whether to believe its copy, so these order nothing. They are
// atomic piece by piece, which makes such a race defined.
#ifndef SC_OS_RACY_H
#define SC_OS_RACY_H

#include "os/compiler.h"

#define sc_racy_load(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define sc_racy_store(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)

// Either side may be shared. It cuts the text to `size` with its NUL, and returns the length.
static inline size_t sc_racy_text(char *to, const char *from, size_t size)
{
	size_t length = 0;
	for (char letter; length + 1 < size && (letter = sc_racy_load(&from[length])); length++)
		sc_racy_store(&to[length], letter);
	sc_racy_store(&to[length], '\0');
	return length;
}

// Whole words.
static inline void sc_racy_zero(void *memory, size_t size)
{
	uint64_t __attribute__((may_alias)) *words = memory;
	for (size_t i = 0; i < size / sizeof(*words); i++)
		sc_racy_store(&words[i], 0);
}

#endif
