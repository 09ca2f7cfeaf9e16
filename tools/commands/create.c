// SPDX-License-Identifier: MIT
#include <grp.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/measure.h"

#define MODE_OWNER 0600
#define MODE_GROUP 0660
#define PAGE_SIZE_MAX 65536

static struct {
	const char *mode;
	const char *group;
	int64_t size;
} chosen;

static int parse_mode(const char *text, uint32_t *out)
{
	char *end = NULL;
	unsigned long mode = strtoul(text, &end, 8);

	if (end == text || end[strspn(end, " \t\r\n")] || mode > 0777)
		return usage_error("--mode: '%s' is not an octal mode like 660", text);
	if ((mode & MODE_OWNER) != MODE_OWNER)
		return usage_error("--mode: %s does not let the owner read and write", text);
	*out = (uint32_t)mode;
	return STATUS_DONE;
}

static int parse_group(const char *text, uint32_t *out)
{
	const struct group *group = getgrnam(text);
	int64_t number = 0;

	if (group)
		number = group->gr_gid;
	else if (read_number(text, &number) || number < 0 || number >= UINT32_MAX)
		return fail("--group: there is no group '%s'", text);
	*out = (uint32_t)number;
	return STATUS_DONE;
}

static int choose_options(struct shmcoord_options *options)
{
	int status = STATUS_DONE;

	if (chosen.group) {
		options->flags |= SHMCOORD_SET_GROUP;
		options->mode = MODE_GROUP;
		status = parse_group(chosen.group, &options->group);
	}
	if (status == STATUS_DONE && chosen.mode)
		status = parse_mode(chosen.mode, &options->mode);
	return status;
}

/* Success must mean that the segment is as asked, whoever made it. */
static int require_as_asked(const struct shmcoord_options *asked,
			    const struct shmcoord_snapshot *found)
{
	if (asked->mode && asked->mode != found->mode)
		return fail("%s exists with mode %03o, not %03o; chmod it, or destroy it first",
			    found->path, found->mode, asked->mode);
	if (chosen.group && asked->group != found->gid)
		return fail("%s exists with group %s, not %s; chgrp it, or destroy it first",
			    found->path, group_text(found->gid).text, chosen.group);
	/* The library rounds a size down to whole pages. */
	if (chosen.size && asked->max_size - found->max_size >= PAGE_SIZE_MAX)
		return fail("%s exists with size %s, not %s; destroy it first", found->path,
			    size_text(found->max_size).text, size_text(asked->max_size).text);
	return STATUS_DONE;
}

static int create(const struct arguments *arguments)
{
	struct shmcoord_options options = {.size = sizeof(options),
					   .max_size = (uint64_t)chosen.size};
	struct shmcoord_snapshot *snapshot = NULL;
	struct shmcoord *segment = NULL;
	int status = choose_options(&options);

	(void)arguments;
	if (status == STATUS_DONE)
		status = status_of(segment_try_open(&options, &segment));
	if (status == STATUS_DONE)
		status = status_of(shmcoord_inspect(segment, NULL, &snapshot));
	if (status == STATUS_DONE)
		status = require_as_asked(&options, snapshot);
	shmcoord_snapshot_free(snapshot);
	return status;
}

const struct command create_command = {
	.name = "create",
	.summary = "create the segment, to share it or to size it",
	.details = "Other commands create a private one when they need it. If the segment\n"
		   "exists, nothing changes, and the command fails only if it is not as asked.\n",
	.options =
		(const struct command_option[]){
			OPTION_TEXT("mode", 'm', "M", &chosen.mode,
				    "its octal mode (default: 600, or 660 with --group)"),
			OPTION_TEXT("group", 'g', "G", &chosen.group, "its group's name or number"),
			OPTION_SIZE("size", 0, "S", &chosen.size,
				    "the size to which it may grow (default: 1GiB)"),
			OPTION_END,
		},
	.run = create,
};
