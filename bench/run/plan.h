/* SPDX-License-Identifier: MIT */
/* Turns the user's choice of rows and parameters into cases. */
#ifndef BENCH_PLAN_H
#define BENCH_PLAN_H

#include "run/case.h"

struct bench_plan {
	size_t count;
	struct bench_case *cases; /* those of one row are together */
};

/* A pattern is a row's name, its group, its last part, or a glob. Letter case does not matter. */
bool bench_pattern_is_known(const char *pattern);

/* `patterns` ends with NULL; an empty list means every row. Exits if memory runs out. */
struct bench_plan bench_plan(char *const patterns[], const struct bench_values given[BENCH_PARAMS]);

struct bench_tally {
	size_t met, missed, unmeasured; /* targets */
	size_t failed;                  /* cases */
};

struct bench_tally bench_tally(const struct bench_plan *plan);

#endif
