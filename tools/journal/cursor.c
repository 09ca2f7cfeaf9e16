// SPDX-License-Identifier: MIT
/* The file is text: "journal ID", then "PARTITION POSITION" for each that has been read. */
#include "journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/measure.h"

#define FILE_MAX ((size_t)128 * 1024)
#define SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int refuse(const struct cursor *cursor, const char *why)
{
	return fail("%s is not a cursor file (%s); name another, or remove it", cursor->path, why);
}

static int parse(struct cursor *cursor, char *text, int partitions)
{
	struct shmcoord_id id;
	char *rest = NULL;

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	const char *word = strtok_r(text, SPACE, &rest);
	if (!word)
		return STATUS_DONE;
	const char *value = strtok_r(NULL, SPACE, &rest);
	if (strcasecmp(word, "journal") != 0 || !value || shmcoord_id_parse(value, &id) != 0)
		return refuse(cursor, "it does not begin with 'journal' and an id");
	if (memcmp(&id, &cursor->journal, sizeof(id)) != 0)
		return fail("%s belongs to another journal, or this one has been recreated since; "
			    "remove the file to start again from the oldest record",
			    cursor->path);
	while ((word = strtok_r(NULL, SPACE, &rest))) {
		int64_t partition = 0;
		int64_t position = 0;

		value = strtok_r(NULL, SPACE, &rest);
		if (!value || read_number(word, &partition) || read_number(value, &position) ||
		    position < 0)
			return refuse(cursor, "a line is not a partition and a position");
		if (partition < 0 || partition >= partitions)
			return refuse(cursor, "it names a partition that the journal lacks");
		if (cursor->position[partition] != CURSOR_UNSET)
			return refuse(cursor, "it names a partition twice");
		cursor->position[partition] = position;
	}
	return STATUS_DONE;
}

static int read_file(struct cursor *cursor, FILE *file, int partitions)
{
	char *text = allocated(calloc(FILE_MAX + 1, 1));
	size_t size = fread(text, 1, FILE_MAX, file);
	int status = STATUS_DONE;

	if (ferror(file))
		status = fail("cannot read %s: %s", cursor->path, strerror(errno));
	else if (size == FILE_MAX || strlen(text) != size)
		status = refuse(cursor, "it is too long, or not UTF-8 text");
	else
		status = parse(cursor, text, partitions);
	free(text);
	return status;
}

int cursor_load(struct cursor *cursor, const char *path, const struct shmcoord_id *journal,
		int partitions)
{
	struct stat info;

	/* Saving replaces the file, which must not cut a link to it. */
	cursor->path = realpath(path, NULL);
	if (!cursor->path)
		cursor->path = allocated(strdup(path));
	cursor->journal = *journal;
	for (size_t i = 0; i < COUNT_OF(cursor->position); i++)
		cursor->position[i] = CURSOR_UNSET;
	if (stat(cursor->path, &info) == 0 && !S_ISREG(info.st_mode))
		return refuse(cursor, "it is not a regular file");
	FILE *file = fopen(cursor->path, "re");
	if (!file)
		return errno == ENOENT ? STATUS_DONE
				       : fail("cannot read %s: %s", path, strerror(errno));
	int status = read_file(cursor, file, partitions);
	fclose(file);
	return status;
}

static bool write_file(const struct cursor *cursor, int fd)
{
	struct stat old;
	bool written = dprintf(fd, "journal %s\n", id_text(&cursor->journal).text) > 0;

	for (size_t i = 0; written && i < COUNT_OF(cursor->position); i++)
		if (cursor->position[i] != CURSOR_UNSET)
			written = dprintf(fd, "%zu %" PRId64 "\n", i, cursor->position[i]) > 0;
	if (stat(cursor->path, &old) == 0)
		fchmod(fd, old.st_mode & 0777);
	return close(fd) == 0 && written;
}

int cursor_save(const struct cursor *cursor)
{
	char *draft = format_text("%s.XXXXXX", cursor->path);
	int fd = mkstemp(draft);
	int status = STATUS_DONE;

	if (fd < 0 || !write_file(cursor, fd) || rename(draft, cursor->path) != 0) {
		status = fail("cannot save the cursor in %s: %s", cursor->path, strerror(errno));
		if (fd >= 0)
			unlink(draft);
	}
	free(draft);
	return status;
}
