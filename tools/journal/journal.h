/* SPDX-License-Identifier: MIT */
/* The parts of `shmcoord journal`. */
#ifndef TOOL_JOURNAL_H
#define TOOL_JOURNAL_H

#include "cli/cli.h"

extern const struct command journal_append_command;
extern const struct command journal_read_command;

/* cursor.c: a file that says where each partition of one journal has been read to. */

#define CURSOR_UNSET (-1)

struct cursor {
	char *path;
	struct shmcoord_id journal;
	int64_t position[SHMCOORD_PARTITIONS_MAX];
};

/* These return an exit status. A file that is missing or empty sets no position. */
int cursor_load(struct cursor *cursor, const char *path, const struct shmcoord_id *journal,
		int partitions);
/* Replaces the file in one step. */
int cursor_save(const struct cursor *cursor);

#endif
