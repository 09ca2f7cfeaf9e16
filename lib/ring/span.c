// SPDX-License-Identifier: MIT
#include "ring/span.h"

#include "ring/frame.h"

bool sc_ring_head(const struct sc_ring *ring, struct sc_place *head, uint64_t *floor)
{
	const struct sc_ring_control *control = ring->control;
	uint64_t blocks = sc_ring_blocks(ring);
	uint64_t later = 0;
	do {
		*floor = atomic_load(&control->floor);
		uint64_t commit = atomic_load(&control->commit);
		uint64_t start = *floor << ring->block_shift;
		*head = (struct sc_place){start + (uint32_t)((commit >> 32) - start),
					  sc_commit_seq(commit, atomic_load(&control->base))};
		// The halves complete each other unless we were stopped for many laps between them.
		later = atomic_load(&control->floor);
	} while (later - *floor > blocks);
	return later < (uint64_t)SC_RING_PLAUSIBLE >> ring->block_shift &&
	       head->at >> ring->block_shift < later + blocks && head->seq >= 0 &&
	       head->seq < SC_RING_PLAUSIBLE;
}

// Whether a place could be the mark of a committed block.
static bool fits(const struct sc_ring *ring, uint64_t block, struct sc_place place,
		 struct sc_place head)
{
	return place.at >> ring->block_shift >= block && place.at <= head.at && place.seq >= 0 &&
	       place.seq <= head.seq;
}

struct sc_place sc_ring_next_whole(const struct sc_ring *ring, uint64_t block, struct sc_place head)
{
	for (uint64_t tried = 0; block <= head.at >> ring->block_shift; block++) {
		struct sc_place place = sc_ring_marked(ring, block);
		struct sc_place after = place;
		// Many blocks may share a mark.
		if (place.at < tried || !fits(ring, block, place, head))
			continue;
		if (sc_frame_step(ring, &after, head, true))
			return place;
		tried = place.at + 1;
	}
	return head;
}

int sc_ring_span(const struct sc_ring *ring, struct sc_span *out)
{
	do {
		if (!sc_ring_head(ring, &out->head, &out->floor))
			return sc_ring_damaged();
		out->oldest = sc_ring_distrusted(ring)
				      ? sc_ring_next_whole(ring, out->floor, out->head)
				      : sc_ring_marked(ring, out->floor);
	} while (!sc_ring_intact(ring, out->floor << ring->block_shift));
	return fits(ring, out->floor, out->oldest, out->head) ? 0 : sc_ring_damaged();
}

typedef bool is_before(const struct sc_ring *ring, struct sc_place place, int64_t limit);

// Finds the last mark that is `before` the limit, or else the oldest. It is good if the
// block that this returns is intact afterwards, as then so are all that were probed above it.
static uint64_t search(const struct sc_ring *ring, const struct sc_span *span, is_before *before,
		       int64_t limit, struct sc_place *out)
{
	uint64_t low = span->floor;
	uint64_t high = sc_ring_distrusted(ring) ? low : span->head.at >> ring->block_shift;
	*out = span->oldest;
	while (low < high) {
		uint64_t middle = high - (high - low) / 2;
		struct sc_place place = sc_ring_marked(ring, middle);
		if (place.at < span->head.at && fits(ring, middle, place, span->head) &&
		    before(ring, place, limit)) {
			low = middle;
			*out = place;
		} else {
			high = middle - 1;
		}
	}
	return low;
}

static bool starts_by(const struct sc_ring *ring, struct sc_place place, int64_t seq)
{
	(void)ring;
	return place.seq <= seq;
}

int sc_ring_seek(const struct sc_ring *ring, int64_t seq, struct sc_place *out)
{
	for (;;) {
		struct sc_span span;
		int result = sc_ring_span(ring, &span);
		if (result < 0)
			return result;
		*out = seq >= span.head.seq ? span.head : span.oldest;
		if (seq >= span.head.seq || seq <= span.oldest.seq ||
		    sc_ring_intact(ring, search(ring, &span, starts_by, seq, out)
						 << ring->block_shift))
			return 0;
	}
}

// A gap has no stamp, and counts as expired only once what follows it does.
static bool expired(const struct sc_ring *ring, struct sc_place place, int64_t horizon)
{
	uint64_t seal = sc_ring_word(ring, place.at + SC_FRAME_SEAL);
	uint64_t at = place.at + (seal & SC_FRAME_GAP ? sc_frame_words(seal) : 0);
	return (int64_t)sc_ring_word(ring, at + SC_FRAME_STAMP) <= horizon;
}

// Returns false if a writer got in the way. Damage stops it early, for a reader to meet.
static bool pass_expired(const struct sc_ring *ring, struct sc_span *span)
{
	int64_t horizon = sc_ring_horizon(ring);
	struct sc_place place = span->oldest;
	// If this read is overwritten, the span is still one that was true.
	if (place.at == span->head.at || !expired(ring, place, horizon))
		return true;
	uint64_t block = search(ring, span, expired, horizon, &place);
	while (place.at < span->head.at && expired(ring, place, horizon) &&
	       sc_frame_step(ring, &place, span->head, sc_ring_distrusted(ring)))
		;
	span->oldest = place;
	return sc_ring_intact(ring, block << ring->block_shift);
}

int sc_ring_bounds(const struct sc_ring *ring, struct sc_ring_bounds *out)
{
	struct sc_span span;
	do {
		int result = sc_ring_span(ring, &span);
		if (result < 0)
			return result;
	} while (ring->shape.ttl != 0 && !pass_expired(ring, &span));
	*out = (struct sc_ring_bounds){
		.oldest = SC_MAX(span.oldest.seq, sc_ring_oldest_allowed(ring, span.head)),
		.next = span.head.seq,
		.used = (span.head.at - span.oldest.at) * sizeof(uint64_t),
	};
	return 0;
}
