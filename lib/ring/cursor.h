// SPDX-License-Identifier: MIT
// Reading a ring. A cursor copies a stretch of it, its window, makes sure that the floor
// has not passed that, and only then looks inside. It never waits for a writer.
#ifndef SC_RING_CURSOR_H
#define SC_RING_CURSOR_H

#include "ring/arena.h"
#include "ring/ring.h"

struct sc_cursor {
	const struct sc_ring *ring;
	int64_t lost;  // in all
	int64_t stamp; // the last record's segment time, if records have a time to live

	// The rest belongs to ring/cursor.c.
	int64_t seq;    // of the record at `next`
	int64_t wanted; // records before this are passed over
	const uint64_t *next;
	const uint64_t *frame_end;
	const uint64_t *end;
	uint64_t end_at; // where in the ring the window ends
	uint64_t frame_at;
	int64_t time; // the frame's
	int64_t horizon;
	struct sc_place head; // as last seen
	int64_t pause_until;
	bool may_look; // at the head, once more
	bool lent;     // the caller has records that point into the windows
	struct sc_arena windows;
};

// `start` is a sequence number, SHMCOORD_OLDEST or SHMCOORD_NEXT. The ring must outlast
// the cursor. Close it even if this fails.
int sc_cursor_open(struct sc_cursor *cursor, const struct sc_ring *ring, int64_t start);
void sc_cursor_close(struct sc_cursor *cursor);

// Begins a pass over all that has been committed by now. However fast writers are, it ends.
int sc_cursor_refresh(struct sc_cursor *cursor);

// Returns how many records it put in `out`: 0 at the end of the pass. They are valid until
// sc_cursor_release(). If the ring's memory may have been reused, check that before use.
int sc_cursor_take(struct sc_cursor *cursor, uint32_t max, struct shmcoord_record out[]);

// Goes back to an earlier position, and the count of lost records that went with it.
int sc_cursor_rewind(struct sc_cursor *cursor, int64_t seq, int64_t lost);

static inline void sc_cursor_release(struct sc_cursor *cursor)
{
	sc_arena_keep_last(&cursor->windows);
	cursor->lent = false;
}

// Whether the record that was taken last ended its batch.
static inline bool sc_cursor_between_batches(const struct sc_cursor *cursor)
{
	return cursor->next == cursor->frame_end;
}

// The number of the next record.
static inline int64_t sc_cursor_position(const struct sc_cursor *cursor)
{
	return SC_MAX(cursor->seq, cursor->wanted);
}

#endif
