/* SPDX-License-Identifier: MIT */
#include "trial/histogram.h"

#include <math.h>

#define STEPS (1U << BENCH_STEP_BITS)

void bench_histogram_add(struct bench_histogram *histogram, int64_t nanoseconds)
{
	uint64_t value = (uint64_t)nanoseconds;
	unsigned shift = (unsigned)(63 - BENCH_STEP_BITS - __builtin_clzll(value | STEPS));

	histogram->bucket[(uint64_t)shift * STEPS + (value >> shift)]++;
	histogram->count++;
}

static double middle_of(unsigned bucket)
{
	unsigned shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
	double width = ldexp(1, (int)shift);

	return (bucket - shift * STEPS) * width + (width - 1) / 2;
}

void bench_histogram_merge(struct bench_histogram *into, const struct bench_histogram *from)
{
	/* Relaxed: the sums are read only after those who merge have exited. */
	for (unsigned i = 0; i < BENCH_BUCKETS; i++)
		if (from->bucket[i])
			__atomic_fetch_add(&into->bucket[i], from->bucket[i], __ATOMIC_RELAXED);
	__atomic_fetch_add(&into->count, from->count, __ATOMIC_RELAXED);
}

double bench_histogram_percentile(const struct bench_histogram *histogram, double percentile)
{
	double rank = (double)histogram->count * percentile / 100;
	uint64_t seen = 0;

	for (unsigned i = 0; i < BENCH_BUCKETS; i++) {
		seen += histogram->bucket[i];
		if (seen && (double)seen >= rank)
			return middle_of(i);
	}
	return NAN;
}
