// SPDX-License-Identifier: MIT
// Verifying a ring, and mending one after a power cut.
#include "ring/frame.h"
#include "ring/span.h"

static const char *step_fault(const struct sc_ring *ring, struct sc_place *place,
			      struct sc_place head)
{
	uint64_t block = place->at >> ring->block_shift;
	if (!sc_frame_step(ring, place, head, true))
		return "a record is altered";
	while (++block <= place->at >> ring->block_shift) {
		struct sc_place mark = sc_ring_marked(ring, block);
		if (mark.at != place->at || mark.seq != place->seq)
			return "the index of records is wrong";
	}
	return NULL;
}

const char *sc_ring_fault(const struct sc_ring *ring)
{
	if (sc_ring_distrusted(ring))
		return NULL;
	struct sc_span span;
	if (sc_ring_span(ring, &span) < 0)
		return "the bounds of its records are impossible";
	struct sc_place head = span.head;
	struct sc_place place = span.oldest;
	while (place.at < head.at) {
		uint64_t at = place.at;
		const char *fault = step_fault(ring, &place, head);
		if (sc_ring_intact(ring, at)) {
			if (fault)
				return fault;
		} else if (sc_ring_span(ring, &span) == 0 && span.oldest.at > at) {
			place = span.oldest;
		} else {
			return "the bounds of its records are impossible";
		}
	}
	return place.at == head.at && place.seq != head.seq ? "the count of records is wrong"
							    : NULL;
}

// Any page may be as it was at any time since the last sync. The control words are taken
// as they are: all that was synced lies below their head. Running it again does no harm.
void sc_ring_recover(const struct sc_ring *ring)
{
	struct sc_place head;
	uint64_t floor = 0;
	if (!sc_ring_head(ring, &head, &floor)) {
		sc_ring_reset(ring, 0);
		return;
	}
	struct sc_place place = sc_ring_next_whole(ring, floor, head);
	sc_poke(&sc_ring_mark(ring, floor)->at, place.at);
	sc_poke(&sc_ring_mark(ring, floor)->seq, place.seq);
	sc_ring_set_marks(ring, floor << ring->block_shift, place);
	while (place.at < head.at) {
		struct sc_place from = place;
		if (!sc_frame_step(ring, &place, head, true)) {
			place = sc_ring_next_whole(ring, (from.at >> ring->block_shift) + 1, head);
			sc_frame_put_gap(ring, from, place);
		}
		sc_ring_set_marks(ring, from.at, place);
	}
}
