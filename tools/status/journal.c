// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "status.h"

static int64_t count_of(const struct shmcoord_partition_info *partition)
{
	return partition->newest + 1 - partition->oldest;
}

static int64_t count_all(const struct shmcoord_journal_info *journal)
{
	uint64_t total = 0;

	for (size_t i = 0; i < journal->partition_count; i++)
		total += (uint64_t)count_of(journal->partitions[i]);
	return (int64_t)total;
}

static void summarize(const struct shmcoord_object_info *object)
{
	const struct shmcoord_journal_info *journal = object->journal;
	int64_t records = count_all(journal);

	printf(", %" PRId64 " record%s in ", records, records == 1 ? "" : "s");
	if (journal->partition_count > 1)
		printf("%zu partitions of ", journal->partition_count);
	fputs(size_text(journal->partition_size).text, stdout);
	if (journal->capacity)
		printf(", capacity %" PRIu64, journal->capacity);
	if (journal->ttl != SHMCOORD_FOREVER)
		printf(", each kept for %s", duration_text(journal->ttl).text);
}

static void add_row(struct table *table, size_t index,
		    const struct shmcoord_partition_info *partition)
{
	table_cell(table, "%zu", index);
	table_cell(table, "%" PRId64, count_of(partition));
	if (count_of(partition) > 0)
		table_cell(table, "%" PRId64 "-%" PRId64, partition->oldest, partition->newest);
	else
		table_skip(table);
	table_cell(table, "%s", size_text(partition->used).text);
	if (!partition->writer) {
		table_skip(table);
		return;
	}
	char *writer = process_text(partition->writer);
	table_cell(table, "%s", writer);
	free(writer);
	if (partition->writer->stopped)
		table_style_row(table, STYLE_WARNING);
}

/* Among other objects, only the partitions that a stopped writer blocks. */
static void print(const struct shmcoord_object_info *object, bool alone)
{
	const struct shmcoord_journal_info *journal = object->journal;
	struct table *table = table_new("PARTITION\tRECORDS\tSEQ\tUSED\tWRITER");

	for (size_t i = 0; i < journal->partition_count; i++) {
		const struct shmcoord_partition_info *partition = journal->partitions[i];

		if (alone || (partition->writer && partition->writer->stopped))
			add_row(table, i, partition);
	}
	table_print(table, STATUS_INDENT);
}

static json_t *partition_json(const struct shmcoord_partition_info *partition)
{
	return json_pack("{sI sI so so}", "oldest", (json_int_t)partition->oldest, "newest",
			 (json_int_t)partition->newest, "used", json_count(partition->used),
			 "writer",
			 partition->writer ? process_json(partition->writer) : json_null());
}

static void add_json(json_t *json, const struct shmcoord_object_info *object)
{
	const struct shmcoord_journal_info *journal = object->journal;
	json_t *partitions = json_array();

	for (size_t i = 0; i < journal->partition_count; i++)
		json_array_append_new(partitions, partition_json(journal->partitions[i]));
	json_object_update_new(
		json,
		json_pack("{so sI so so so so so}", "id", json_id(&journal->id), "records",
			  (json_int_t)count_all(journal), "partition_size",
			  json_count(journal->partition_size), "record_max",
			  json_count(journal->record_max), "capacity",
			  journal->capacity ? json_count(journal->capacity) : json_null(),
			  "record_ttl", json_duration(journal->ttl), "partitions", partitions));
}

const struct kind_view journal_view = {summarize, print, add_json};
