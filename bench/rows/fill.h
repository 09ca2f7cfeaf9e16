/* SPDX-License-Identifier: MIT */
/* Filling the trial's segment, for the rows that show growth. */
#ifndef BENCH_FILL_H
#define BENCH_FILL_H

#include "trial/trial.h"

struct bench_name {
	char text[32];
};

/* The name of an object that bench_fill_objects() makes. */
struct bench_name bench_object_name(int64_t index);
/* Makes `count` semaphores of 4 permits, and holds one permit of each. */
struct shmcoord *bench_fill_objects(int64_t count);
/* Starts `count` processes that attach and sleep. */
struct shmcoord *bench_fill_processes(int64_t count);

/* The sides of a row that fills the segment with objects. */
#define BY_OBJECTS(function, growth)                                                               \
	.max_rounds = 3, BENCH_GROWTH(function, 6000, 60000, "objects", growth)

#endif
