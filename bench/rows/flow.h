/* SPDX-License-Identifier: MIT */
/* Timing a stream of records where they arrive, so that none that is lost counts. */
#ifndef BENCH_FLOW_H
#define BENCH_FLOW_H

#include "trial/timing.h"

#include <string.h>

/* A record begins and ends with its number. */
static inline void bench_stamp(void *record, size_t size, uint64_t number)
{
	memcpy(record, &number, sizeof(number));
	memcpy((char *)record + size - sizeof(number), &number, sizeof(number));
}

/* Returns that number, having checked that the record is not torn. */
static inline uint64_t bench_stamp_of(const void *record, size_t size)
{
	uint64_t first = 0;
	uint64_t last = 0;

	memcpy(&first, record, sizeof(first));
	memcpy(&last, (const char *)record + size - sizeof(last), sizeof(last));
	BENCH_CHECK(first == last);
	return first;
}

struct bench_flow {
	struct bench_trial *trial;
	enum bench_phase phase;
	uint64_t records, next_look;
	int64_t began;
};

bool bench_flowing_slowly(struct bench_flow *flow);

/* Counts records that have arrived. Once it returns false, the trial has its figure. */
static inline bool bench_flowing(struct bench_flow *flow, uint64_t arrived)
{
	flow->records += arrived;
	return flow->records < flow->next_look || bench_flowing_slowly(flow);
}

#endif
