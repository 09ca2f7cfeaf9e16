// SPDX-License-Identifier: MIT
// Compiler hints, the small atomic operations that C11 lacks, and a hash.
#ifndef SC_OS_COMPILER_H
#define SC_OS_COMPILER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SC_CACHE_LINE 64

#define sc_likely(condition) __builtin_expect(!!(condition), 1)
#define sc_unlikely(condition) __builtin_expect(!!(condition), 0)
#define SC_INLINE static inline __attribute__((always_inline))
#define SC_NOINLINE __attribute__((noinline))
// A fast path is a few cache lines of code, and one more is measurable.
#define SC_FAST_PATH __attribute__((aligned(SC_CACHE_LINE)))
#define SC_PRINTF(string, first) __attribute__((format(printf, string, first)))

#define SC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SC_CONTAINER(pointer, type, member)                                                        \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

// Atomics are sequentially consistent unless they go through these two, which
// are for hints and counters that order nothing.
#define sc_peek(pointer) atomic_load_explicit(pointer, memory_order_relaxed)
#define sc_poke(pointer, value) atomic_store_explicit(pointer, value, memory_order_relaxed)

SC_INLINE bool sc_swap64(_Atomic uint64_t *word, uint64_t expected, uint64_t desired)
{
	return atomic_compare_exchange_strong(word, &expected, desired);
}

SC_INLINE bool sc_swap32(_Atomic uint32_t *word, uint32_t expected, uint32_t desired)
{
	return atomic_compare_exchange_strong(word, &expected, desired);
}

static inline void sc_raise32(_Atomic uint32_t *word, uint32_t floor)
{
	uint32_t seen = atomic_load(word);
	while (seen < floor && !atomic_compare_exchange_weak(word, &seen, floor))
		;
}

static inline void sc_raise64(_Atomic int64_t *word, int64_t floor)
{
	int64_t seen = atomic_load(word);
	while (seen < floor && !atomic_compare_exchange_weak(word, &seen, floor))
		;
}

// Returns whether this call lowered it.
static inline bool sc_lower_time(_Atomic int64_t *time, int64_t ceiling)
{
	int64_t seen = atomic_load(time);
	while (seen > ceiling)
		if (atomic_compare_exchange_weak(time, &seen, ceiling))
			return true;
	return false;
}

static inline void sc_count(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

SC_INLINE void sc_cpu_relax(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#else
	__asm__ volatile("isb" ::: "memory");
#endif
}

// FNV-1a with a final mix. Its values are part of the segment's format.
static inline uint64_t sc_hash(uint64_t seed, const void *bytes, size_t size)
{
	uint64_t hash = seed ^ UINT64_C(0xcbf29ce484222325);
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
	hash = (hash ^ (hash >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

#endif
