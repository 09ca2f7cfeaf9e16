// SPDX-License-Identifier: MIT
// A frame: the records of one append. It is a header, then for each record a word with its
// type and size, and its bytes padded with zeroes. It may run past the ring's end to its start.
//
// The checksum is for power cuts and for `check`; ordinary reads rely on the floor alone.
// It covers the frame's sequence number, so a frame of an earlier lap fails it.
#ifndef SC_RING_FRAME_H
#define SC_RING_FRAME_H

#include "ring/ring.h"
#include "ring/sum.h"

#include <string.h>

// The words of a header.
#define SC_FRAME_SEAL 0  // the checksum above, and below it the frame's words and SC_FRAME_GAP
#define SC_FRAME_TIME 1  // in a gap, how many records it stands for
#define SC_FRAME_STAMP 2 // segment time, only if records have a time to live

// A gap has two words of header, and stands for records that a power cut lost.
#define SC_FRAME_GAP (UINT32_C(1) << 31)

// The mask for a frame that is known not to wrap.
#define SC_UNWRAPPED UINT64_MAX

SC_INLINE uint64_t sc_frame_words(uint64_t seal)
{
	return seal & (SC_FRAME_GAP - 1);
}

// Relaxed, like every access to the words: the commit word and the floor order them.
SC_INLINE uint64_t sc_ring_word(const struct sc_ring *ring, uint64_t at)
{
	return sc_peek(&ring->words[at & ring->mask]);
}

// The last 1 to 7 bytes of a record, as they will lie in memory. It reads no further.
SC_INLINE uint64_t sc_frame_tail(const unsigned char *bytes, uint32_t size)
{
	static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte is the lowest");
	if (size < 4)
		return bytes[0] | (uint64_t)bytes[size / 2] << size / 2 * 8 |
		       (uint64_t)bytes[size - 1] << (size - 1) * 8;
	uint32_t first = 0;
	uint32_t last = 0;
	memcpy(&first, bytes, sizeof(first));
	memcpy(&last, bytes + size - sizeof(last), sizeof(last));
	return first | (uint64_t)last << (size - sizeof(last)) * 8;
}

// Readers have had these lines, and getting them back takes longer than a whole append.
SC_INLINE void sc_frame_prefetch(const _Atomic uint64_t *word)
{
	const char *ahead = (const char *)word + 2048;
#ifdef __x86_64__
	__asm__("prefetchw (%0)" : : "r"(ahead));
#else
	__builtin_prefetch(ahead, 1);
#endif
}

SC_INLINE void sc_frame_put_pair(_Atomic uint64_t *words, uint64_t mask, uint64_t at,
				 const unsigned char *bytes, struct sc_sum *sum)
{
	sc_pair pair;
	memcpy(&pair, bytes, sizeof(pair));
	sc_sum_pair(sum, pair);
#ifndef __SANITIZE_THREAD__
	// A reader that races with this store throws its copy away.
	if (mask == SC_UNWRAPPED) {
		memcpy((void *)&words[at], &pair, sizeof(pair));
		return;
	}
#endif
	sc_poke(&words[at & mask], pair[0]);
	sc_poke(&words[(at + 1) & mask], pair[1]);
}

SC_INLINE void sc_ring_put_word(const struct sc_ring *ring, uint64_t at, uint64_t word)
{
	sc_poke(&ring->words[at & ring->mask], word);
}

// Returns where the next record goes. Whole pairs of words are summed as such, the rest singly.
SC_INLINE uint64_t sc_frame_put_record(_Atomic uint64_t *words, uint64_t mask, uint64_t at,
				       const struct shmcoord_record *record, struct sc_sum *sum)
{
	const unsigned char *bytes = record->data;
	uint32_t left = record->size;
	uint64_t word = (uint64_t)record->type << 32 | left;
	sc_frame_prefetch(&words[at & mask]);
	sc_poke(&words[at++ & mask], word);
	sc_sum_word(sum, word);
	for (; left >= 64; left -= 64, bytes += 64, at += 8) {
		// This keeps the compiler from setting up for many rounds, as there is often one.
		__asm__("" : "+r"(left), "+r"(at));
		sc_frame_prefetch(&words[(at + 7) & mask]);
		sc_frame_put_pair(words, mask, at, bytes, sum);
		sc_frame_put_pair(words, mask, at + 2, bytes + 16, sum);
		sc_frame_put_pair(words, mask, at + 4, bytes + 32, sum);
		sc_frame_put_pair(words, mask, at + 6, bytes + 48, sum);
	}
	if (left == 0)
		return at;
	for (; left >= 16; left -= 16, bytes += 16, at += 2)
		sc_frame_put_pair(words, mask, at, bytes, sum);
	if (left >= 8) {
		memcpy(&word, bytes, sizeof(word));
		sc_poke(&words[at++ & mask], word);
		sc_sum_word(sum, word);
	}
	if (left % 8 != 0) {
		word = sc_frame_tail(bytes + (left & 8), left % 8);
		sc_poke(&words[at++ & mask], word);
		sc_sum_word(sum, word);
	}
	return at;
}

// Writes a frame's records, at a position in which only the bits of `mask` count. Returns the
// total for its seal.
SC_INLINE uint64_t sc_frame_put_records(const struct sc_ring *ring, uint64_t mask, uint64_t at,
					int64_t seq, const struct shmcoord_record records[],
					uint32_t count)
{
	_Atomic uint64_t *words = ring->words;
	struct sc_sum sum = sc_sum_begin(ring->shape.key, seq);
	for (uint32_t i = 0; i < count; i++)
		at = sc_frame_put_record(words, mask, at, &records[i], &sum);
	return sc_sum_total(sum);
}

// Moves `place` past its frame. Returns false, and leaves it, if that is malformed, runs
// past `head`, or with `verify` fails its checksum. Any may be due to a writer's overwriting.
bool sc_frame_step(const struct sc_ring *ring, struct sc_place *place, struct sc_place head,
		   bool verify);

void sc_frame_put_gap(const struct sc_ring *ring, struct sc_place from, struct sc_place to);

#endif
