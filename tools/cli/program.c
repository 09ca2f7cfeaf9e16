// SPDX-License-Identifier: MIT
/* What happens before and after every command. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"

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

int command_main(const struct command *root, int argc, char **argv)
{
	reserve_standard_streams();
	json_set_alloc_funcs(allocate, free);
	int status = command_dispatch(root, argc, argv);
	int output_status = output_flush();

	segment_close();
	return status != STATUS_DONE ? status : output_status;
}
