// SPDX-License-Identifier: MIT
// Snapshots. Nothing here writes to the segment or waits for anyone.
#include "objects/directory.h"
#include "objects/handle.h"
#include "objects/pins.h"
#include "objects/report.h"

#include <stdlib.h>
#include <string.h>

struct snapshot {
	struct shmcoord_snapshot public;
	struct sc_block *blocks;
};

struct queued {
	uint32_t queue;
	uint32_t participant;
	uint32_t count;
	bool asynchronous;
	uint64_t ticket;
	int64_t since;
};

struct inspection {
	struct sc_report report;
	struct queued *queued; // every waiter, by queue and ticket
	size_t queued_count;
	struct sc_list objects;
	struct sc_list scratch;
};

static int by_place(const void *left, const void *right)
{
	const struct queued *a = left;
	const struct queued *b = right;
	if (a->queue != b->queue)
		return a->queue < b->queue ? -1 : 1;
	return (a->ticket > b->ticket) - (a->ticket < b->ticket);
}

static int gather_waiters(struct inspection *inspection)
{
	struct shmcoord *segment = inspection->report.segment;
	size_t room = sc_waiter_count(segment);
	inspection->queued = calloc(room + 1, sizeof(struct queued));
	if (!inspection->queued)
		return sc_no_memory();
	uint32_t index = 0;
	for (const struct sc_waiter *waiter;
	     inspection->queued_count < room && (waiter = sc_waiter_next(segment, 0, &index));) {
		uint64_t word = atomic_load(&waiter->word);
		inspection->queued[inspection->queued_count] = (struct queued){
			.queue = sc_waiter_queue(word),
			.participant = sc_waiter_owner(word),
			.count = atomic_load(&waiter->count),
			.asynchronous = (atomic_load(&waiter->flags) & SC_WAITER_ASYNC) != 0,
			.ticket = atomic_load(&waiter->ticket),
			.since = atomic_load(&waiter->since),
		};
		inspection->queued_count += atomic_load(&waiter->word) == word;
	}
	qsort(inspection->queued, inspection->queued_count, sizeof(struct queued), by_place);
	return 0;
}

static size_t first_in_queue(const struct inspection *inspection, uint32_t queue)
{
	size_t low = 0;
	for (size_t high = inspection->queued_count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (inspection->queued[middle].queue < queue)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void describe_waiters(struct inspection *inspection, const struct sc_ref *ref)
{
	struct sc_report *report = &inspection->report;
	uint32_t queue = sc_queue_id(ref->segment, sc_object_queue(ref));
	for (size_t i = first_in_queue(inspection, queue);
	     i < inspection->queued_count && inspection->queued[i].queue == queue; i++) {
		const struct queued *queued = &inspection->queued[i];
		const struct shmcoord_process_info *process =
			sc_report_process(report, queued->participant, true);
		struct shmcoord_waiter_info *waiter =
			process ? sc_report_allocate(report, sizeof(*waiter)) : NULL;
		if (!waiter)
			continue;
		*waiter = (struct shmcoord_waiter_info){
			.process = process,
			.count = queued->count,
			.asynchronous = queued->asynchronous,
			.age = sc_since(queued->since, report->now),
		};
		sc_report_append(report, &inspection->scratch, waiter);
	}
	report->info->waiters =
		sc_report_array(report, &inspection->scratch, &report->info->waiter_count);
}

static void describe_record(struct sc_report *report, const struct sc_ref *ref, const char *name)
{
	const struct sc_object *object = ref->object;
	*report->counters = (struct shmcoord_counters){
		.waits = sc_peek(&object->counters.waits),
		.wait_time = sc_peek(&object->counters.wait_time),
		.timeouts = sc_peek(&object->counters.timeouts),
		.expiries = sc_peek(&object->counters.expiries),
		.deaths = sc_peek(&object->counters.deaths),
	};
	*report->info = (struct shmcoord_object_info){
		.name = sc_report_text(report, name, SHMCOORD_NAME_MAX),
		.kind = (enum shmcoord_kind)sc_object_kind(ref->state),
		.traced = (sc_peek(&sc_object_queue(ref)->gate) & SC_GATE_TRACED) != 0,
		.memory = sc_object_memory(ref),
		.age = sc_since(sc_peek(&object->created_at), report->now),
		.ttl = sc_object_ttl(ref, report->now),
		.counters = report->counters,
	};
}

// An object that is deleted meanwhile is left out, whatever was read of it.
static int describe(struct inspection *inspection, const struct sc_ref *ref)
{
	struct sc_report *report = &inspection->report;
	char name[SHMCOORD_NAME_MAX + 1];
	const struct sc_kind *kind = sc_kind_of(ref);
	if (!kind || !sc_directory_name(ref, name))
		return sc_ref_current(ref) ? sc_damaged("an object has no kind or no name") : 0;
	struct shmcoord_object_info *info = sc_report_allocate(report, sizeof(*info));
	report->info = info;
	report->counters = sc_report_allocate(report, sizeof(*report->counters));
	if (!info || !report->counters)
		return sc_no_memory();

	describe_record(report, ref, name);
	int result = kind->describe(ref, report);
	info->holders = sc_report_array(report, &report->holders, &info->holder_count);
	info->available = (int32_t)((int64_t)info->permits - (int64_t)info->holder_count);
	describe_waiters(inspection, ref);
	atomic_thread_fence(memory_order_acquire);
	if (!sc_ref_current(ref) || info->ttl == 0)
		return 0;
	sc_report_append(report, &inspection->objects, info);
	return report->out_of_memory ? sc_no_memory() : result;
}

static int by_name(const void *left, const void *right)
{
	return strcmp((*(struct shmcoord_object_info *const *)left)->name,
		      (*(struct shmcoord_object_info *const *)right)->name);
}

static int describe_all(struct inspection *inspection)
{
	struct sc_ref ref;
	int result = 0;
	for (uint32_t cursor = 0;
	     result == 0 && sc_ref_next(inspection->report.segment, SC_OBJECT_LIVE, &cursor, &ref);)
		result = describe(inspection, &ref);
	if (result == 0 && inspection->objects.count > 1)
		qsort(inspection->objects.items, inspection->objects.count, sizeof(void *),
		      by_name);
	return result;
}

static int describe_one(struct inspection *inspection, const char *name, struct sc_ref *ref)
{
	int result = 0;
	while (result == 0 && inspection->objects.count == 0) {
		result = sc_object_find(inspection->report.segment, name, ref);
		if (result == 0)
			result = describe(inspection, ref);
	}
	return result;
}

static void describe_segment(struct inspection *inspection, const struct sc_ref *only,
			     struct shmcoord_snapshot *snapshot)
{
	struct sc_report *report = &inspection->report;
	struct shmcoord *segment = report->segment;
	for (uint32_t participant = 1; participant <= sc_participant_count(segment);
	     participant++) {
		struct shmcoord_process_info *process =
			!only || sc_used_by(only, participant)
				? sc_report_process(report, participant, false)
				: NULL;
		if (process)
			sc_report_append(report, &inspection->scratch, process);
	}
	snapshot->processes =
		sc_report_array(report, &inspection->scratch, &snapshot->process_count);
	snapshot->objects = sc_report_array(report, &inspection->objects, &snapshot->object_count);

	uint32_t pages = sc_space_end(segment, NULL);
	uint32_t free_pages = sc_peek(&sc_catalogue(segment)->free_page_count);
	snapshot->path = sc_report_text(report, segment->path, SIZE_MAX / 2);
	snapshot->format = segment->identity.format;
	snapshot->memory = sc_bytes_of(pages - SC_MIN(free_pages, pages));
	snapshot->max_size = sc_bytes_of(segment->identity.max_pages);
	struct sc_file file;
	struct stat status;
	if (sc_segment_file(segment, &file, &status) == 0) {
		snapshot->mode = status.st_mode & 07777;
		snapshot->uid = status.st_uid;
		snapshot->gid = status.st_gid;
		snapshot->orphaned = status.st_nlink == 0;
	}
}

static int fill(struct inspection *inspection, const char *name, struct snapshot **out)
{
	struct sc_ref ref;
	int result = gather_waiters(inspection);
	if (result == 0)
		result = name ? describe_one(inspection, name, &ref) : describe_all(inspection);
	if (result != 0)
		return result;
	*out = sc_report_allocate(&inspection->report, sizeof(**out));
	if (*out)
		describe_segment(inspection, name ? &ref : NULL, &(*out)->public);
	return *out && !inspection->report.out_of_memory ? 0 : sc_no_memory();
}

int shmcoord_inspect(struct shmcoord *segment, const char *name, struct shmcoord_snapshot **out)
{
	if (!segment || !out)
		return sc_null_argument();
	if (sc_destroyed(segment))
		return sc_fail_destroyed();
	struct inspection inspection = {0};
	struct snapshot *snapshot = NULL;
	int result = sc_report_begin(&inspection.report, segment);
	if (result == 0)
		result = fill(&inspection, name, &snapshot);
	sc_report_end(&inspection.report);
	free(inspection.queued);
	free(inspection.objects.items);
	free(inspection.scratch.items);
	if (result != 0) {
		sc_report_free_blocks(inspection.report.blocks);
		return result;
	}
	snapshot->blocks = inspection.report.blocks;
	*out = &snapshot->public;
	return 0;
}

void shmcoord_snapshot_free(struct shmcoord_snapshot *snapshot)
{
	if (snapshot)
		sc_report_free_blocks(SC_CONTAINER(snapshot, struct snapshot, public)->blocks);
}
