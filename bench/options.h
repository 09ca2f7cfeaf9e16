/* SPDX-License-Identifier: MIT */
/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "trial/row.h"

#include <stdbool.h>

#define BENCH_STATUS_USAGE 2

struct bench_options {
	char **patterns;                         /* ends with NULL */
	struct bench_values given[BENCH_PARAMS]; /* empty where the row's own apply */
	int64_t duration;
	int64_t rounds;
	const char *directory;
	const char *plot_directory;
	bool json, list, strict;
};

/* Exits on wrong usage, --help and --version. */
struct bench_options bench_parse_options(int argc, char **argv);

#endif
