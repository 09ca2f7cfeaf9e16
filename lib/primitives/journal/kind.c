// SPDX-License-Identifier: MIT
// What the segment does to journals: sweeping, deleting, describing and checking.
#include "primitives/journal/journal.h"

#include "objects/report.h"

#include <string.h>

// The page may be from before the journal existed, so none of it but the ring is believed.
static void revive(const struct sc_ref *ref, const struct sc_partitions *partitions, uint32_t index)
{
	struct sc_partition *partition = &partitions->at[index];
	memset(&partition->latch, 0, sizeof(partition->latch));
	memset(&partition->bell.queue, 0, sizeof(partition->bell.queue));
	if (sc_queue_deleted(sc_object_queue(ref)))
		sc_queue_condemn(ref->segment, &partition->latch.queue);
	struct sc_ring ring = sc_partition_ring(partitions, index);
	sc_ring_recover(&ring);
}

static void sweep(const struct sc_ref *ref, const struct sc_death *death)
{
	struct sc_partitions partitions;
	(void)sc_partitions_map(&partitions, ref);
	for (uint32_t i = 0; i < partitions.count; i++) {
		if (!death) {
			revive(ref, &partitions, i);
			continue;
		}
		(void)sc_latch_sweep(ref->segment, &partitions.at[i].latch, death);
		// It may have died between a commit and its ring.
		if (!death->orderly)
			sc_bell_ring(ref->segment, &partitions.at[i].bell);
	}
}

static void condemn(const struct sc_ref *ref)
{
	struct sc_partitions partitions;
	(void)sc_partitions_map(&partitions, ref);
	for (uint32_t i = 0; i < partitions.count; i++) {
		sc_queue_condemn(ref->segment, &partitions.at[i].latch.queue);
		sc_bell_ring(ref->segment, &partitions.at[i].bell);
	}
}

static int describe_partition(const struct sc_partitions *partitions, uint32_t index,
			      struct sc_report *report, struct shmcoord_partition_info *info)
{
	struct sc_ring ring = sc_partition_ring(partitions, index);
	struct sc_ring_bounds bounds;
	int result = sc_ring_bounds(&ring, &bounds);
	if (result < 0)
		return result;
	uint32_t writer = sc_owner(sc_hold_read(&partitions->at[index].latch.hold));
	*info = (struct shmcoord_partition_info){
		.oldest = bounds.oldest,
		.newest = bounds.next - 1,
		.used = bounds.used,
		.writer = sc_report_process(report, writer, true),
	};
	return 0;
}

static int describe(const struct sc_ref *ref, struct sc_report *report)
{
	struct sc_partitions partitions;
	int result = sc_partitions_map(&partitions, ref);
	if (result < 0)
		return result;
	struct shmcoord_journal_info *info = sc_report_allocate(report, sizeof(*info));
	struct shmcoord_partition_info *each =
		sc_report_allocate(report, partitions.count * sizeof(*each));
	const struct shmcoord_partition_info **list =
		sc_report_allocate(report, partitions.count * sizeof(void *));
	if (!info || !each || !list)
		return sc_no_memory();
	const struct sc_ring_shape *shape = &partitions.first.shape;
	*info = (struct shmcoord_journal_info){
		.id = partitions.id,
		.partition_size = shape->size,
		.capacity = shape->capacity,
		.ttl = shape->ttl != 0 ? shape->ttl : SHMCOORD_FOREVER,
		.record_max = partitions.record_max,
		.partition_count = partitions.count,
		.partitions = list,
	};
	report->info->journal = info;
	for (uint32_t i = 0; result == 0 && i < partitions.count; i++) {
		list[i] = &each[i];
		result = describe_partition(&partitions, i, report, &each[i]);
	}
	return result;
}

static void check(const struct sc_ref *ref, struct sc_checker *checker)
{
	struct sc_partitions partitions;
	if (sc_partitions_map(&partitions, ref) < 0)
		sc_fault(checker, "its settings do not fit its memory");
	sc_check_queue(checker, sc_object_queue(ref));
	for (uint32_t i = 0; i < partitions.count && !ref->segment->before_reboot; i++) {
		struct sc_ring ring = sc_partition_ring(&partitions, i);
		const char *fault = sc_ring_fault(&ring);
		if (fault)
			sc_fault(checker, "in partition %u, %s", i, fault);
		sc_check_latch(checker, ref, &partitions.at[i].latch);
	}
}

const struct sc_kind sc_journal_kind = {
	.sweep = sweep,
	.condemn = condemn,
	.describe = describe,
	.check = check,
	.transfer = &sc_journal_transfer,
};
