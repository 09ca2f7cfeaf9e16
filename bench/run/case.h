/* SPDX-License-Identifier: MIT */
/* A case is a row at one value of each of its parameters, with what was measured there. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "trial/trial.h"

#define BENCH_ROUNDS_MAX 100

enum bench_percentile {
	BENCH_P50,
	BENCH_P90,
	BENCH_P99,
	BENCH_P999,
	BENCH_MAX,
	BENCH_PERCENTILES
};

extern const double bench_percentiles[BENCH_PERCENTILES];
extern const char *const bench_percentile_names[BENCH_PERCENTILES];

enum bench_verdict {
	BENCH_UNJUDGED,
	BENCH_MET,
	BENCH_MISSED
};

/* A figure that was not measured is NAN. */
struct bench_result {
	const char *missing; /* why the side was skipped, or NULL */
	unsigned rounds;
	double figures[BENCH_ROUNDS_MAX]; /* in the order measured */
	double median, least, most;
	double latency[BENCH_PERCENTILES]; /* over all rounds */
	double speedup;                    /* how many times faster ours is than this peer */
	enum bench_verdict verdict;
};

struct bench_case {
	const struct bench_row *row;
	int64_t param[BENCH_PARAMS];
	bool varied[BENCH_PARAMS]; /* it has several values, or the user gave it */
	bool standard;             /* the row's own values, for which its targets are stated */
	size_t side_count;
	struct bench_result results[BENCH_SIDES_MAX];
	char failure[640]; /* "" if all went well */
};

/* NULL if the side has none at these parameters. */
const struct bench_target *bench_target_of(const struct bench_case *subject, size_t side);

/* Runs the sides in turn, `rounds` times over. `progress` is called before each trial. */
void bench_measure(struct bench_case *subject, unsigned rounds, int64_t duration,
		   void (*progress)(const struct bench_case *subject, size_t side));

#endif
