// SPDX-License-Identifier: MIT
#include "cli/cli.h"

static int sync_segment(const struct arguments *arguments)
{
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_EXISTING | SHMCOORD_NO_THREAD, &segment);

	(void)arguments;
	return status ? status : status_of(shmcoord_sync(segment));
}

const struct command sync_command = {
	.name = "sync",
	.summary = "write the segment out to its disk",
	.details = "What it holds now, and is not changed later, then survives a power cut.\n"
		   "A segment in memory, as under /dev/shm, survives no reboot.\n",
	.run = sync_segment,
};
