/* SPDX-License-Identifier: MIT */
/* How full and how busy an object is, in the same terms for every kind. */
#ifndef TOOL_USAGE_H
#define TOOL_USAGE_H

#include "cli/cli.h"

struct usage {
	uint64_t used;    /* permits held, a journal's bytes, or a wheel's pending tasks */
	int64_t capacity; /* in the same unit; 0 for a wheel with no limit */
	uint64_t total;   /* grants, appends or completed runs so far */
	uint64_t waiting; /* for a hold; readers and idle runners are not kept waiting */
};

struct usage usage_of(const struct shmcoord_object_info *object);

#endif
