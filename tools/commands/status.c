// SPDX-License-Identifier: MIT
#include "status/cycles.h"
#include "status/status.h"

static bool as_json;

static void print_json(const struct shmcoord_snapshot *snapshot,
		       const struct shmcoord_object_info *only, const struct cycle *cycles)
{
	if (!only) {
		snapshot_print_json(snapshot, cycles_json(cycles));
		return;
	}
	json_t *json = object_json(only);
	json_object_set_new(json, "cycles", cycles_json(cycles));
	json_print(json);
}

static void print_text(const struct shmcoord_snapshot *snapshot,
		       const struct shmcoord_object_info *only, const struct cycle *cycles)
{
	if (only)
		object_print(only, true);
	else
		snapshot_print(snapshot);
	cycles_print(cycles);
}

static int show_status(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	struct shmcoord_snapshot *snapshot = NULL;
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_READ_ONLY, &segment);

	if (status == STATUS_DONE)
		status = status_of(shmcoord_inspect(segment, name, &snapshot));
	if (status != STATUS_DONE)
		return status;
	const struct shmcoord_object_info *only = name ? snapshot->objects[0] : NULL;
	struct survey survey = survey_take(segment, snapshot, only);
	(as_json ? print_json : print_text)(snapshot, only, survey.cycles);
	survey_free(&survey);
	shmcoord_snapshot_free(snapshot);
	return STATUS_DONE;
}

const struct command status_command = {
	.name = "status",
	.summary = "show who holds what, and who waits",
	.details = "With NAME it shows that object alone, with its totals. It ends by naming any\n"
		   "cycle of processes that wait on each other.\n"
		   "It writes nothing and waits for nobody.\n",
	.operands = {"[NAME]"},
	.options = (const struct command_option[]){OPTION_JSON(&as_json), OPTION_END},
	.run = show_status,
};
