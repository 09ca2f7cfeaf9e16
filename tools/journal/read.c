// SPDX-License-Identifier: MIT
#include "journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/follow.h"

#define READ_MAX 256

static struct {
	const char *from;
	const char *cursor;
	int64_t partition;
	int64_t type;
	bool follow;
	bool null;
	bool json;
} chosen = {.partition = -1, .type = -1};

struct source {
	struct shmcoord_reader *reader;
	uint32_t partition;
	int64_t newest; /* when it was opened */
	int64_t lost;   /* as reported */
};

static struct source sources[SHMCOORD_PARTITIONS_MAX];
static size_t source_count;
static struct cursor cursor;

static void print_record(uint32_t partition, const struct shmcoord_record *record)
{
	if (chosen.json) {
		json_print(json_pack("{sI sI ss sI sI so}", "partition", (json_int_t)partition,
				     "seq", (json_int_t)record->seq, "time",
				     time_text(record->time).text, "type", (json_int_t)record->type,
				     "size", (json_int_t)record->size, "data",
				     json_bytes(record->data, record->size)));
		return;
	}
	fwrite_unlocked(record->data, 1, record->size, stdout);
	putc_unlocked(chosen.null ? '\0' : '\n', stdout);
}

static void print_safely(const struct shmcoord_record *record)
{
	char *text = safe_text(record->data, record->size);

	puts(text);
	free(text);
}

static int deliver(struct source *source, const struct shmcoord_record records[], int count)
{
	int64_t lost = shmcoord_reader_lost(source->reader) - source->lost;
	bool for_people = !chosen.json && output_is_terminal();

	if (lost > 0)
		note("lost %" PRId64 " record%s of partition %u: gone before being read", lost,
		     lost == 1 ? "" : "s", source->partition);
	source->lost += lost;
	for (int i = 0; i < count; i++)
		if (for_people)
			print_safely(&records[i]);
		else
			print_record(source->partition, &records[i]);
	cursor.position[source->partition] = shmcoord_reader_position(source->reader);
	return output_flush();
}

/* Only after the output has been written, so that no record is ever skipped. */
static int save_position(void)
{
	return chosen.cursor ? cursor_save(&cursor) : STATUS_DONE;
}

static int follow_source(size_t index)
{
	struct source *source = &sources[index];
	struct shmcoord_record records[READ_MAX];
	int count = shmcoord_reader_read(source->reader, 1, READ_MAX, SHMCOORD_FOREVER, records);

	follow_lock();
	int status = count < 0 ? status_of(count) : deliver(source, records, count);
	if (status == STATUS_DONE)
		status = save_position();
	/* No other source may save a position whose records were not written. */
	if (status != STATUS_DONE)
		chosen.cursor = NULL;
	follow_unlock();
	return status;
}

/* It ends however fast writers are. */
static int drain(struct source *source)
{
	struct shmcoord_record records[READ_MAX];
	int status = STATUS_DONE;

	do {
		int count = shmcoord_reader_read(source->reader, 0, READ_MAX, 0, records);

		status = count < 0 ? status_of(count) : deliver(source, records, count);
	} while (!status && shmcoord_reader_position(source->reader) <= source->newest);
	return status;
}

static bool has_chosen_type(const struct shmcoord_record *record, void *context)
{
	(void)context;
	return record->type == chosen.type;
}

static int open_source(struct shmcoord_journal *journal, uint32_t partition, int64_t start)
{
	const struct shmcoord_reader_options options = {
		.size = sizeof(options), .predicate = chosen.type >= 0 ? has_chosen_type : NULL};
	struct source *source = &sources[source_count++];

	if (chosen.cursor && cursor.position[partition] != CURSOR_UNSET)
		start = cursor.position[partition];
	source->partition = partition;
	int result = shmcoord_reader_open(journal, partition, start, &options, &source->reader);
	if (result == 0)
		result = shmcoord_journal_subscribe(journal, partition, NULL, &source->newest);
	if (result == 0)
		cursor.position[partition] =
			start >= 0 ? start : shmcoord_reader_position(source->reader);
	return status_of(result);
}

static int open_sources(struct shmcoord_journal *journal, int64_t start)
{
	struct shmcoord_id id;
	int partitions = shmcoord_journal_partitions(journal);
	int status = status_of(partitions < 0 ? partitions : shmcoord_journal_id(journal, &id));

	if (!status && chosen.cursor)
		status = cursor_load(&cursor, chosen.cursor, &id, partitions);
	if (!status && chosen.partition >= 0)
		return open_source(journal, (uint32_t)chosen.partition, start);
	for (int partition = 0; !status && partition < partitions; partition++)
		status = open_source(journal, (uint32_t)partition, start);
	return status;
}

static int read_sources(void)
{
	/* A cursor that cannot be saved fails before anything is printed. */
	int status = save_position();

	for (size_t i = 0; !status && i < source_count; i++)
		status = drain(&sources[i]);
	if (!status)
		status = save_position();
	if (!status && chosen.follow)
		follow(source_count, follow_source);
	return status;
}

static int parse_start(int64_t *start)
{
	*start = chosen.from && strcasecmp(chosen.from, "next") == 0 ? SHMCOORD_NEXT
								     : SHMCOORD_OLDEST;
	if (!chosen.from || *start == SHMCOORD_NEXT || strcasecmp(chosen.from, "oldest") == 0)
		return STATUS_DONE;
	return parse_number("--from", chosen.from, 0, INT64_MAX, start);
}

static int journal_read(const struct arguments *arguments)
{
	struct shmcoord *segment = NULL;
	struct shmcoord_journal *journal = NULL;
	int64_t start = 0;
	int status = parse_start(&start);

	if (!status && chosen.cursor && !*chosen.cursor)
		status = usage_error("--cursor is empty; name a file");
	if (!status && chosen.null && chosen.json)
		status = usage_error("give --null or --json, not both");
	if (!status)
		status = segment_open(SHMCOORD_READ_ONLY, &segment);
	if (!status)
		status = status_of(shmcoord_journal_open(segment, arguments->operand[0],
							 SHMCOORD_EXISTING, NULL, &journal));
	if (!status)
		status = open_sources(journal, start);
	if (!status)
		status = read_sources();
	for (size_t i = 0; i < source_count; i++)
		shmcoord_reader_close(sources[i].reader);
	shmcoord_journal_close(journal);
	free(cursor.path);
	return status;
}

const struct command journal_read_command = {
	.name = "read",
	.summary = "print a journal's records, one on each line",
	.details = "It reads every partition unless given one; there is no order between them.\n"
		   "Records that were gone before they were read are counted on standard error.\n",
	.operands = {"NAME"},
	.options =
		(const struct command_option[]){
			OPTION_TEXT("from", 0, "SEQ", &chosen.from,
				    "start at record SEQ, 'oldest' (the default) or 'next'"),
			OPTION_TEXT("cursor", 0, "FILE", &chosen.cursor,
				    "resume from FILE, if it exists, and save the position there"),
			OPTION_FLAG("follow", 'f', &chosen.follow,
				    "go on printing as records arrive"),
			OPTION_NUMBER("partition", 'p', "N", &chosen.partition, 0,
				      SHMCOORD_PARTITIONS_MAX - 1, "read only partition N"),
			OPTION_NUMBER("type", 't', "N", &chosen.type, 0, UINT32_MAX,
				      "print only records of type N"),
			OPTION_FLAG("null", 'z', &chosen.null,
				    "end records with NUL, not a newline"),
			OPTION_JSON(&chosen.json),
			OPTION_END,
		},
	.run = journal_read,
};
