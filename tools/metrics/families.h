/* SPDX-License-Identifier: MIT */
/* Every metric, once for both formats. A name that ends in _total is a counter's. */
#ifndef TOOL_FAMILIES_H
#define TOOL_FAMILIES_H

#include "cli/cli.h"

#define FAMILIES_MAX 16 /* of one subject */

struct reading {
	const char *name; /* without "shmcoord_"; NULL ends a list */
	const char *help;
	double value;
};

struct readings {
	struct reading of[FAMILIES_MAX + 1];
};

/* Objects of one class have the same metrics, in the same order. */
enum metric_class {
	CLASS_EVERY,
	CLASS_HOLDS,
	CLASS_JOURNAL,
	CLASS_WHEEL,
	CLASS_COUNT
};

struct readings segment_readings(const struct shmcoord_snapshot *snapshot);
/* An empty list if `object` is not of that class. */
struct readings object_readings(const struct shmcoord_object_info *object, enum metric_class class);

#endif
