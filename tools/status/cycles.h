/* SPDX-License-Identifier: MIT */
/* Cycles of processes that wait on each other. */
#ifndef TOOL_CYCLES_H
#define TOOL_CYCLES_H

#include "cli/cli.h"

/* A process that waits for the next link's, as the last does for the first's. */
struct link {
	const struct shmcoord_process_info *process;
	const struct shmcoord_object_info *object; /* NULL: a run, which waits for its command */
};

struct cycle {
	struct cycle *next;
	bool certain; /* no thread is known that could still release */
	size_t length;
	struct link links[];
};

/* cycles.c. The list points into `snapshot`, which is of the whole segment. */
struct cycle *cycles_find(const struct shmcoord_snapshot *snapshot);
void cycles_free(struct cycle *cycles);

/* cycles_view.c */
struct survey {
	struct shmcoord_snapshot *whole; /* taken for the survey, or NULL */
	struct cycle *cycles;
};

/* The lasting cycles of the segment or, unless it is NULL, those through `only`. */
struct survey survey_take(struct shmcoord *segment, const struct shmcoord_snapshot *snapshot,
			  const struct shmcoord_object_info *only);
void survey_free(struct survey *survey);
void cycles_print(const struct cycle *cycles);
json_t *cycles_json(const struct cycle *cycles);

#endif
