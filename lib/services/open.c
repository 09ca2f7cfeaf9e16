// SPDX-License-Identifier: MIT
// Opening and closing a segment, which brings every layer together.
#include "objects/lifecycle.h"
#include "objects/pins.h"
#include "primitives/kinds.h"
#include "segment/name.h"
#include "segment/timebase.h"
#include "services/expiry.h"
#include "services/keeper.h"
#include "services/open.h"
#include "services/recovery.h"
#include "services/service.h"

// Each further attempt means that the segment was destroyed as we opened it.
#define OPEN_ATTEMPTS 16

// Every index is taken, and we need one to bury anybody. So take over a dead one's,
// along with its holds, and bury that.
static int join_full_segment(struct shmcoord *segment)
{
	for (uint32_t participant = 1; participant <= SHMCOORD_PARTICIPANTS_MAX; participant++) {
		uint64_t word = sc_life_word(segment, participant);
		if (!sc_life_suspect(word) ||
		    !sc_participant_dead(segment, participant, sc_life_of(word)))
			continue;
		int result = sc_participant_join(segment, participant);
		if (result == 0) {
			sc_recover_from_death(
				segment,
				&(struct sc_death){participant, segment->attachment->life, false});
			sc_participant_unanchor(segment);
			result = sc_participant_join(segment, 0);
		}
		if (result != -EUSERS)
			return result;
	}
	return sc_fail(ENOSPC, "%d handles are already attached to %s, which is the limit",
		       SHMCOORD_PARTICIPANTS_MAX, segment->path);
}

static int join(struct shmcoord *segment)
{
	int result = sc_recover_from_reboot(segment);
	if (result == 0)
		result = sc_segment_guard_name(segment);
	if (result < 0)
		return result;
	// The dead of a copied segment were never marked, nor were those without a keeper.
	bool alone = sc_segment_locked(segment, SC_LOCK_LIVES, 0) == 0;
	result = sc_participant_join(segment, 0);
	if (result == -EUSERS)
		result = join_full_segment(segment);
	if (result < 0)
		return result;
	sc_pins_reset(segment);
	sc_timebase_note(segment);
	if (alone)
		(void)sc_reap_all(segment, SC_PROBE_ALL);
	result = segment->flags & SHMCOORD_NO_THREAD ? 0 : sc_keeper_start(segment);
	if (result < 0) {
		sc_participant_leave(segment);
		sc_participant_unanchor(segment);
	}
	return result;
}

static int attach(struct shmcoord *segment)
{
	if (sc_read_only(segment))
		return sc_fail_read_only();
	struct sc_attachment *self = segment->attachment;
	(void)pthread_mutex_lock(&self->attaching);
	int result = 0;
	if (atomic_load(&self->tag) == 0) {
		result = join(segment);
		if (result == 0)
			atomic_store(&self->tag,
				     (uint64_t)++segment->attachments << 32 | self->participant);
		else
			sc_segment_drop_name(segment);
	}
	(void)pthread_mutex_unlock(&self->attaching);
	return result;
}

const struct sc_upcalls sc_upcalls = {
	.attach = attach,
	.sweep = sc_recover_from_death,
	.end_all_use = sc_end_all_use,
	.kind = sc_kind_find,
};

int shmcoord_open(const char *segment, const struct shmcoord_options *options,
		  struct shmcoord **out)
{
	if (!out)
		return sc_null_argument();
	int result = -EIDRM;
	for (int attempt = 0; result == -EIDRM && attempt < OPEN_ATTEMPTS; attempt++) {
		struct shmcoord *handle = NULL;
		result = sc_segment_open(segment, options, &sc_upcalls, &handle);
		if (result < 0)
			break;
		result = sc_read_only(handle) ? sc_recover_from_reboot(handle) : attach(handle);
		if (result == 0)
			*out = handle;
		else
			sc_segment_close(handle);
	}
	return result;
}

int shmcoord_start_thread(struct shmcoord *segment)
{
	int result = sc_enter(segment);
	if (result < 0 || !(segment->flags & SHMCOORD_NO_THREAD))
		return result;
	// The flag goes first, since the keeper reads it.
	segment->flags &= ~SHMCOORD_NO_THREAD;
	result = sc_keeper_start(segment);
	if (result < 0)
		segment->flags |= SHMCOORD_NO_THREAD;
	return result;
}

void shmcoord_close(struct shmcoord *segment)
{
	if (!segment)
		return;
	if (atomic_load(&segment->attachment->tag) != 0) {
		sc_services_stop(segment);
		sc_timebase_note(segment);
		if (segment->flags & SHMCOORD_NO_THREAD)
			sc_participant_leave(segment);
		else
			sc_keeper_stop_and_leave(segment);
		atomic_store(&segment->attachment->tag, 0);
		sc_participant_unanchor(segment);
	}
	sc_segment_close(segment);
}

int shmcoord_tick(struct shmcoord *segment)
{
	int result = sc_enter(segment);
	if (result < 0)
		return result;
	(void)sc_reap_all(segment, SC_PROBE_SUSPECTS);
	sc_expiry_tick(segment);
	if (sc_peek(&sc_catalogue(segment)->deleted_count) != 0 && sc_structure_try_lock(segment)) {
		sc_object_reclaim_all(segment);
		sc_structure_unlock(segment);
	}
	struct sc_file file;
	struct stat status;
	if (sc_segment_file(segment, &file, &status) == 0 && status.st_nlink == 0)
		return sc_fail(ENOLINK,
			       "%s was removed while in use, so nobody can join; close it "
			       "everywhere, and open it again",
			       segment->path);
	return 0;
}

int shmcoord_sync(struct shmcoord *segment)
{
	int result = sc_enter(segment);
	if (result < 0)
		return result;
	sc_timebase_note(segment);
	result = sc_space_sync(segment);
	return result < 0 ? result : sc_name_sync(segment->path);
}

const char *shmcoord_path(struct shmcoord *segment)
{
	return segment ? segment->path : "";
}

int shmcoord_set_command(struct shmcoord *segment, const char *command)
{
	int result = command ? sc_enter(segment) : sc_null_argument();
	if (result < 0)
		return result;
	struct sc_participant *record = sc_participant_at(segment, sc_self(segment));
	if (!record)
		return sc_damaged("a participant has no record");
	(void)sc_racy_text(record->command, command, sizeof(record->command));
	return 0;
}

int shmcoord_lifeline(struct shmcoord *segment)
{
	int result = sc_enter(segment);
	return result < 0 ? result : sc_participant_lifeline(segment);
}
