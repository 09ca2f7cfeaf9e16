// SPDX-License-Identifier: MIT
// A word has the bits of 32 participants for one object, and a chunk has that word
// for a group of objects. So a segment with few of either has few chunks.
#include "objects/pins.h"

#define PER_WORD 32U
#define GROUP (SC_CHUNK_SIZE / (uint32_t)sizeof(uint64_t))
#define PINNED UINT64_C(1)
#define USED UINT64_C(2)
#define EVERY_PINNED UINT64_C(0x5555555555555555)

static_assert(SHMCOORD_OBJECTS_MAX / GROUP == 32, "a participant has a bit for each group");

static uint32_t word_index(uint32_t participant, uint32_t object)
{
	return (participant - 1) / PER_WORD * SHMCOORD_OBJECTS_MAX + object;
}

static uint64_t bits_of(uint32_t participant, uint64_t which)
{
	return which << (participant - 1) % PER_WORD * 2;
}

static _Atomic uint64_t *word_at(struct shmcoord *segment, uint32_t participant, uint32_t object)
{
	return sc_table_at(segment, SC_TABLE_PINS, word_index(participant, object));
}

static int set_pin(struct shmcoord *segment, uint32_t object)
{
	uint32_t self = sc_self(segment);
	struct sc_participant *record = sc_participant_at(segment, self);
	if (!record)
		return sc_damaged("a participant has no record");
	void *word = NULL;
	int result = sc_table_provide(segment, SC_TABLE_PINS, word_index(self, object), &word);
	if (result < 0)
		return result;
	atomic_fetch_or(&record->pinned_groups, 1U << object / GROUP);
	atomic_fetch_or((_Atomic uint64_t *)word, bits_of(self, PINNED | USED));
	return 0;
}

int sc_pin(const struct sc_ref *ref)
{
	struct sc_attachment *self = ref->segment->attachment;
	(void)pthread_mutex_lock(&self->pinning);
	int result = self->pins[ref->index] == 0 ? set_pin(ref->segment, ref->index) : 0;
	if (result == 0)
		self->pins[ref->index]++;
	(void)pthread_mutex_unlock(&self->pinning);
	// Pairs with deletion, which stores the state and then reads the pins.
	if (result == 0 && !sc_ref_current(ref)) {
		(void)sc_unpin(ref);
		return -EIDRM;
	}
	return result;
}

bool sc_unpin(const struct sc_ref *ref)
{
	struct sc_attachment *self = ref->segment->attachment;
	(void)pthread_mutex_lock(&self->pinning);
	bool last = --self->pins[ref->index] == 0;
	_Atomic uint64_t *word = word_at(ref->segment, self->participant, ref->index);
	if (last && word)
		atomic_fetch_and(word, ~bits_of(self->participant, PINNED));
	(void)pthread_mutex_unlock(&self->pinning);
	return last;
}

bool sc_pinned(const struct sc_ref *ref, const struct sc_death *gone)
{
	struct shmcoord *segment = ref->segment;
	for (uint32_t first = 1; first <= sc_participant_count(segment); first += PER_WORD) {
		const _Atomic uint64_t *word = word_at(segment, first, ref->index);
		for (uint64_t bits = word ? atomic_load(word) & EVERY_PINNED : 0; bits;
		     bits &= bits - 1) {
			uint32_t participant = first + (uint32_t)__builtin_ctzll(bits) / 2;
			bool is_gone = gone && gone->participant == participant &&
				       sc_unburied(segment, gone);
			if (!is_gone && sc_participant_attached(segment, participant))
				return true;
		}
	}
	return false;
}

bool sc_used_by(const struct sc_ref *ref, uint32_t participant)
{
	const _Atomic uint64_t *word = word_at(ref->segment, participant, ref->index);
	return word && (atomic_load(word) & bits_of(participant, USED));
}

bool sc_next_used(struct shmcoord *segment, uint32_t participant, uint32_t *cursor, uint32_t *index)
{
	const struct sc_participant *record = sc_participant_at(segment, participant);
	uint32_t groups = record ? atomic_load(&record->pinned_groups) : 0;
	uint32_t count = sc_object_count(segment);
	while (*cursor < count) {
		uint32_t end = SC_MIN((*cursor / GROUP + 1) * GROUP, count);
		const _Atomic uint64_t *word = groups >> *cursor / GROUP & 1
						       ? word_at(segment, participant, *cursor)
						       : NULL;
		for (uint32_t at = *cursor; word && at < end; at++, word++) {
			if (atomic_load(word) & bits_of(participant, USED)) {
				*index = at;
				*cursor = at + 1;
				return true;
			}
		}
		*cursor = end;
	}
	return false;
}

void sc_pins_reset(struct shmcoord *segment)
{
	uint32_t self = sc_self(segment);
	uint32_t cursor = 0;
	for (uint32_t index = 0; sc_next_used(segment, self, &cursor, &index);) {
		_Atomic uint64_t *word = word_at(segment, self, index);
		if (word)
			atomic_fetch_and(word, ~bits_of(self, PINNED | USED));
	}
	struct sc_participant *record = sc_participant_at(segment, self);
	if (record) {
		atomic_store(&record->pinned_groups, 0);
		atomic_store(&record->waited, 0);
	}
}
