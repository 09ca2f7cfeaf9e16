// SPDX-License-Identifier: MIT
// A frame's checksum, which is cheap enough to ride on the copy of its records. A CRC would
// cost several times the rest of an append, unless the processor were known to have one.
//
// Each word of data is added to a key, which changes along the frame, and its two halves are
// multiplied. The products are summed two at a time. All else goes through a chain.
#ifndef SC_RING_SUM_H
#define SC_RING_SUM_H

#include "os/compiler.h"

#ifdef __x86_64__
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

#define SC_SUM_ODD UINT64_C(0x9e3779b97f4a7c15)

typedef uint64_t sc_pair __attribute__((vector_size(16)));

struct sc_sum {
	sc_pair products;
	sc_pair key;
	uint64_t chain;
};

SC_INLINE void sc_sum_word(struct sc_sum *sum, uint64_t word)
{
	uint64_t mixed = (sum->chain + word) * SC_SUM_ODD;
	sum->chain = mixed << 32 | mixed >> 32;
}

SC_INLINE void sc_sum_pair(struct sc_sum *sum, sc_pair pair)
{
	pair ^= sum->key;
	sum->key += (sc_pair){UINT64_C(0xd6e8feb86659fd93), UINT64_C(0xbf58476d1ce4e5b9)};
#ifdef __x86_64__
	sum->products +=
		(sc_pair)_mm_mul_epu32((__m128i)pair, _mm_shuffle_epi32((__m128i)pair, 0xb1));
#else
	sum->products +=
		(sc_pair)vmull_u32(vmovn_u64((uint64x2_t)pair), vshrn_n_u64((uint64x2_t)pair, 32));
#endif
}

SC_INLINE struct sc_sum sc_sum_begin(uint64_t key, int64_t seq)
{
	return (struct sc_sum){.key = {UINT64_C(0x94d049bb133111eb), UINT64_C(0xa0761d6478bd642f)},
			       .chain = key + (uint64_t)seq * SC_SUM_ODD};
}

// The lanes' keys differ, so nothing is lost by adding them.
SC_INLINE uint64_t sc_sum_total(struct sc_sum sum)
{
	return sum.chain + sum.products[0] + sum.products[1];
}

// The checksum above, and `extent` below.
SC_INLINE uint64_t sc_sum_seal(uint64_t total, uint64_t time, uint64_t stamp, uint64_t extent)
{
	return ((total ^ time ^ (stamp << 32 | stamp >> 32)) * SC_SUM_ODD & ~(uint64_t)UINT32_MAX) |
	       extent;
}

#endif
