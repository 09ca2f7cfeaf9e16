// SPDX-License-Identifier: MIT
// Becoming a participant: an index, and the lock that shows we are alive.
#include "participants/participant.h"

#include "os/process.h"
#include "participants/life_lock.h"

#include <unistd.h>

// The lock comes before the claim, so a claimed life without its lock is dead. No two joiners
// try for the same life: a slow one could lock the byte of a rival that has since died, and
// keep it from being buried.
static int try_claim(struct shmcoord *segment, const struct sc_file *file, uint32_t participant,
		     bool inherit)
{
	uint64_t word = sc_life_word(segment, participant);
	uint32_t life = sc_life_of(word);
	if ((life & 1) &&
	    !(inherit && sc_file_find_lock(file, sc_life_byte(participant, life), 1, NULL) == 0))
		return 0;
	life = atomic_fetch_add(&segment->header->last_life, 2) | 1;
	// A read lock, which a lifeline can share.
	int64_t byte = sc_life_byte(participant, life);
	if (sc_file_lock(file, F_RDLCK, byte, 1) != 0)
		return errno == EAGAIN || errno == EACCES ? 0 : -ENOLCK;
	sc_raise32(&segment->header->participant_count, participant);
	if (!sc_swap64(&segment->header->lives[participant - 1], word, (uint64_t)life << 32)) {
		(void)sc_file_lock(file, F_UNLCK, byte, 1);
		return 0;
	}
	segment->attachment->participant = participant;
	segment->attachment->life = life;
	return 1;
}

// Locks are taken through a description of their own. Under the fork lock, so
// that no child inherits its descriptor.
static int claim(struct shmcoord *segment, uint32_t inherited)
{
	struct sc_attachment *self = segment->attachment;
	struct sc_file file;
	if (sc_file_reopen(&segment->file, segment->path, O_RDWR, &file) != 0)
		return sc_fail_errno("cannot open %s to attach", segment->path);
	self->anchor = sc_map_anchor(&file);
	int result = self->anchor ? 0 : sc_fail_errno("cannot map %s", segment->path);
	uint32_t last = inherited ? inherited : SHMCOORD_PARTICIPANTS_MAX;
	for (uint32_t index = SC_MAX(inherited, 1); result == 0 && index <= last; index++)
		result = try_claim(segment, &file, index, inherited != 0);
	sc_file_close(&segment->life_file);
	segment->life_file = file;
	if (result == 0)
		return -EUSERS;
	return result < 0 ? result : 0;
}

static void describe(struct shmcoord *segment, struct sc_participant *record)
{
	sc_poke(&record->pid, getpid());
	sc_poke(&record->uid, geteuid());
	sc_poke(&record->pid_namespace, sc_process_namespace("pid"));
	sc_poke(&record->attached_at, sc_now(segment));
	(void)sc_racy_text(record->command, program_invocation_short_name, sizeof(record->command));
	atomic_store(&record->life, segment->attachment->life);
}

int sc_participant_join(struct shmcoord *segment, uint32_t inherited)
{
	struct sc_attachment *self = segment->attachment;
	bool anchored = sc_mapping_holds_locks(segment);
	sc_fork_lock();
	int result = claim(segment, inherited);
	if (result < 0 || anchored)
		sc_file_close(&segment->life_file);
	sc_fork_unlock();

	// Others must see our lock, or they would take us for dead.
	if (result == 0 &&
	    sc_segment_locked(segment, sc_life_byte(self->participant, self->life), 1) != 1)
		result = -ENOLCK;
	if (result == -ENOLCK)
		result = sc_fail_no_locks(segment);
	void *record = NULL;
	if (result == 0)
		result = sc_table_provide(segment, SC_TABLE_PARTICIPANTS, self->participant - 1,
					  &record);
	if (result == 0) {
		describe(segment, record);
		return 0;
	}
	if (!inherited)
		(void)sc_participant_vacate(
			segment, &(struct sc_death){self->participant, self->life, true});
	sc_participant_unanchor(segment);
	return result;
}

void sc_participant_unanchor(struct shmcoord *segment)
{
	struct sc_attachment *self = segment->attachment;
	sc_unmap(self->anchor, SC_ANCHOR_SIZE);
	self->anchor = NULL;
	self->participant = 0;
	sc_fork_lock();
	sc_file_close(&segment->life_file);
	sc_fork_unlock();
}

int sc_participant_lifeline(struct shmcoord *segment)
{
	const struct sc_attachment *self = segment->attachment;
	struct sc_file file;
	struct sc_file lifeline;
	int result = sc_segment_file(segment, &file, NULL);
	if (result < 0)
		return result;
	if (sc_file_reopen(&file, segment->path, O_RDONLY, &lifeline) == 0 &&
	    sc_file_lock(&lifeline, F_RDLCK, sc_life_byte(self->participant, self->life), 1) == 0)
		return lifeline.descriptor;
	sc_file_close(&lifeline);
	return sc_fail_errno("cannot make a lifeline to %s", segment->path);
}

void sc_participant_arm(struct shmcoord *segment, struct sc_exit_notice *notice)
{
	static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the futex is the low half");
	const struct sc_attachment *self = segment->attachment;
	_Atomic uint64_t *word = &segment->header->lives[self->participant - 1];
	uint32_t thread = sc_exit_notice_arm(notice, (void *)word, (void *)&segment->header->bell);
	atomic_store(word, (uint64_t)self->life << 32 | thread);
}
