// SPDX-License-Identifier: MIT
/*
 * Ships a journal's records to standard output in batches, and resumes where it
 * left off. It saves its place after each batch, so a crash repeats records but
 * skips none. Writers never wait for it: it reports what it was too slow to read.
 *
 * Usage: shipper JOURNAL CHECKPOINT
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <shmcoord.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCH_MAX 256

struct checkpoint {
	struct shmcoord_id journal;
	int64_t position;
};

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", shmcoord_last_error());
	return result;
}

static struct checkpoint load(const char *path)
{
	struct checkpoint place = {.position = SHMCOORD_OLDEST};
	FILE *file = fopen(path, "r");

	if (!file && errno != ENOENT)
		err(1, "%s", path);
	if (file && (fread(&place, sizeof(place), 1, file) != 1 || fclose(file) != 0))
		errx(1, "%s is no checkpoint", path);
	return place;
}

/* The rename leaves the old checkpoint or the new, whenever this process is killed. */
static void save(const char *path, const struct checkpoint *place)
{
	char draft[PATH_MAX];

	snprintf(draft, sizeof(draft), "%s.new", path);
	FILE *file = fopen(draft, "w");
	if (!file || fwrite(place, sizeof(*place), 1, file) != 1 || fclose(file) != 0 ||
	    rename(draft, path) != 0)
		err(1, "%s", draft);
}

static struct shmcoord_reader *resume(struct shmcoord_journal *journal, struct checkpoint *place)
{
	/* With the id, a position is never applied to another journal of the same name. */
	const struct shmcoord_reader_options options = {
		.size = sizeof(options),
		.journal = place->journal,
	};
	struct shmcoord_reader *reader = NULL;
	int result = shmcoord_reader_open(journal, 0, place->position, &options, &reader);

	if (result == -ESTALE) {
		warnx("the journal was created anew; starting at its oldest record");
		result = shmcoord_reader_open(journal, 0, SHMCOORD_OLDEST, NULL, &reader);
	}
	check(result);
	check(shmcoord_journal_id(journal, &place->journal));
	return reader;
}

static void ship(const struct shmcoord_record *records, int count)
{
	for (int i = 0; i < count; i++) {
		printf("%" PRId64 " ", records[i].seq);
		fwrite(records[i].data, 1, records[i].size, stdout);
		putchar('\n');
	}
	if (fflush(stdout) != 0 || ferror(stdout))
		err(1, "cannot ship");
}

int main(int argc, char **argv)
{
	const struct shmcoord_options options = {
		.size = sizeof(options),
		.flags = SHMCOORD_READ_ONLY,
	};
	struct shmcoord_record records[BATCH_MAX];
	struct shmcoord_journal *journal = NULL;
	struct shmcoord *segment = NULL;

	if (argc != 3)
		errx(2, "usage: shipper JOURNAL CHECKPOINT");
	check(shmcoord_open(NULL, &options, &segment));
	check(shmcoord_journal_open(segment, argv[1], SHMCOORD_EXISTING, NULL, &journal));
	struct checkpoint place = load(argv[2]);
	struct shmcoord_reader *reader = resume(journal, &place);

	for (int64_t lost = 0;; lost = shmcoord_reader_lost(reader)) {
		int count = check(
			shmcoord_reader_read(reader, 1, BATCH_MAX, SHMCOORD_FOREVER, records));

		if (shmcoord_reader_lost(reader) > lost)
			warnx("lost %" PRId64 " records", shmcoord_reader_lost(reader) - lost);
		ship(records, count);
		place.position = shmcoord_reader_position(reader);
		save(argv[2], &place);
	}
}
