// SPDX-License-Identifier: MIT
#include <string.h>

#include "cli/cli.h"
#include "completion/complete.h"

#define COMMAND(name) extern const struct command name##_command;
#include "commands.def"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.def"
#undef COMMAND
	NULL,
};

static const struct command shmcoord_command = {
	.name = "shmcoord",
	.summary = "coordinate processes through shared memory, safely when any is killed",
	.details = "Durations read like 500ms, 1.5s, 2m or 1h30m; a bare number is seconds.\n"
		   "Sizes read like 64K or 4MiB.\n"
		   "Exit status: 0 done; 1 refused or failed; 2 wrong usage; 75 still busy.\n",
	.subcommands = commands,
};

int main(int argc, char **argv)
{
	if (argc < 2 || strcmp(argv[1], COMPLETE_OPTION) != 0)
		return command_main(&shmcoord_command, argc, argv);
	complete(&shmcoord_command, argv + 2, (size_t)argc - 2);
	segment_close();
	return output_flush();
}
