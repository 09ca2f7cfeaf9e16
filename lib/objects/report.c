// SPDX-License-Identifier: MIT
#include "objects/report.h"

#include "os/process.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_SIZE ((size_t)64 * 1024)

struct sc_block {
	struct sc_block *next;
	size_t left;
	max_align_t memory[];
};

struct sc_sighting {
	struct shmcoord_process_info *process; // NULL if dead
	uint32_t life;
	bool probed;
	bool asked_if_stopped;
};

int sc_report_begin(struct sc_report *report, struct shmcoord *segment)
{
	*report = (struct sc_report){
		.segment = segment,
		.now = sc_now(segment),
		.pid_namespace = sc_process_namespace("pid"),
		.deserted = sc_segment_locked(segment, SC_LOCK_LIVES, 0) == 0,
		.sightings = calloc(SHMCOORD_PARTICIPANTS_MAX + 1, sizeof(struct sc_sighting)),
	};
	return report->sightings ? 0 : sc_no_memory();
}

void sc_report_end(struct sc_report *report)
{
	free(report->sightings);
	free(report->holders.items);
}

void sc_report_free_blocks(struct sc_block *blocks)
{
	while (blocks) {
		struct sc_block *next = blocks->next;
		free(blocks);
		blocks = next;
	}
}

void *sc_report_allocate(struct sc_report *report, size_t size)
{
	size = (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
	if (!report->blocks || report->blocks->left < size) {
		size_t room = SC_MAX(size, BLOCK_SIZE);
		struct sc_block *block = calloc(1, sizeof(*block) + room);
		if (!block) {
			report->out_of_memory = true;
			return NULL;
		}
		block->next = report->blocks;
		block->left = room;
		report->blocks = block;
	}
	report->blocks->left -= size;
	return (char *)report->blocks->memory + report->blocks->left;
}

const char *sc_report_text(struct sc_report *report, const char *text, size_t limit)
{
	size_t length = 0;
	while (length < limit && sc_racy_load(&text[length]) != '\0')
		length++;
	char *copy = sc_report_allocate(report, length + 1);
	if (copy)
		(void)sc_racy_text(copy, text, length + 1);
	return copy;
}

void sc_report_append(struct sc_report *report, struct sc_list *list, void *item)
{
	if (list->count == list->capacity) {
		size_t capacity = SC_MAX(list->capacity * 2, 16);
		void **items = reallocarray(list->items, capacity, sizeof(*items));
		if (!items) {
			report->out_of_memory = true;
			return;
		}
		list->items = items;
		list->capacity = capacity;
	}
	list->items[list->count++] = item;
}

void *sc_report_array(struct sc_report *report, struct sc_list *list, size_t *count)
{
	void **array = sc_report_allocate(report, list->count * sizeof(*array));
	*count = array ? list->count : 0;
	if (*count > 0)
		memcpy(array, list->items, *count * sizeof(*array));
	list->count = 0;
	return array;
}

static struct shmcoord_process_info *sight(struct sc_report *report, uint32_t participant,
					   uint32_t life)
{
	// One that is still attaching holds nothing, and is left out.
	const struct sc_participant *record = sc_participant_at(report->segment, participant);
	if (!record || atomic_load(&record->life) != life)
		return NULL;
	struct shmcoord_process_info *process = sc_report_allocate(report, sizeof(*process));
	if (process)
		*process = (struct shmcoord_process_info){
			.participant = participant,
			.pid = sc_peek(&record->pid),
			.uid = sc_peek(&record->uid),
			.foreign = sc_peek(&record->pid_namespace) != report->pid_namespace,
			.age = sc_since(sc_peek(&record->attached_at), report->now),
			.command = sc_report_text(report, record->command,
						  sizeof(record->command) - 1),
		};
	return process;
}

struct shmcoord_process_info *sc_report_process(struct sc_report *report, uint32_t participant,
						bool involved)
{
	uint64_t word = sc_life_word(report->segment, participant);
	uint32_t life = sc_life_of(word);
	if ((life & 1) == 0)
		return NULL;
	struct sc_sighting *sighting = &report->sightings[participant];
	if (sighting->life != life)
		*sighting = (struct sc_sighting){.process = sight(report, participant, life),
						 .life = life};
	// A probe takes as long as there are participants, so a bystander's keeper vouches for it.
	if (!sighting->probed && (involved || sc_life_suspect(word) || report->deserted)) {
		sighting->probed = true;
		if (sc_participant_dead(report->segment, participant, life))
			sighting->process = NULL;
	}
	struct shmcoord_process_info *process = sighting->process;
	if (process && involved && !sighting->asked_if_stopped) {
		process->stopped = !process->foreign && sc_process_stopped(process->pid);
		sighting->asked_if_stopped = true;
	}
	return process;
}

struct shmcoord_holder_info *sc_report_holder(struct sc_report *report, const struct sc_ref *ref,
					      const struct sc_hold *hold, struct sc_state state)
{
	if (sc_owner(state) == 0 || sc_deadline(state) <= report->now ||
	    report->segment->before_reboot)
		return NULL;
	const struct shmcoord_process_info *process =
		sc_report_process(report, sc_owner(state), true);
	if (!process && sc_owner(state) != SC_DETACHED)
		return NULL;
	struct shmcoord_holder_info *holder = sc_report_allocate(report, sizeof(*holder));
	if (!holder)
		return NULL;

	bool exact = false;
	int64_t granted_at = sc_hold_granted_at(hold, state, &exact);
	int64_t age = sc_since(SC_MAX(granted_at, sc_peek(&ref->object->created_at)), report->now);
	*holder = (struct shmcoord_holder_info){
		.process = process,
		.age_is_bound = !exact,
		.age = process ? SC_MIN(age, process->age) : age,
		.lease_left = sc_time_left(state, report->now),
	};
	sc_report_append(report, &report->holders, holder);
	return holder;
}
