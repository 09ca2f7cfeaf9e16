/* SPDX-License-Identifier: MIT */
/* The shmcoord command, for the rows that time it. */
#ifndef BENCH_TOOL_H
#define BENCH_TOOL_H

#include "trial/process.h"

extern const struct bench_facility bench_tool;

/* From --tool; else, once started, the one beside this program or on the PATH. */
extern char *bench_tool_path;

/* The command line of the tool on the trial's segment. */
#define BENCH_TOOL(...) BENCH_ARGV(bench_tool_path, "-s", BENCH_SEGMENT, __VA_ARGS__)

#endif
