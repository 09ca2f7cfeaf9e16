// SPDX-License-Identifier: MIT
// Finding the dead, and burying them. Any number of processes may bury the same
// one at once: each step is a swap that succeeds for one of them, and the index
// is vacated last, so a burier that is killed leaves the rest to the next.
#include "participants/participant.h"

#include "participants/life_lock.h"

#include <stdio.h>

bool sc_participant_dead(struct shmcoord *segment, uint32_t participant, uint32_t life)
{
	return sc_segment_locked(segment, sc_life_byte(participant, life), 1) == 0;
}

bool sc_participant_vacate(struct shmcoord *segment, const struct sc_death *death)
{
	for (;;) {
		uint64_t word = sc_life_word(segment, death->participant);
		if (sc_life_of(word) != death->life || (death->life & 1) == 0)
			return false;
		if (sc_swap64(&segment->header->lives[death->participant - 1], word,
			      (uint64_t)(uint32_t)(death->life + 1) << 32))
			return true;
	}
}

void sc_participant_leave(struct shmcoord *segment)
{
	const struct sc_attachment *self = segment->attachment;
	struct sc_death death = {self->participant, self->life, true};
	segment->upcalls->sweep(segment, &death);
	// If the sweep had to be left to others, make them suspect us.
	if (sc_unburied(segment, &death))
		atomic_store(&segment->header->lives[self->participant - 1],
			     (uint64_t)self->life << 32);
}

enum sc_verdict sc_reap(struct shmcoord *segment, uint32_t participant, enum sc_probe probe)
{
	uint64_t word = sc_life_word(segment, participant);
	struct sc_death death = {participant, sc_life_of(word), false};
	if ((death.life & 1) == 0)
		return SC_BURIED;
	bool marked = (word & FUTEX_OWNER_DIED) != 0;
	bool suspect = sc_life_suspect(word);
	if (participant == sc_self(segment) ||
	    !(marked || probe == SC_PROBE_ALL || (suspect && probe == SC_PROBE_SUSPECTS)))
		return SC_ALIVE;
	if (!sc_participant_dead(segment, participant, death.life))
		return suspect ? SC_SUSPECT : SC_ALIVE;
	segment->upcalls->sweep(segment, &death);
	return sc_unburied(segment, &death) ? SC_SUSPECT : SC_BURIED;
}

unsigned sc_reap_all(struct shmcoord *segment, enum sc_probe probe)
{
	unsigned verdicts = 0;
	uint32_t count = sc_participant_count(segment);
	for (uint32_t participant = 1; participant <= count; participant++)
		if (sc_participant_attached(segment, participant))
			verdicts |= 1U << sc_reap(segment, participant, probe);
	return verdicts;
}

void sc_participant_name(struct shmcoord *segment, uint32_t participant, char *text, size_t size)
{
	const struct sc_participant *record = sc_participant_at(segment, participant);
	if (!record) {
		(void)snprintf(text, size, "another process");
		return;
	}
	char command[65];
	(void)sc_racy_text(command, record->command, sizeof(command));
	(void)snprintf(text, size, "process %d (%s)", sc_peek(&record->pid), command);
}
