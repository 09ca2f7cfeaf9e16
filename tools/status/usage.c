// SPDX-License-Identifier: MIT
#include "usage.h"

static struct usage journal_usage(const struct shmcoord_journal_info *journal)
{
	struct usage usage = {
		.capacity = (int64_t)(journal->partition_size * journal->partition_count),
	};

	for (size_t i = 0; i < journal->partition_count; i++) {
		usage.used += journal->partitions[i]->used;
		usage.total += (uint64_t)journal->partitions[i]->newest + 1;
	}
	return usage;
}

struct usage usage_of(const struct shmcoord_object_info *object)
{
	const struct shmcoord_wheel_info *wheel = object->wheel;

	if (object->journal)
		return journal_usage(object->journal);
	if (wheel)
		return (struct usage){wheel->pending, wheel->max_pending, wheel->completed, 0};
	return (struct usage){object->holder_count, object->permits, object->counters->grants,
			      object->waiter_count};
}
