/* SPDX-License-Identifier: MIT */
/*
 * A journal so small that writers lap readers all the time. Every record read is whole, every batch
 * is complete, each gap is counted as lost, and all who see a sequence number see the same record.
 */
#include <inttypes.h>

#include "payload.h"

enum {
	PARTITIONS = 2,
	PARTITION_SIZE = 8192,
	BATCH_MAX = 4,
	READ_MAX = 16,
	WITNESSED = 1024
};

struct evidence {
	_Atomic uint64_t end; /* past every record that anyone has seen */
	/* The low halves of a record's number and of its seed. */
	_Atomic uint64_t witnessed[WITNESSED];
};

/* A record's type is its place in its batch, times BATCH_MAX, plus how many follow it. */
struct reading {
	uint32_t partition;
	struct shmcoord_reader *reader;
	int64_t next;
	int64_t lost;
	uint32_t type; /* of the last record */
};

static struct evidence *evidence(uint32_t partition)
{
	return (struct evidence *)area(AREA_JOURNAL) + partition;
}

static void open_journal(struct actor *actor)
{
	const struct shmcoord_journal_options options = {
		.size = sizeof(options),
		.bytes = (uint64_t)PARTITIONS * PARTITION_SIZE,
		.partitions = PARTITIONS,
	};

	if (!actor->journal)
		INSIST(actor, shmcoord_journal_open(actor->segment, "journal", 0, &options,
						    &actor->journal));
}

static void witness(uint32_t partition, int64_t seq, uint64_t seed)
{
	const uint64_t mine = (uint64_t)(seq + 1) << 32 | (uint32_t)seed;
	const uint64_t other =
		atomic_exchange(&evidence(partition)->witnessed[seq % WITNESSED], mine);

	REQUIRE(other == mine || other >> 32 != mine >> 32 || other == 0,
		"journal: two records have the number %" PRId64, seq);
	raise_to(&evidence(partition)->end, (uint64_t)seq + 1);
}

static void append(struct actor *actor, uint32_t partition, int64_t wait)
{
	struct shmcoord_journal *journal = actor->journal;
	const uint32_t count = one_in(actor, 2) ? 1 : 1 + below(actor, BATCH_MAX);
	const int64_t end = (int64_t)evidence(partition)->end;
	struct payload payloads[BATCH_MAX];
	struct shmcoord_record records[BATCH_MAX] = {0};

	for (uint32_t i = 0; i < count; i++) {
		records[i].data = &payloads[i];
		records[i].size = payload_fill(&payloads[i], random_next(&actor->random));
		records[i].type = i * BATCH_MAX + count - 1 - i;
	}
	const int64_t seq = count == 1
				    ? TRY(actor,
					  shmcoord_journal_append(journal, partition, 0, payloads,
								  records[0].size, wait),
					  -ETIMEDOUT)
				    : TRY(actor,
					  shmcoord_journal_append_many(journal, partition, records,
								       count, wait),
					  -ETIMEDOUT);

	if (seq < 0) {
		REQUIRE(wait < PATIENCE / 2, "progress: %s", shmcoord_last_error());
		return;
	}
	REQUIRE(seq >= end, "journal: the number %" PRId64 " was given again", seq);
	for (uint32_t i = 0; i < count; i++)
		witness(partition, seq + i, payloads[i].words[0]);
}

static void verify(struct reading *reading, const struct shmcoord_record *record)
{
	const bool in_batch = record->seq == reading->next && reading->type % BATCH_MAX;

	REQUIRE(record->seq >= reading->next, "journal: %" PRId64 " was read twice", record->seq);
	REQUIRE(in_batch ? record->type == reading->type + BATCH_MAX - 1 : record->type < BATCH_MAX,
		"journal: the batch at %" PRId64 " is not whole", record->seq);
	witness(reading->partition, record->seq,
		payload_verify("journal: a record", record->data, record->size));
	reading->lost += record->seq - reading->next;
	reading->next = record->seq + 1;
	reading->type = record->type;
}

static void read_some(struct actor *actor, struct reading *reading)
{
	struct shmcoord_record records[READ_MAX];
	const int64_t end = (int64_t)evidence(reading->partition)->end;
	const int64_t wait = bounded_wait(actor);
	const int64_t count =
		MUST(actor, shmcoord_reader_read(reading->reader, 1, READ_MAX, wait, records));

	for (int64_t i = 0; i < count; i++)
		verify(reading, &records[i]);
	const int64_t position = shmcoord_reader_position(reading->reader);

	REQUIRE(shmcoord_reader_lost(reading->reader) == reading->lost + position - reading->next,
		"journal: the records missed before %" PRId64 " are miscounted", position);
	REQUIRE(count > 0 || position >= end, "journal: %" PRId64 " cannot be read", position);
}

static void read_along(struct actor *actor, uint32_t partition)
{
	struct reading reading = {.partition = partition};

	MUST(actor, shmcoord_reader_open(actor->journal, partition, SHMCOORD_OLDEST, NULL,
					 &reading.reader));
	reading.next = shmcoord_reader_position(reading.reader);
	do {
		read_some(actor, &reading);
		linger(actor);
		if (one_in(actor, 2))
			append(actor, partition, 0);
	} while (!one_in(actor, 8));
	shmcoord_reader_close(reading.reader);
}

static void use_journal(struct actor *actor)
{
	const uint32_t partition = below(actor, PARTITIONS);

	open_journal(actor);
	if (one_in(actor, 32))
		read_along(actor, partition);
	else
		append(actor, partition, any_wait(actor));
}

static void audit_journal(struct actor *actor)
{
	open_journal(actor);
	for (uint32_t partition = 0; partition < PARTITIONS; partition++) {
		read_along(actor, partition);
		append(actor, partition, PATIENCE / 2);
	}
}

const struct activity journal_activity = {"journal", open_journal, use_journal, audit_journal};
