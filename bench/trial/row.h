/* SPDX-License-Identifier: MIT */
/* What a row is: a piece of work, the sides that do it, and their targets. */
#ifndef BENCH_ROW_H
#define BENCH_ROW_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define BENCH_SIDES_MAX 4
#define BENCH_VALUES_MAX 16

/* What the command line can vary. */
enum bench_param {
	BENCH_PROCESSES,
	BENCH_THREADS, /* in each process */
	BENCH_PERMITS,
	BENCH_RECORD_SIZE,
	BENCH_HOLD, /* nanoseconds of work inside a hold */
	BENCH_WORK, /* and between two holds */
	BENCH_PARAMS
};

struct bench_values {
	size_t count;
	int64_t value[BENCH_VALUES_MAX];
};

#define BENCH_VALUES(...)                                                                          \
	{                                                                                          \
		COUNT_OF(((int64_t[]){__VA_ARGS__})),                                              \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}

enum bench_unit {
	BENCH_NANOSECONDS,
	BENCH_PER_SECOND, /* the only one of which more is better */
	BENCH_PERCENT_OF_CORE,
	BENCH_WAKEUPS_PER_SECOND
};

/* A peer's target compares ours with that peer. BENCH_AT_MOST goes on our own side. */
struct bench_target {
	enum {
		BENCH_NO_TARGET,
		BENCH_TIMES_FASTER, /* at least `bound` times its speed */
		BENCH_TIMES_SLOWER, /* at most `bound` times its time */
		BENCH_LONGER_BY,    /* at most `bound` nanoseconds more */
		BENCH_AT_MOST       /* at most `bound`, in the row's unit */
	} kind;
	double bound;
};

/* Something that a machine may lack. It is started on first use, and stopped at the end. */
struct bench_facility {
	const char *(*start)(void); /* NULL if it is ready, else what is missing */
	void (*stop)(void);
};

struct bench_trial;

struct bench_side {
	const char *name;
	/* One trial, in a process of its own. NULL: its library was missing at build time. */
	void (*run)(struct bench_trial *trial);
	struct bench_target target;
	int64_t size; /* means what `run` wants it to: objects, pending tasks, readers */
	const struct bench_facility *needs;
	const char *program; /* must be on the PATH */
};

struct bench_row {
	const char *name; /* "group/row"; NULL ends a list of rows */
	const char *what;
	enum bench_unit unit;
	/* The row is measured at each combination. It takes no option for those left out. */
	struct bench_values params[BENCH_PARAMS];
	double percentile;   /* of the samples, if that is the figure; 50 by default */
	double time_scale;   /* of --duration; 1 by default */
	unsigned max_rounds; /* where setting up is slow */
	struct bench_side sides[BENCH_SIDES_MAX]; /* ours first */
};

/* How much longer a call may take at ten times the size, with room for cache misses. */
#define BENCH_FLAT 3
#define BENCH_LINEAR 20

/*
 * The fields of a brief row that runs `function` at two sizes, which are literal numbers of
 * `things`. `growth` is BENCH_FLAT or BENCH_LINEAR.
 */
#define BENCH_GROWTH(function, small, large, things, growth)                                       \
	.time_scale = 0.1, .sides = {{#large " " things, .run = (function), .size = (large)},      \
				     {#small " " things, .run = (function),                        \
				      .target = {BENCH_TIMES_SLOWER, growth}, .size = (small)}}

#endif
