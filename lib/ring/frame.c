// SPDX-License-Identifier: MIT
#include "ring/frame.h"

// Adds a record to the sum as sc_frame_put_record() did.
static void add_record(const struct sc_ring *ring, uint64_t at, uint64_t label, struct sc_sum *sum)
{
	uint32_t left = (uint32_t)label;
	sc_sum_word(sum, label);
	for (at++; left >= 16; left -= 16, at += 2)
		sc_sum_pair(sum, (sc_pair){sc_ring_word(ring, at), sc_ring_word(ring, at + 1)});
	for (uint32_t i = 0; i * 8 < left; i++)
		sc_sum_word(sum, sc_ring_word(ring, at + i));
}

// Returns how many records lie from `at` to just `end`, or 0.
static uint64_t count_records(const struct sc_ring *ring, uint64_t at, uint64_t end,
			      struct sc_sum *sum)
{
	uint64_t count = 0;
	for (; at < end; count++) {
		uint64_t label = sc_ring_word(ring, at);
		uint64_t words = sc_ring_record_words((uint32_t)label);
		if (words > end - at)
			return 0;
		if (sum)
			add_record(ring, at, label, sum);
		at += words;
	}
	return count;
}

static uint64_t gap_seal(const struct sc_ring *ring, int64_t seq, uint64_t count, uint64_t words)
{
	return sc_sum_seal(sc_sum_total(sc_sum_begin(ring->shape.key, seq)), count, words,
			   words | SC_FRAME_GAP);
}

bool sc_frame_step(const struct sc_ring *ring, struct sc_place *place, struct sc_place head,
		   bool verify)
{
	uint64_t seal = sc_ring_word(ring, place->at + SC_FRAME_SEAL);
	uint64_t time = sc_ring_word(ring, place->at + SC_FRAME_TIME);
	uint64_t words = sc_frame_words(seal);
	if (words < SC_FRAME_STAMP || place->at + words > head.at || words > ring->mask + 1 ||
	    place->seq > head.seq)
		return false;

	uint64_t count = time;
	uint64_t expected = gap_seal(ring, place->seq, count, words);
	if (!(seal & SC_FRAME_GAP)) {
		uint64_t stamp =
			ring->shape.ttl != 0 ? sc_ring_word(ring, place->at + SC_FRAME_STAMP) : 0;
		struct sc_sum sum = sc_sum_begin(ring->shape.key, place->seq);
		count = count_records(ring, place->at + ring->frame_words, place->at + words,
				      verify ? &sum : NULL);
		expected = sc_sum_seal(sc_sum_total(sum), time, stamp, words);
	}
	if (count == 0 || count > (uint64_t)(head.seq - place->seq) || (verify && seal != expected))
		return false;
	*place = (struct sc_place){place->at + words, place->seq + (int64_t)count};
	return true;
}

void sc_frame_put_gap(const struct sc_ring *ring, struct sc_place from, struct sc_place to)
{
	uint64_t count = (uint64_t)(to.seq - from.seq);
	sc_ring_put_word(ring, from.at + SC_FRAME_TIME, count);
	sc_ring_put_word(ring, from.at + SC_FRAME_SEAL,
			 gap_seal(ring, from.seq, count, to.at - from.at));
}
