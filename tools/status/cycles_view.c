// SPDX-License-Identifier: MIT
/* Confirming cycles, and showing them. */
#include <stdlib.h>
#include <string.h>

#include "cycles.h"
#include "status.h"

static bool still_waits(const struct link *link, const struct shmcoord_snapshot *later)
{
	const struct shmcoord_object_info *object = snapshot_find(later, link->object->name);

	if (!object || object->counters->grants != link->object->counters->grants)
		return false;
	for (size_t i = 0; i < object->waiter_count; i++)
		if (object->waiters[i]->process->participant == link->process->participant)
			return true;
	return false;
}

/* A snapshot is not of one moment, so among busy processes it can show a cycle that never was. */
static bool lasts(const struct cycle *cycle, const struct shmcoord_snapshot *later)
{
	for (size_t i = 0; i < cycle->length; i++)
		if (cycle->links[i].object && !still_waits(&cycle->links[i], later))
			return false;
	return true;
}

static bool passes_through(const struct cycle *cycle, const char *name)
{
	for (size_t i = 0; i < cycle->length; i++)
		if (cycle->links[i].object && strcmp(cycle->links[i].object->name, name) == 0)
			return true;
	return false;
}

struct survey survey_take(struct shmcoord *segment, const struct shmcoord_snapshot *snapshot,
			  const struct shmcoord_object_info *only)
{
	struct survey survey = {0};
	struct shmcoord_snapshot *later = NULL;

	if (only && (!only->waiter_count || shmcoord_inspect(segment, NULL, &survey.whole) < 0))
		return survey;
	survey.cycles = cycles_find(only ? survey.whole : snapshot);
	bool looked_again = survey.cycles && shmcoord_inspect(segment, NULL, &later) == 0;
	for (struct cycle **place = &survey.cycles; *place;) {
		struct cycle *cycle = *place;

		if (looked_again && lasts(cycle, later) &&
		    (!only || passes_through(cycle, only->name))) {
			place = &cycle->next;
		} else {
			*place = cycle->next;
			free(cycle);
		}
	}
	shmcoord_snapshot_free(later);
	return survey;
}

void survey_free(struct survey *survey)
{
	cycles_free(survey->cycles);
	shmcoord_snapshot_free(survey->whole);
}

static int32_t next_pid(const struct cycle *cycle, size_t index)
{
	return cycle->links[(index + 1) % cycle->length].process->pid;
}

static void print_link(const struct cycle *cycle, size_t index)
{
	const struct link *link = &cycle->links[index];
	char *who = process_text(link->process);

	print_safe("%*s%s\n", STATUS_INDENT, "", who);
	if (link->object)
		print_safe("%*swaits for '%s', held by pid %d\n", 2 * STATUS_INDENT, "",
			   link->object->name, next_pid(cycle, index));
	else
		printf("%*swaits for its command, and so for pid %d\n", 2 * STATUS_INDENT, "",
		       next_pid(cycle, index));
	free(who);
}

void cycles_print(const struct cycle *cycles)
{
	for (const struct cycle *cycle = cycles; cycle; cycle = cycle->next) {
		printf("\n%s%s%s\n", style(STYLE_WARNING),
		       cycle->certain ? "Deadlock: these processes wait in a cycle."
				      : "These processes wait in a cycle, unless another of their "
					"threads releases.",
		       style(STYLE_PLAIN));
		for (size_t i = 0; i < cycle->length; i++)
			print_link(cycle, i);
	}
}

json_t *cycles_json(const struct cycle *cycles)
{
	json_t *json = json_array();

	for (const struct cycle *cycle = cycles; cycle; cycle = cycle->next) {
		json_t *processes = json_array();

		for (size_t i = 0; i < cycle->length; i++) {
			const struct link *link = &cycle->links[i];
			json_t *process = process_json(link->process);

			json_object_set_new(process, "waits_for",
					    json_text(link->object ? link->object->name : NULL));
			json_array_append_new(processes, process);
		}
		json_array_append_new(json, json_pack("{sb so}", "certain", cycle->certain,
						      "processes", processes));
	}
	return json;
}
