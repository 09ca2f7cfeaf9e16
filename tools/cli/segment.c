// SPDX-License-Identifier: MIT
/* The framework's use of the library: the chosen segment, failures and ids. */
#include <errno.h>

#include "cli.h"

static struct shmcoord *opened;

int status_of(int64_t result)
{
	if (result >= 0)
		return STATUS_DONE;
	note("%s", shmcoord_last_error());
	return result == -ETIMEDOUT ? STATUS_BUSY : STATUS_FAILED;
}

int segment_try_open(const struct shmcoord_options *options, struct shmcoord **out)
{
	int result = opened ? 0 : shmcoord_open(segment_name, options, &opened);

	*out = opened;
	return result;
}

int segment_open(unsigned flags, struct shmcoord **out)
{
	const struct shmcoord_options options = {.size = sizeof(options), .flags = flags};

	return status_of(segment_try_open(&options, out));
}

void segment_close(void)
{
	shmcoord_close(opened);
	opened = NULL;
}

int snapshot_take(unsigned flags, const char *name, struct shmcoord_snapshot **out)
{
	struct shmcoord *segment = NULL;
	int status = segment_open(flags, &segment);

	return status ? status : status_of(shmcoord_inspect(segment, name, out));
}

int parse_id(const char *text, struct shmcoord_id *out)
{
	if (shmcoord_id_parse(text, out) < 0)
		return usage_error("%s", shmcoord_last_error());
	return STATUS_DONE;
}

struct short_text id_text(const struct shmcoord_id *id)
{
	struct short_text out;

	shmcoord_id_format(id, out.text);
	return out;
}

json_t *json_id(const struct shmcoord_id *id)
{
	return json_string(id_text(id).text);
}
