// SPDX-License-Identifier: MIT
// A reader: a cursor, a filter, and the waiting for `min` records.
#ifndef SC_PRIMITIVES_JOURNAL_READER_H
#define SC_PRIMITIVES_JOURNAL_READER_H

#include "primitives/journal/journal.h"
#include "ring/cursor.h"

// An asynchronous read has the reader until it ends, and then closes it if its user has.
enum sc_loan {
	SC_READER_AT_HOME,
	SC_READER_LENT,
	SC_READER_CLOSED
};

struct shmcoord_reader {
	struct shmcoord_journal *journal; // borrowed
	struct sc_partition *partition;
	struct sc_ring ring;
	struct sc_cursor cursor;
	struct shmcoord_reader_options options;
	struct sc_arena kept; // what passed the filter
	struct sc_vigil vigil;
	_Atomic enum sc_loan loan;

	// The read that is under way.
	struct shmcoord_record *out;
	uint32_t min;
	uint32_t max;
	uint32_t count;
	int64_t started_at; // a position
	int64_t lost_before;
};

// A read in steps: begin; then `vigil.poll`, sc_vigil_keep() or sc_vigil_look() until the
// result is not SC_BUSY; then end. Each of those runs the predicate and the projection.
int sc_reader_begin(struct shmcoord_reader *reader, uint32_t min, uint32_t max,
		    struct shmcoord_record out[]);

// Turns the last step's result, which may be SC_BUSY or -ETIMEDOUT, into the read's.
int sc_reader_end(const struct shmcoord_reader *reader, int result);

// Puts the reader back to where its last read began.
int sc_reader_undo(struct shmcoord_reader *reader);

// A request for sc_vigil_look(). It has no ops: only begin and end it.
static inline struct sc_request sc_reader_request(const struct shmcoord_reader *reader)
{
	return (struct sc_request){.segment = reader->vigil.segment,
				   .queue = &reader->partition->bell.queue};
}

#endif
