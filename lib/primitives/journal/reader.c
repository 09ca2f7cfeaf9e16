// SPDX-License-Identifier: MIT
#include "primitives/journal/reader.h"

#include <stdlib.h>
#include <string.h>

// Records that are taken at once to be filtered.
#define SIEVE 64U

static struct shmcoord_reader *reader_of(struct sc_vigil *vigil)
{
	return SC_CONTAINER(vigil, struct shmcoord_reader, vigil);
}

// On a read-only segment a deleted journal's memory may be anything by now, so nothing that
// was copied is shown before this second look.
static int take(struct shmcoord_reader *reader, uint32_t max, struct shmcoord_record out[])
{
	int result = sc_cursor_take(&reader->cursor, max, out);
	return sc_journal_confirm(reader->journal, result);
}

static int take_all(struct shmcoord_reader *reader)
{
	int result = take(reader, reader->max - reader->count, reader->out + reader->count);
	reader->count += (uint32_t)SC_MAX(result, 0);
	return result;
}

static int keep(struct shmcoord_reader *reader, struct shmcoord_record record)
{
	if (reader->options.projection)
		reader->options.projection(&record, reader->options.context);
	if (!record.data)
		record.size = 0;
	uint64_t *copy = sc_arena_take(&reader->kept, ((size_t)record.size + 7) / 8);
	if (!copy)
		return sc_no_memory();
	if (record.size != 0)
		memcpy(copy, record.data, record.size);
	record.data = copy;
	reader->out[reader->count++] = record;
	return 0;
}

// It takes no more than could all pass, so the position stops just after the last that did.
static int take_filtered(struct shmcoord_reader *reader)
{
	const struct shmcoord_reader_options *options = &reader->options;
	struct shmcoord_record taken[SIEVE];
	sc_cursor_release(&reader->cursor);
	int count = take(reader, SC_MIN(reader->max - reader->count, SIEVE), taken);
	for (int i = 0; i < count; i++) {
		if (options->predicate && !options->predicate(&taken[i], options->context))
			continue;
		int result = keep(reader, taken[i]);
		if (result < 0) {
			(void)sc_cursor_rewind(&reader->cursor, taken[i].seq, reader->cursor.lost);
			return result;
		}
	}
	return count;
}

static int poll_ring(struct sc_vigil *vigil)
{
	struct shmcoord_reader *reader = reader_of(vigil);
	bool filtered = reader->options.predicate || reader->options.projection;
	int result = sc_handle_look(&reader->journal->handle);
	if (result == 0)
		result = sc_journal_confirm(reader->journal, sc_cursor_refresh(&reader->cursor));
	while (result >= 0 && reader->count < reader->max) {
		result = filtered ? take_filtered(reader) : take_all(reader);
		if (result == 0)
			break;
	}
	if (result < 0)
		return result;
	return reader->count >= reader->min ? 0 : SC_BUSY;
}

static bool writing(struct sc_vigil *vigil)
{
	return (atomic_load(&reader_of(vigil)->partition->latch.hold.low) & SC_HOLD_OWNER) != 0;
}

static int refuse_other_journal(const struct shmcoord_journal *journal,
				const struct shmcoord_id *id)
{
	if ((id->word[0] | id->word[1]) == 0 ||
	    memcmp(id, &journal->partitions.id, sizeof(*id)) == 0)
		return 0;
	return sc_fail_static(ESTALE,
			      "that position belongs to another journal, such as an earlier "
			      "one of this name; start again from the oldest record");
}

int shmcoord_reader_open(struct shmcoord_journal *journal, uint32_t partition, int64_t start,
			 const struct shmcoord_reader_options *options,
			 struct shmcoord_reader **out)
{
	struct shmcoord_reader_options own;
	int result = journal && out ? sc_journal_look(journal, partition) : sc_null_argument();
	if (result == 0)
		result = sc_options_read(options, &own, sizeof(own));
	if (result == 0)
		result = refuse_other_journal(journal, &own.journal);
	if (result != 0)
		return result;
	struct shmcoord_reader *reader = malloc(sizeof(*reader));
	if (!reader)
		return sc_no_memory();
	struct sc_partition *shared = &journal->partitions.at[partition];
	*reader = (struct shmcoord_reader){
		.journal = journal,
		.partition = shared,
		.ring = sc_partition_ring(&journal->partitions, partition),
		.options = own,
		.vigil = {.segment = journal->handle.ref.segment,
			  .bell = &shared->bell,
			  .poll = poll_ring,
			  .writing = writing},
	};
	sc_handle_borrow(&journal->handle);
	result = sc_journal_confirm(journal, sc_cursor_open(&reader->cursor, &reader->ring, start));
	if (result < 0)
		shmcoord_reader_close(reader);
	else
		*out = reader;
	return result;
}

void shmcoord_reader_close(struct shmcoord_reader *reader)
{
	if (!reader || atomic_exchange(&reader->loan, SC_READER_CLOSED) == SC_READER_LENT)
		return;
	sc_cursor_close(&reader->cursor);
	sc_arena_free(&reader->kept);
	sc_handle_close(&reader->journal->handle);
	free(reader);
}

int sc_reader_begin(struct shmcoord_reader *reader, uint32_t min, uint32_t max,
		    struct shmcoord_record out[])
{
	if (!reader || (!out && max != 0))
		return sc_null_argument();
	if (sc_unlikely(atomic_load(&reader->loan) != SC_READER_AT_HOME))
		return sc_fail_static(EBUSY, "the reader has an asynchronous request; collect or "
					     "cancel that first");
	if (max < min)
		return sc_fail(EINVAL, "a read's max, %u, is less than its min, %u", max, min);
	if (max > INT32_MAX)
		return sc_fail(EINVAL, "a read's max, %u, is more than it could return", max);
	sc_cursor_release(&reader->cursor);
	sc_arena_clear(&reader->kept);
	reader->out = out;
	reader->min = min;
	reader->max = max;
	reader->count = 0;
	reader->started_at = sc_cursor_position(&reader->cursor);
	reader->lost_before = reader->cursor.lost;
	return 0;
}

int sc_reader_end(const struct shmcoord_reader *reader, int result)
{
	bool failed = result < 0 && result != SC_BUSY && result != -ETIMEDOUT;
	return failed && reader->count == 0 ? result : (int)reader->count;
}

int sc_reader_undo(struct shmcoord_reader *reader)
{
	int result = sc_handle_look(&reader->journal->handle);
	reader->count = 0;
	return result < 0
		       ? result
		       : sc_cursor_rewind(&reader->cursor, reader->started_at, reader->lost_before);
}

int shmcoord_reader_read(struct shmcoord_reader *reader, uint32_t min, uint32_t max, int64_t wait,
			 struct shmcoord_record out[])
{
	int result = sc_reader_begin(reader, min, max, out);
	return result < 0 ? result : sc_reader_end(reader, sc_vigil_keep(&reader->vigil, wait));
}

int64_t shmcoord_reader_position(struct shmcoord_reader *reader)
{
	return reader ? sc_cursor_position(&reader->cursor) : sc_null_argument();
}

int64_t shmcoord_reader_lost(struct shmcoord_reader *reader)
{
	return reader ? reader->cursor.lost : sc_null_argument();
}
