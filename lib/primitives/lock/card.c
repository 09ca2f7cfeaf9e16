// SPDX-License-Identifier: MIT
#include "primitives/lock/card.h"

#include <string.h>

#define PER_CHUNK (SC_CHUNK_SIZE / (uint32_t)sizeof(struct sc_shared_card))

static struct sc_card view(struct sc_shared_card *card, uint32_t index)
{
	return (struct sc_card){&card->head, card->text, SC_LOCKER_WORDS, index + SC_OWN_CARDS};
}

struct sc_card sc_card_shared(struct shmcoord *segment, uint32_t number)
{
	uint32_t index = number - SC_OWN_CARDS;
	struct sc_shared_card *card = sc_table_at(segment, SC_TABLE_CARDS, index);
	return card ? view(card, index) : (struct sc_card){0};
}

void sc_card_text(struct sc_card card, char text[SHMCOORD_LOCKER_SIZE])
{
	size_t size = 0;
	for (uint32_t i = 0; i < card.capacity; i++) {
		uint64_t word = atomic_load_explicit(&card.text[i], memory_order_acquire);
		memcpy(text + size, &word, sizeof(word));
		size += sizeof(word);
		if (text[size - 1] == '\0')
			return;
	}
	text[SC_MAX(size, 1) - 1] = '\0';
}

static uint32_t card_count(const struct shmcoord *segment)
{
	uint32_t count = atomic_load(&sc_lock_commons(segment)->card_count);
	return SC_MIN(count, SC_TABLE_CARDS.capacity);
}

// The lock is not pinned. If its record is reused under us the answer may be a needless yes.
static bool named(struct shmcoord *segment, const struct sc_shared_card *card, uint32_t index)
{
	struct sc_ref ref;
	return sc_ref_at(segment, (uint32_t)atomic_load(&card->object), &ref) &&
	       sc_object_life(ref.state) != SC_OBJECT_FREE &&
	       sc_object_kind(ref.state) == SHMCOORD_KIND_LOCK &&
	       sc_lock_card(sc_hold_read(&sc_lock_of(&ref)->hold)) == index + SC_OWN_CARDS;
}

static bool search(const struct sc_ref *ref, uint32_t count, struct sc_card *out)
{
	struct shmcoord *segment = ref->segment;
	_Atomic uint32_t *cursor = &sc_lock_commons(segment)->card_cursor;
	uint32_t start = sc_peek(cursor);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t index = (start + i) % count;
		struct sc_shared_card *card = sc_table_at(segment, SC_TABLE_CARDS, index);
		if (!card || named(segment, card, index) ||
		    !sc_card_try_claim(segment, &card->head))
			continue;
		*out = view(card, index);
		if (!named(segment, card, index)) {
			// Relaxed: giving up the claim publishes it.
			sc_poke(&card->object, ref->index);
			sc_poke(cursor, index + 1);
			return true;
		}
		sc_card_unclaim(*out);
	}
	return false;
}

// By an eighth, which pays for the search that found nothing.
static int extend(struct shmcoord *segment, uint32_t count)
{
	struct sc_lock_commons *commons = sc_lock_commons(segment);
	uint32_t capacity = SC_TABLE_CARDS.capacity;
	if (count == capacity)
		return sc_fail(ENOSPC, "%s already records %u locker ids, which is the limit",
			       segment->path, capacity);
	uint32_t goal = SC_MIN(count + count / 8 + 1, capacity);
	for (uint32_t end = count; end < goal;) {
		void *card = NULL;
		int result = sc_table_provide(segment, SC_TABLE_CARDS, end, &card);
		if (result < 0)
			return end > count ? 0 : result;
		end = SC_MIN((end / PER_CHUNK + 1) * PER_CHUNK, capacity);
		sc_raise32(&commons->card_count, end);
		sc_poke(&commons->card_cursor, count);
	}
	return 0;
}

int sc_card_claim_shared(const struct sc_ref *ref, struct sc_card *out)
{
	for (;;) {
		uint32_t count = card_count(ref->segment);
		if (search(ref, count, out))
			return 0;
		int result = extend(ref->segment, count);
		if (result < 0) {
			(void)sc_reap_all(ref->segment, SC_PROBE_SUSPECTS);
			return search(ref, count, out) ? 0 : result;
		}
	}
}

int sc_cards_prepare(struct shmcoord *segment)
{
	return card_count(segment) == 0 ? extend(segment, 0) : 0;
}

bool sc_card_belongs(const struct sc_ref *ref, struct sc_card card)
{
	return card.number < SC_OWN_CARDS ||
	       atomic_load(&SC_CONTAINER(card.head, struct sc_shared_card, head)->object) ==
		       ref->index;
}
