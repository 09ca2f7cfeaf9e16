/* SPDX-License-Identifier: MIT */
/* What `top` knows: a row for each object, with its recent past, in a chosen order. */
#ifndef TOOL_BOARD_H
#define TOOL_BOARD_H

#include "status/usage.h"

#define HISTORY_MAX 64 /* samples, and the bits of `contended` */

struct row {
	const struct shmcoord_object_info *object;
	struct usage usage;
	double rate;    /* of usage.total, per second; negative until there are two samples */
	size_t samples; /* in the history */
	/* Newest first: usage.used or, as a journal soon stays full, its rate. */
	float history[HISTORY_MAX];
	uint64_t contended; /* bit N: someone waited at history[N] */
	uint64_t active;    /* bit N: usage.total had risen by then */
};

enum sort_key {
	SORT_WAITING,
	SORT_USAGE,
	SORT_RATE,
	SORT_NAME,
	SORT_KIND,
	SORT_KEY_COUNT
};

extern const char *const sort_key_names[SORT_KEY_COUNT];

struct board {
	struct shmcoord_snapshot *snapshot;
	int64_t sampled_at;
	struct row *rows; /* by name */
	size_t row_count;
	enum sort_key sort;
	bool reversed;
	char filter[SHMCOORD_NAME_MAX + 1]; /* part of a name, in any letter case */
	const struct row **shown;
	size_t shown_count;
};

/* Returns the library's result. After a failure the board is as it was. */
int board_sample(struct board *board, struct shmcoord *segment);
/* Applies a change of `sort`, `reversed` or `filter`. */
void board_arrange(struct board *board);
void board_free(struct board *board);

/* From 0 to 1. A wheel with no limit is measured against its recent peak. */
double row_fullness(const struct row *row);
/* The value of history[] that fills a graph. */
double row_scale(const struct row *row);

/* Runs the live view: launch.c in shmcoord, and screen.c in shmcoord-top, which has ncurses. */
int top_show(struct board *board, int64_t interval);

#endif
