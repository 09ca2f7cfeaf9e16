// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "families.h"
#include "status/usage.h"

static double seconds(double nanoseconds)
{
	return nanoseconds / (double)SHMCOORD_SEC(1);
}

struct readings segment_readings(const struct shmcoord_snapshot *snapshot)
{
	return (struct readings){{
		{"segment_used_bytes", "Memory in use.", (double)snapshot->memory},
		{"segment_max_bytes", "Size to which the segment may grow.",
		 (double)snapshot->max_size},
		{"segment_participants", "Handles attached.", (double)snapshot->process_count},
		{"segment_objects", "Objects in the segment.", (double)snapshot->object_count},
	}};
}

static struct readings common_readings(const struct shmcoord_object_info *object)
{
	return (struct readings){{
		{"object_memory_bytes", "Memory that the object takes.", (double)object->memory},
	}};
}

static struct readings hold_readings(const struct shmcoord_object_info *object)
{
	const struct shmcoord_counters *counters = object->counters;
	int64_t longest_wait = 0;
	size_t stopped = 0;

	for (size_t i = 0; i < object->waiter_count; i++)
		longest_wait = MAX(longest_wait, object->waiters[i]->age);
	for (size_t i = 0; i < object->holder_count; i++)
		stopped += object->holders[i]->process && object->holders[i]->process->stopped;
	return (struct readings){{
		{"permits", "The limit; 1 for a mutex or a lock.", object->permits},
		{"held", "Permits held.", (double)object->holder_count},
		{"held_stopped", "Permits held by stopped processes.", (double)stopped},
		{"waiters", "Requests in the queue.", (double)object->waiter_count},
		{"longest_wait_seconds", "Age of the oldest request in the queue.",
		 seconds((double)longest_wait)},
		{"grants_total", "Permits granted.", (double)counters->grants},
		{"waits_total", "Requests that joined the queue and have left it.",
		 (double)counters->waits},
		{"wait_seconds_total", "Time that those requests spent in the queue.",
		 seconds((double)counters->wait_time)},
		{"timeouts_total", "Requests that gave up in the queue.",
		 (double)counters->timeouts},
		{"expiries_total", "Holds ended by their lease.", (double)counters->expiries},
		{"deaths_total", "Holds reclaimed from dead processes.", (double)counters->deaths},
	}};
}

static struct readings journal_readings(const struct shmcoord_object_info *object)
{
	const struct shmcoord_journal_info *journal = object->journal;
	struct usage usage = usage_of(object);
	double dropped = 0;

	for (size_t i = 0; i < journal->partition_count; i++)
		dropped += (double)journal->partitions[i]->oldest;
	return (struct readings){{
		{"journal_partitions", "Partitions.", (double)journal->partition_count},
		{"journal_size_bytes", "Room in all partitions.", (double)usage.capacity},
		{"journal_used_bytes", "Room that the records take.", (double)usage.used},
		{"journal_records", "Records that can be read.", (double)usage.total - dropped},
		{"journal_appended_total", "Records appended.", (double)usage.total},
		{"journal_dropped_total", "Records overwritten or expired.", dropped},
	}};
}

static struct readings wheel_readings(const struct shmcoord_object_info *object)
{
	const struct shmcoord_wheel_info *wheel = object->wheel;

	return (struct readings){{
		{"wheel_pending_tasks", "Tasks that have not ended, running ones included.",
		 (double)wheel->pending},
		{"wheel_running_tasks", "Tasks being run.", (double)wheel->running},
		{"wheel_idle_runners", "Runners waiting for a task.", (double)object->waiter_count},
		{"wheel_completed_total", "Runs that succeeded.", (double)wheel->completed},
		{"wheel_errors_total", "Tasks that went to the error queue.",
		 (double)(wheel->errors + wheel->errors_dropped)},
	}};
}

struct readings object_readings(const struct shmcoord_object_info *object, enum metric_class class)
{
	if (class == CLASS_EVERY)
		return common_readings(object);
	if (class == CLASS_JOURNAL && object->journal)
		return journal_readings(object);
	if (class == CLASS_WHEEL && object->wheel)
		return wheel_readings(object);
	if (class == CLASS_HOLDS && !object->journal && !object->wheel)
		return hold_readings(object);
	return (struct readings){0};
}
