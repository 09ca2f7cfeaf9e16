// SPDX-License-Identifier: MIT
// Locker ids, and the cards that carry them.
//
// A card is in use while a live participant claims it or a lock's hold names it. Nothing
// else records that, so no card is ever freed, and no death can leak one. A lock takes its
// own two cards in turn. An id too long for those goes on a shared card, and so does one
// whose rival, perhaps a stopped process, has claimed the lock's spare.
#ifndef SC_PRIMITIVES_LOCK_CARD_H
#define SC_PRIMITIVES_LOCK_CARD_H

#include "primitives/lock/state.h"

// An id, padded with at least one NUL to whole words.
struct sc_locker {
	uint32_t size; // in words
	uint64_t words[SC_LOCKER_WORDS];
};

struct sc_shared_card {
	struct sc_card_head head;
	_Atomic uint64_t object; // the index of the only lock that may be naming it
	_Atomic uint64_t text[SC_LOCKER_WORDS];
};

static_assert(sizeof(struct sc_shared_card) == 280, "the layout is the format");

// A card of either sort, as one process sees it.
struct sc_card {
	struct sc_card_head *head; // NULL if there is no such card
	_Atomic uint64_t *text;
	uint32_t capacity; // in words
	uint32_t number;
};

#define sc_fail_no_card() sc_damaged("a lock's locker id is missing")

struct sc_card sc_card_shared(struct shmcoord *segment, uint32_t number);

SC_INLINE struct sc_card sc_card_at(const struct sc_ref *ref, uint32_t number)
{
	if (sc_unlikely(number >= SC_OWN_CARDS))
		return sc_card_shared(ref->segment, number);
	struct sc_own_card *card = &sc_lock_of(ref)->cards[number];
	return (struct sc_card){&card->head, card->text, SC_OWN_CARD_WORDS, number};
}

// These loads pair with the stores of sc_card_fill(): a reader that sees a card being
// reused also sees, at its second look, that the hold has moved on.

SC_INLINE int64_t sc_card_token(struct sc_card card)
{
	return atomic_load_explicit(&card.head->token, memory_order_acquire);
}

SC_INLINE bool sc_card_names(struct sc_card card, const struct sc_locker *locker)
{
	if (locker->size > card.capacity)
		return false;
	for (uint32_t i = 0; i < locker->size; i++)
		if (atomic_load_explicit(&card.text[i], memory_order_acquire) != locker->words[i])
			return false;
	return true;
}

void sc_card_text(struct sc_card card, char text[SHMCOORD_LOCKER_SIZE]);

SC_INLINE void sc_card_fill(struct sc_card card, const struct sc_locker *locker, int64_t token)
{
	atomic_store_explicit(&card.head->token, token, memory_order_release);
	for (uint32_t i = 0; i < locker->size; i++)
		atomic_store_explicit(&card.text[i], locker->words[i], memory_order_release);
}

SC_INLINE bool sc_card_try_claim(const struct shmcoord *segment, struct sc_card_head *head)
{
	uint64_t claim = atomic_load(&head->claim);
	if (sc_unlikely(claim != 0) &&
	    sc_life_of(sc_life_word(segment, (uint32_t)claim)) == sc_life_of(claim))
		return false;
	const struct sc_attachment *self = segment->attachment;
	return sc_swap64(&head->claim, claim, (uint64_t)self->life << 32 | self->participant);
}

// After the swap that names it, or fails to. The next claimant then sees that swap.
SC_INLINE void sc_card_unclaim(struct sc_card card)
{
	atomic_store_explicit(&card.head->claim, 0, memory_order_release);
}

int sc_card_claim_shared(const struct sc_ref *ref, struct sc_card *out);

// Claims a card that nothing names, and that has room for `locker`. Only a claimant can
// make a hold name a card, so a look at the hold after the claim settles that.
SC_INLINE int sc_card_claim(const struct sc_ref *ref, struct sc_state state,
			    const struct sc_locker *locker, struct sc_card *out)
{
	*out = sc_card_at(ref, sc_lock_card(state) == 0 ? 1 : 0);
	if (sc_likely(locker->size <= out->capacity &&
		      sc_card_try_claim(ref->segment, out->head))) {
		if (sc_likely(sc_lock_card(sc_hold_read(&sc_lock_of(ref)->hold)) != out->number))
			return 0;
		sc_card_unclaim(*out);
	}
	return sc_card_claim_shared(ref, out);
}

// Says where the next search should begin.
SC_INLINE void sc_card_note_free(const struct shmcoord *segment, uint32_t number)
{
	if (sc_unlikely(number >= SC_OWN_CARDS))
		sc_poke(&sc_lock_commons(segment)->card_cursor, number - SC_OWN_CARDS);
}

// Sees to it that there are some shared cards, so that a race for a lock needs no new space.
int sc_cards_prepare(struct shmcoord *segment);

// Whether a card that this lock names is safe from being reused.
bool sc_card_belongs(const struct sc_ref *ref, struct sc_card card);

#endif
