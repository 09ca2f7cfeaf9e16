// SPDX-License-Identifier: MIT
/* dump and restore. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"

static struct {
	int64_t ttl;
	bool replace;
	bool force;
} chosen;

static int dump(const struct arguments *arguments)
{
	struct shmcoord *segment = NULL;
	void *data = NULL;
	size_t size = 0;

	if (output_is_terminal())
		return fail("a dump is binary; redirect standard output to a file or a pipe");
	int status = segment_open(SHMCOORD_READ_ONLY, &segment);
	if (status == STATUS_DONE)
		status = status_of(shmcoord_dump(segment, arguments->operand[0], &data, &size));
	if (status == STATUS_DONE)
		fwrite(data, 1, size, stdout);
	shmcoord_dump_free(data);
	return status;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "write an object, or the whole segment, to standard output",
	.details = "A dump has settings and data, but no holds. The segment may be in use.\n",
	.operands = {"[NAME]"},
	.run = dump,
};

/* It stops early at what cannot be a dump, which may have no end. */
static int read_dump(char **data, size_t *size)
{
	for (size_t room = 65536; *size <= 2 * SHMCOORD_SIZE_MAX; room *= 2) {
		*data = allocated(realloc(*data, room));
		*size += fread(*data + *size, 1, room - *size, stdin);
		if (ferror(stdin))
			return fail("cannot read standard input: %m");
		if (*size < room || shmcoord_dump_verify(*data, 64) == -EINVAL)
			break;
	}
	return status_of(shmcoord_dump_verify(*data, *size));
}

static int restore(const struct arguments *arguments)
{
	const unsigned flags =
		(chosen.replace ? SHMCOORD_REPLACE : 0) | (chosen.force ? SHMCOORD_FORCE : 0);
	struct shmcoord *segment = NULL;
	char *data = NULL;
	size_t size = 0;

	if (isatty(STDIN_FILENO))
		return fail(
			"the dump comes from standard input; redirect it from a file or a pipe");
	int status = read_dump(&data, &size);
	if (status == STATUS_DONE)
		status = segment_open(0, &segment);
	if (status == STATUS_DONE)
		status = status_of(shmcoord_restore(segment, arguments->operand[0], data, size,
						    chosen.ttl, flags));
	free(data);
	return status;
}

const struct command restore_command = {
	.name = "restore",
	.summary = "create the objects of a dump on standard input, all or none",
	.details = "NAME is a new name for the only object in the dump.\n",
	.operands = {"[NAME]"},
	.options =
		(const struct command_option[]){
			OPTION_FLAG("replace", 0, &chosen.replace,
				    "delete objects that have the same names"),
			OPTION_FLAG("force", 'f', &chosen.force,
				    "even those in use; holders lose their holds"),
			OPTION_LEASE("ttl", 0, "D", &chosen.ttl,
				     "have the objects deleted after D"),
			OPTION_END,
		},
	.run = restore,
};
