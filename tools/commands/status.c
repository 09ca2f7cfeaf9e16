// SPDX-License-Identifier: MIT
#include "status/status.h"

static bool as_json;

static int show_status(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	struct shmcoord_snapshot *snapshot = NULL;
	int status = snapshot_take(SHMCOORD_READ_ONLY, name, &snapshot);

	if (status != STATUS_DONE)
		return status;
	if (as_json)
		json_print(name ? object_json(snapshot->objects[0]) : snapshot_json(snapshot));
	else if (name)
		object_print(snapshot->objects[0], true);
	else
		snapshot_print(snapshot);
	shmcoord_snapshot_free(snapshot);
	return STATUS_DONE;
}

const struct command status_command = {
	.name = "status",
	.summary = "show who holds what, and who waits",
	.details = "With NAME it shows that object alone, with its totals.\n"
		   "It writes nothing and waits for nobody.\n",
	.operands = {"[NAME]"},
	.options = (const struct command_option[]){OPTION_JSON(&as_json), OPTION_END},
	.run = show_status,
};
