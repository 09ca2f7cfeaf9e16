// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"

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

/*
 * A file opened under the number of a closed standard stream would receive our
 * output. These stand-ins fail every read and write, and CMD does not inherit them.
 */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
			_exit(STATUS_FAILED);
}

static void *allocate(size_t size)
{
	return allocated(malloc(size));
}

int main(int argc, char **argv)
{
	reserve_standard_streams();
	json_set_alloc_funcs(allocate, free);
	int status = command_dispatch(&shmcoord_command, argc, argv);
	int output_status = output_flush();

	segment_close();
	return status != STATUS_DONE ? status : output_status;
}
