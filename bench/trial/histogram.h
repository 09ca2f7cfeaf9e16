/* SPDX-License-Identifier: MIT */
/* Latencies, kept to within 1% in fixed memory. */
#ifndef BENCH_HISTOGRAM_H
#define BENCH_HISTOGRAM_H

#include <stdint.h>

#define BENCH_STEP_BITS 7 /* each power of two is cut into 128 buckets */
#define BENCH_BUCKETS ((64 - BENCH_STEP_BITS) << BENCH_STEP_BITS)

struct bench_histogram {
	uint64_t count;
	uint64_t bucket[BENCH_BUCKETS];
};

/* `nanoseconds` is not negative. */
void bench_histogram_add(struct bench_histogram *histogram, int64_t nanoseconds);
/* Several processes may merge into one histogram at once. */
void bench_histogram_merge(struct bench_histogram *into, const struct bench_histogram *from);
/* By nearest rank. NAN if there are no samples. */
double bench_histogram_percentile(const struct bench_histogram *histogram, double percentile);

#endif
