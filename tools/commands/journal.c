// SPDX-License-Identifier: MIT
#include "journal/journal.h"

#include <inttypes.h>

static struct {
	int64_t size;
	int64_t partitions;
	int64_t capacity;
	int64_t ttl;
} chosen;

/* Whether asking for `bytes` would have given partitions of this size. */
static bool has_size(const struct shmcoord_journal_info *journal, uint64_t bytes)
{
	uint64_t total = journal->partition_size * journal->partition_count;

	return bytes <= total &&
	       (bytes > total / 2 || journal->partition_size == SHMCOORD_PARTITION_SIZE_MIN);
}

static int refuse_if_different(const char *name, const struct shmcoord_journal_info *journal)
{
	struct short_text has;

	if (chosen.partitions && (size_t)chosen.partitions != journal->partition_count)
		has = short_text("--partitions %zu", journal->partition_count);
	else if (chosen.size && !has_size(journal, (uint64_t)chosen.size))
		has = short_text(
			"a size of %s",
			size_text(journal->partition_size * journal->partition_count).text);
	else if (chosen.capacity && (uint64_t)chosen.capacity != journal->capacity)
		has = journal->capacity ? short_text("--capacity %" PRIu64, journal->capacity)
					: short_text("no --capacity");
	else if (chosen.ttl && chosen.ttl != journal->ttl)
		has = short_text("--ttl %s", duration_text(journal->ttl).text);
	else
		return STATUS_DONE;
	return fail("'%s' already exists, with %s; remove it to change that", name, has.text);
}

static int journal_create(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	const struct shmcoord_journal_options options = {
		.size = sizeof(options),
		.bytes = (uint64_t)chosen.size,
		.capacity = (uint64_t)chosen.capacity,
		.ttl = chosen.ttl,
		.partitions = (uint64_t)chosen.partitions,
	};
	struct shmcoord *segment = NULL;
	struct shmcoord_journal *journal = NULL;
	struct shmcoord_snapshot *snapshot = NULL;
	int status = segment_open(0, &segment);

	if (status == STATUS_DONE)
		status = status_of(shmcoord_journal_open(segment, name, 0, &options, &journal));
	if (status == STATUS_DONE)
		status = status_of(shmcoord_inspect(segment, name, &snapshot));
	if (snapshot && snapshot->objects[0]->journal)
		status = refuse_if_different(name, snapshot->objects[0]->journal);
	shmcoord_snapshot_free(snapshot);
	shmcoord_journal_close(journal);
	return status;
}

static const struct command create_command = {
	.name = "create",
	.summary = "create a journal, unless it exists with the same settings",
	.details =
		"Each partition gets an equal share of the size, rounded up to a power of two.\n",
	.operands = {"NAME"},
	.options =
		(const struct command_option[]){
			OPTION_SIZE("size", 0, "S", &chosen.size,
				    "the memory of all partitions together (default: 4MiB)"),
			OPTION_NUMBER("partitions", 0, "N", &chosen.partitions, 1,
				      SHMCOORD_PARTITIONS_MAX, "how many partitions (default: 1)"),
			OPTION_NUMBER("capacity", 0, "N", &chosen.capacity, 1, INT64_MAX,
				      "keep at most N records in each partition"),
			OPTION_LEASE("ttl", 0, "D", &chosen.ttl, "keep a record for at most D"),
			OPTION_END,
		},
	.run = journal_create,
};

const struct command journal_command = {
	.name = "journal",
	.summary = "append to and read a ring of records",
	.subcommands = (const struct command *const[]){&create_command, &journal_append_command,
						       &journal_read_command, NULL},
};
