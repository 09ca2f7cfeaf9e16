// SPDX-License-Identifier: MIT
#include "services/recovery.h"

#include "events/lanes.h"
#include "objects/lifecycle.h"
#include "objects/pins.h"
#include "objects/salvage.h"
#include "segment/timebase.h"
#include "services/expiry.h"

// Returns false if it must be left to a later burier: it could not be pinned, or it is deleted,
// and so keeps its holds, but its users cannot tell that yet.
static bool sweep_object(struct shmcoord *segment, uint32_t index, const struct sc_death *death,
			 bool *deleted)
{
	struct sc_ref ref;
	if (!sc_ref_at(segment, index, &ref))
		return true;
	int result = sc_object_life(ref.state) == SC_OBJECT_LIVE ? sc_pin(&ref) : -EIDRM;
	if (result == 0) {
		const struct sc_kind *kind = sc_kind_of(&ref);
		// A move that was killed after its commit point keeps its seizure, or a user that
		// was stopped on its way in would be let into the original.
		if (sc_queue_deleted(sc_object_queue(&ref)))
			sc_object_condemn(&ref);
		else if (kind)
			kind->sweep(&ref, death);
		sc_object_put(&ref, death);
	}
	bool gone = sc_object_life(atomic_load(&ref.object->state)) == SC_OBJECT_DELETED;
	*deleted |= gone;
	return result == 0 ||
	       (result == -EIDRM && (!gone || sc_queue_deleted(sc_object_queue(&ref))));
}

// Taking the latch repairs what its dead holder left, such as a deletion that has not woken its
// waiters. Returns false while another process is still at that, if the dead had seized an
// object: it may have been replaced, and nobody must be let into it.
static bool repair_structure(struct shmcoord *segment, const struct sc_death *death)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	(void)sc_latch_sweep(segment, &catalogue->latch, death);
	if ((atomic_load(&catalogue->latch.hold.low) & SC_LATCH_ABANDONED) &&
	    sc_structure_try_lock(segment))
		sc_structure_unlock(segment);
	return atomic_load(&catalogue->seizer) != death->participant;
}

static void tidy_structure(struct shmcoord *segment, const struct sc_death *death)
{
	if (!sc_structure_try_lock(segment))
		return;
	struct sc_ref ref;
	uint32_t cursor = 0;
	for (uint32_t index = 0; sc_next_used(segment, death->participant, &cursor, &index);)
		if (sc_ref_at(segment, index, &ref))
			sc_object_reclaim(&ref, death);
	sc_structure_unlock(segment);
}

void sc_recover_from_death(struct shmcoord *segment, const struct sc_death *death)
{
	// Waiters first, so that the queues are mended without them.
	sc_waiter_sweep(segment, death);
	if (!repair_structure(segment, death))
		return;

	bool untidy = false;
	bool complete = true;
	uint32_t cursor = 0;
	for (uint32_t index = 0; sc_next_used(segment, death->participant, &cursor, &index);)
		complete &= sweep_object(segment, index, death, &untidy);
	if (untidy)
		tidy_structure(segment, death);
	sc_expiry_sweep(segment, death);
	if (complete)
		(void)sc_participant_vacate(segment, death);
}

// Nobody is attached, and nobody can attach until the clock is adopted, so nothing
// needs pinning; and if we are killed, the next opener starts again.
static int end_every_hold(struct shmcoord *segment)
{
	int dropped = sc_salvage(segment);
	if (dropped < 0)
		return dropped;
	sc_events_revive(segment);
	sc_event_record(segment, SHMCOORD_EVENT_REBOOTED, &(struct sc_event){.value = dropped});
	struct sc_latch *latch = &sc_catalogue(segment)->latch;
	(void)sc_latch_sweep(segment, latch, NULL);
	// Pages may have reached the disk in any order: have the structure rebuilt.
	sc_latch_abandon(segment, latch);

	struct sc_ref ref;
	for (uint32_t cursor = 0; sc_ref_next(segment, SC_OBJECT_LIVE, &cursor, &ref);) {
		const struct sc_kind *kind = sc_kind_of(&ref);
		if (kind)
			kind->sweep(&ref, NULL);
	}
	sc_expiry_sweep(segment, NULL);
	for (uint32_t participant = 1; participant <= SHMCOORD_PARTICIPANTS_MAX; participant++) {
		struct sc_death death = {participant,
					 sc_life_of(sc_life_word(segment, participant)), false};
		(void)sc_participant_vacate(segment, &death);
	}
	// Another power cut must not mix in pages from before this one.
	return sc_space_sync(segment);
}

int sc_recover_from_reboot(struct shmcoord *segment)
{
	int result = sc_timebase_join(segment);
	segment->before_reboot = result > 0 && sc_read_only(segment);
	if (result <= 0 || sc_read_only(segment))
		return SC_MIN(result, 0);

	struct sc_file file;
	result = sc_segment_file(segment, &file, NULL);
	if (result == 0)
		result = sc_segment_exclude(&file, segment->path);
	if (result < 0)
		return result;
	result = sc_timebase_join(segment);
	if (result > 0) {
		result = end_every_hold(segment);
		if (result == 0)
			result = sc_timebase_adopt(segment);
	}
	(void)sc_file_lock(&file, F_UNLCK, SC_LOCK_EXCLUSIVE, 1);
	return result;
}
