/* SPDX-License-Identifier: MIT */
/* The calls on a segment, and on objects by name. */
#include <string.h>

#include "exercise.h"

#define COMMAND_MAX 191

/* More than a segment keeps, so a reader that gets this many would never finish. */
#define EVENTS_MAX 100000

void consume(const void *data, size_t size)
{
	static char copy[SHMCOORD_RECORD_MAX];
	static void *(*volatile copy_bytes)(void *, const void *, size_t) = memcpy;

	expect(size <= sizeof(copy));
	if (size > 0)
		copy_bytes(copy, data, size);
}

void consume_text(const char *text, size_t longest)
{
	expect(text && strlen(text) <= longest);
}

static void consume_process(const struct shmcoord_process_info *process)
{
	expect(process != NULL);
	consume_text(process->command, COMMAND_MAX);
}

static void consume_object(const struct shmcoord_object_info *info)
{
	consume_text(info->name, SHMCOORD_NAME_MAX);
	consume(info->counters, sizeof(*info->counters));
	for (size_t i = 0; i < info->holder_count; i++) {
		if (info->holders[i]->process)
			consume_process(info->holders[i]->process);
		if (info->holders[i]->label)
			consume_text(info->holders[i]->label, SHMCOORD_LOCKER_MAX);
	}
	for (size_t i = 0; i < info->waiter_count; i++)
		consume_process(info->waiters[i]->process);
	for (size_t i = 0; i < info->label_count; i++)
		consume_text(info->labels[i], SHMCOORD_LABEL_SIZE - 1);
	expect((info->kind == SHMCOORD_KIND_JOURNAL) == (info->journal != NULL));
	for (size_t i = 0; info->journal && i < info->journal->partition_count; i++)
		if (info->journal->partitions[i]->writer)
			consume_process(info->journal->partitions[i]->writer);
	expect((info->kind == SHMCOORD_KIND_WHEEL) == (info->wheel != NULL));
	if (info->wheel)
		consume_text(info->wheel->name, SHMCOORD_NAME_MAX);
}

static void inspect(struct shmcoord *segment, const char *name)
{
	struct shmcoord_snapshot *snapshot = NULL;

	if (shmcoord_inspect(segment, name, &snapshot) != 0)
		return;
	for (size_t i = 0; i < snapshot->process_count; i++)
		consume_process(snapshot->processes[i]);
	for (size_t i = 0; i < snapshot->object_count; i++)
		consume_object(snapshot->objects[i]);
	shmcoord_snapshot_free(snapshot);
}

static void read_events(struct shmcoord *segment)
{
	struct shmcoord_events *events = NULL;
	const struct shmcoord_event *event = NULL;

	if (shmcoord_events_open(segment, SHMCOORD_OLDEST, &events) != 0)
		return;
	for (int count = 0; shmcoord_events_read(events, SHMCOORD_MS(1), &event) == 1; count++) {
		expect(count < EVENTS_MAX);
		consume_text(event->name, SHMCOORD_NAME_MAX);
		consume_text(event->command, COMMAND_MAX);
	}
	(void)shmcoord_events_lost(events);
	shmcoord_events_close(events);
}

static void consume_fault(const char *fault, void *context)
{
	(void)context;
	consume(fault, strlen(fault));
}

int look_at(struct shmcoord *segment)
{
	void *dump = NULL;
	size_t size = 0;

	inspect(segment, NULL);
	read_events(segment);
	if (shmcoord_dump(segment, NULL, &dump, &size) == 0)
		expect(shmcoord_dump_verify(dump, size) >= 0);
	shmcoord_dump_free(dump);
	return shmcoord_check(segment, consume_fault, NULL);
}

void restructure(struct shmcoord *segment, const char *name)
{
	struct shmcoord_mutex *mutex = NULL;
	uint64_t memory = 0;
	int64_t time = 0;

	inspect(segment, name);
	(void)shmcoord_object_idle_time(segment, name, &time);
	(void)shmcoord_object_ttl(segment, name, &time);
	(void)shmcoord_object_memory(segment, name, &memory);
	(void)shmcoord_object_touch(segment, name);
	(void)shmcoord_trace(segment, name, true);
	(void)shmcoord_mutex_open(segment, "new", 0, &mutex);
	(void)shmcoord_object_copy(segment, name, NULL, "copy", SHMCOORD_REPLACE);
	(void)shmcoord_object_delete(segment, name, SHMCOORD_IF_UNUSED);
	(void)shmcoord_object_rename(segment, name, "new", SHMCOORD_REPLACE | SHMCOORD_FORCE);
	(void)shmcoord_object_expire(segment, "new", SHMCOORD_MS(1), 0);
	shmcoord_mutex_close(mutex);
	sandbox_pass_time(SHMCOORD_MS(100));
	(void)shmcoord_tick(segment);
}
