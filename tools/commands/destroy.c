// SPDX-License-Identifier: MIT
#include <errno.h>

#include "status/status.h"

static bool force;

static size_t report_users(const struct shmcoord_snapshot *snapshot)
{
	size_t users = 0;

	for (size_t i = 0; i < snapshot->object_count; i++)
		users += object_report_users(snapshot->objects[i]);
	/* One that holds nothing at this instant would still lose its segment. */
	return users ? users : report_attached(snapshot);
}

static int require_unused(void)
{
	const struct shmcoord_options options = {.size = sizeof(options),
						 .flags = SHMCOORD_READ_ONLY};
	struct shmcoord_snapshot *snapshot = NULL;
	struct shmcoord *segment = NULL;
	int result = segment_try_open(&options, &segment);

	if (result == 0)
		result = shmcoord_inspect(segment, NULL, &snapshot);
	int status = status_of(result);
	if (result == -EUCLEAN || result == -EPROTO)
		note("there is no telling who uses it; --force destroys it anyway");
	if (result == 0 && report_users(snapshot) > 0)
		status = fail("%s is in use; --force destroys it anyway", snapshot->path);
	shmcoord_snapshot_free(snapshot);
	segment_close();
	return status;
}

static int destroy(const struct arguments *arguments)
{
	int status = force ? STATUS_DONE : require_unused();

	(void)arguments;
	return status ? status : status_of(shmcoord_destroy(segment_name));
}

const struct command destroy_command = {
	.name = "destroy",
	.summary = "remove the segment and all that is in it",
	.options =
		(const struct command_option[]){
			OPTION_FLAG("force", 'f', &force,
				    "even if it is in use or damaged; holders lose their holds"),
			OPTION_END,
		},
	.run = destroy,
};
