// SPDX-License-Identifier: MIT
#include "ring/cursor.h"

#include "ring/frame.h"
#include "ring/span.h"

// Each look at the head takes a cache line from the writer, and costs it several appends.
// While records stream in, a cursor lets this long pass between two looks.
#define PACE SC_US(4)
#define STREAM 4

// Not an error: there is more to do.
#define AGAIN 1

static void lose_until(struct sc_cursor *cursor, int64_t seq)
{
	int64_t position = sc_cursor_position(cursor);
	if (seq > position)
		cursor->lost += seq - position;
	cursor->wanted = SC_MAX(position, seq);
}

// Drops the window.
static void move_to(struct sc_cursor *cursor, struct sc_place place)
{
	lose_until(cursor, place.seq);
	cursor->seq = place.seq;
	cursor->frame_end = cursor->end = cursor->next;
	cursor->frame_at = cursor->end_at = place.at;
}

static int seek(struct sc_cursor *cursor)
{
	struct sc_place place;
	int result = sc_ring_seek(cursor->ring, sc_cursor_position(cursor), &place);
	if (result == 0)
		move_to(cursor, place);
	return result;
}

int sc_cursor_open(struct sc_cursor *cursor, const struct sc_ring *ring, int64_t start)
{
	static const uint64_t nothing;
	*cursor = (struct sc_cursor){.ring = ring, .next = &nothing, .horizon = INT64_MIN};
	if (start < 0 && start != SHMCOORD_OLDEST && start != SHMCOORD_NEXT)
		return sc_fail(EINVAL, "a reader cannot start at %lld; records are numbered from 0",
			       (long long)start);
	struct sc_ring_bounds bounds;
	int result = sc_ring_bounds(ring, &bounds);
	if (result < 0)
		return result;
	if (start > bounds.next)
		return sc_fail(ERANGE, "a reader cannot start at %lld, as the next record is %lld",
			       (long long)start, (long long)bounds.next);
	cursor->wanted = start >= 0 ? start : start == SHMCOORD_NEXT ? bounds.next : bounds.oldest;
	lose_until(cursor, bounds.oldest);
	result = seek(cursor);
	if (start == SHMCOORD_OLDEST)
		cursor->lost = 0;
	return result;
}

void sc_cursor_close(struct sc_cursor *cursor)
{
	sc_arena_free(&cursor->windows);
}

static int look_at_head(struct sc_cursor *cursor)
{
	const struct shmcoord *segment = cursor->ring->segment;
	int64_t now = 0;
	while (cursor->pause_until != 0 && (now = sc_now(segment)) < cursor->pause_until)
		sc_cpu_relax();
	struct sc_place head;
	uint64_t floor = 0;
	if (!sc_ring_head(cursor->ring, &head, &floor))
		return sc_ring_damaged();
	bool streaming = head.seq - cursor->head.seq >= STREAM && cursor->head.seq != 0;
	cursor->pause_until = streaming ? (now != 0 ? now : sc_now(segment)) + PACE : 0;
	cursor->head = head;
	cursor->may_look = false;
	return 0;
}

// Where the window's next frame starts.
static uint64_t next_frame_at(const struct sc_cursor *cursor)
{
	return cursor->end_at - (uint64_t)(cursor->end - cursor->frame_end);
}

static void copy_words(uint64_t *to, const _Atomic uint64_t *from, uint64_t words)
{
#ifdef __SANITIZE_THREAD__
	// The race with a writer is meant: what it touched is thrown away.
	for (uint64_t i = 0; i < words; i++)
		to[i] = sc_peek(&from[i]);
#else
	memcpy(to, (const void *)from, words * sizeof(*to));
#endif
}

static int copy_window(struct sc_cursor *cursor, uint64_t at, uint64_t words)
{
	const struct sc_ring *ring = cursor->ring;
	if (!cursor->lent)
		sc_arena_clear(&cursor->windows);
	uint64_t *window = sc_arena_take(&cursor->windows, words);
	if (!window)
		return sc_no_memory();
	uint64_t before_wrap = SC_MIN(words, ring->mask + 1 - (at & ring->mask));
	copy_words(window, &ring->words[at & ring->mask], before_wrap);
	copy_words(window + before_wrap, ring->words, words - before_wrap);
	cursor->next = cursor->frame_end = window;
	cursor->end = window + words;
	cursor->frame_at = at;
	cursor->end_at = at + words;
	return 0;
}

// The floor has passed the window's start. The rest of it is kept, or a cursor at the
// oldest record would never get ahead of a fast writer.
static int salvage(struct sc_cursor *cursor)
{
	struct sc_span span;
	int result = sc_ring_span(cursor->ring, &span);
	if (result == 0 && span.oldest.at <= cursor->frame_at)
		result = sc_ring_damaged();
	if (result < 0) {
		move_to(cursor, (struct sc_place){cursor->frame_at, cursor->seq});
		return result;
	}
	if (span.oldest.at >= cursor->end_at) {
		move_to(cursor, span.oldest);
		return 0;
	}
	lose_until(cursor, span.oldest.seq);
	cursor->seq = span.oldest.seq;
	cursor->next = cursor->frame_end = cursor->end - (cursor->end_at - span.oldest.at);
	cursor->frame_at = span.oldest.at;
	return 0;
}

// Copies at least the next frame, if there is one. Returns AGAIN, 0 or an error.
static int fill(struct sc_cursor *cursor)
{
	const struct sc_ring *ring = cursor->ring;
	struct sc_place place = {next_frame_at(cursor), cursor->seq};
	int result = place.at >= cursor->head.at && cursor->may_look ? look_at_head(cursor) : 0;
	if (result < 0 || place.at >= cursor->head.at)
		return result;

	uint64_t left = SC_MIN(cursor->head.at - place.at, ring->mask + 1);
	uint64_t words = sc_frame_words(sc_ring_word(ring, place.at + SC_FRAME_SEAL));
	if (sc_ring_distrusted(ring)) {
		struct sc_place after = place;
		if (!sc_frame_step(ring, &after, cursor->head, true)) {
			uint64_t block = SC_MAX((place.at >> ring->block_shift) + 1,
						atomic_load(&ring->control->floor));
			move_to(cursor, sc_ring_next_whole(ring, block, cursor->head));
			return AGAIN;
		}
	} else if (!sc_ring_intact(ring, place.at)) {
		result = seek(cursor);
		if (result == 0 && cursor->frame_at <= place.at)
			return sc_ring_damaged();
		return result < 0 ? result : AGAIN;
	} else if (words < SC_FRAME_STAMP || words > left) {
		return sc_ring_damaged();
	} else if (words < SC_ARENA_WORDS / 4) {
		words = SC_ARENA_WORDS;
	}
	result = copy_window(cursor, place.at, SC_MIN(words, left));
	if (result == 0 && !sc_ring_intact(ring, place.at))
		result = salvage(cursor);
	return result < 0 ? result : AGAIN;
}

// Passes over the frame's records that have expired, or are not wanted.
static void pass_unwanted(struct sc_cursor *cursor)
{
	bool expired = cursor->stamp <= cursor->horizon;
	while (cursor->next < cursor->frame_end && (expired || cursor->seq < cursor->wanted)) {
		uint64_t words = sc_ring_record_words((uint32_t)*cursor->next);
		if (words > (uint64_t)(cursor->frame_end - cursor->next))
			return;
		lose_until(cursor, cursor->seq + 1);
		cursor->next += words;
		cursor->seq++;
	}
}

// Returns AGAIN, 0 at the end of the pass, or an error.
static int open_frame(struct sc_cursor *cursor)
{
	const struct sc_ring *ring = cursor->ring;
	const uint64_t *frame = cursor->frame_end;
	uint64_t words = frame < cursor->end ? sc_frame_words(frame[SC_FRAME_SEAL]) : UINT64_MAX;
	if (words > (uint64_t)(cursor->end - frame))
		return fill(cursor);
	bool gap = frame[SC_FRAME_SEAL] & SC_FRAME_GAP;
	if (words < (gap ? SC_FRAME_STAMP : ring->frame_words + 1) ||
	    (gap && (frame[SC_FRAME_TIME] > ring->mask || cursor->seq >= SC_RING_PLAUSIBLE)))
		return sc_ring_damaged();
	cursor->frame_at = next_frame_at(cursor);
	cursor->frame_end = frame + words;
	if (gap) {
		lose_until(cursor, cursor->seq + (int64_t)frame[SC_FRAME_TIME]);
		cursor->seq += (int64_t)frame[SC_FRAME_TIME];
		cursor->next = cursor->frame_end;
		return AGAIN;
	}
	cursor->next = frame + ring->frame_words;
	cursor->time = (int64_t)frame[SC_FRAME_TIME];
	cursor->stamp = ring->shape.ttl != 0 ? (int64_t)frame[SC_FRAME_STAMP] : 0;
	pass_unwanted(cursor);
	return AGAIN;
}

// The inner loop: takes records for as long as nothing is unusual.
static uint32_t take_plainly(struct sc_cursor *cursor, uint32_t max, struct shmcoord_record out[])
{
	const uint64_t *next = cursor->next;
	const uint64_t *frame_end = cursor->frame_end;
	const uint64_t *frame = NULL;
	const uint64_t *end = cursor->ring->shape.ttl == 0 ? cursor->end : frame_end;
	int64_t seq = cursor->seq;
	int64_t time = cursor->time;
	uint32_t size = 0;
	uint64_t words = sc_ring_record_words(0);
	uint32_t count = 0;
	for (; count < max; count++) {
		if (next == frame_end) {
			// A gap's flag makes it too long.
			uint64_t length = next < end ? (uint32_t)next[SC_FRAME_SEAL] : 0;
			if (length <= SC_FRAME_STAMP || length > (uint64_t)(end - next))
				break;
			frame = next;
			frame_end = frame + length;
			time = (int64_t)frame[SC_FRAME_TIME];
			next = frame + SC_FRAME_STAMP;
		}
		uint64_t label = *next;
		// As a branch, this lets the processor go on to the next record before the load is
		// done.
		if ((uint32_t)label != size) {
			size = (uint32_t)label;
			words = sc_ring_record_words(size);
			__asm__ volatile("");
		}
		if (sc_unlikely(words > (uint64_t)(frame_end - next)))
			break;
		out[count] = (struct shmcoord_record){seq++, time, next + 1, (uint32_t)label,
						      (uint32_t)(label >> 32)};
		next += words;
	}
	if (frame)
		cursor->frame_at = cursor->end_at - (uint64_t)(cursor->end - frame);
	cursor->next = next;
	cursor->frame_end = frame_end;
	cursor->seq = seq;
	cursor->time = time;
	return count;
}

int sc_cursor_take(struct sc_cursor *cursor, uint32_t max, struct shmcoord_record out[])
{
	int result = max > 0 ? AGAIN : 0;
	while (result == AGAIN) {
		uint32_t count = cursor->seq >= cursor->wanted ? take_plainly(cursor, max, out) : 0;
		if (count > 0) {
			cursor->lent = true;
			return (int)count;
		}
		result = cursor->next == cursor->frame_end ? open_frame(cursor) : sc_ring_damaged();
	}
	return result;
}

int sc_cursor_refresh(struct sc_cursor *cursor)
{
	const struct sc_ring *ring = cursor->ring;
	bool in_frame = cursor->next < cursor->frame_end;
	// What has been overwritten since it was copied counts as lost all the same.
	bool behind = !sc_ring_intact(ring, in_frame ? cursor->frame_at : next_frame_at(cursor));
	cursor->may_look = true;
	cursor->horizon = sc_ring_horizon(ring);
	if (ring->shape.capacity != 0) {
		int result = look_at_head(cursor);
		if (result < 0)
			return result;
		int64_t oldest = sc_ring_oldest_allowed(ring, cursor->head);
		behind |= oldest > sc_cursor_position(cursor) && !sc_ring_distrusted(ring);
		lose_until(cursor, oldest);
	}
	if (behind)
		return seek(cursor);
	pass_unwanted(cursor);
	return 0;
}

int sc_cursor_rewind(struct sc_cursor *cursor, int64_t seq, int64_t lost)
{
	cursor->seq = cursor->wanted = seq;
	cursor->lost = lost;
	return seek(cursor);
}
