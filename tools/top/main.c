// SPDX-License-Identifier: MIT
/* shmcoord-top OPTION... is `shmcoord top OPTION...`, with ncurses linked in. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

extern const struct command top_command;

int main(int argc, char **argv)
{
	const struct command root = {
		.subcommands = (const struct command *const[]){&top_command, NULL},
	};
	char **words = allocated(calloc((size_t)argc + 2, sizeof(*words)));

	memcpy(words + 1, argv, (size_t)argc * sizeof(*words));
	words[0] = argv[0];
	words[1] = "top";
	int status = command_main(&root, argc + 1, words);
	free(words);
	return status;
}
