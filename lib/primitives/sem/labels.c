// SPDX-License-Identifier: MIT
#include "primitives/sem/labels.h"

#include "primitives/sem/limit.h"

#include <stdio.h>
#include <string.h>

static_assert(SHMCOORD_LABELS_MAX == 1 << SC_NOTE_LABEL_BITS, "a note has room for any index");

#define NO_LABEL SHMCOORD_LABELS_MAX

struct sc_labels *sc_labels_of(const struct sc_permits *permits)
{
	return sc_extent_at(permits->ref, SC_EXTENT_LABELS, sizeof(struct sc_labels));
}

static size_t bank_of(uint64_t limit)
{
	return (limit & SC_LIMIT_LABEL_BANK) != 0;
}

uint32_t sc_label_offered(const struct sc_labels *labels, uint64_t limit, uint32_t which)
{
	return atomic_load(&labels->offered[bank_of(limit)][which % SHMCOORD_LABELS_MAX]) %
	       SHMCOORD_LABELS_MAX;
}

static uint32_t offered_count(uint64_t limit)
{
	return limit & SC_LIMIT_LABELLED ? SC_MIN(sc_limit_slots(limit), SHMCOORD_LABELS_MAX) : 0;
}

void sc_label_text(const struct sc_permits *permits, uint32_t slot, struct sc_state state,
		   char text[SHMCOORD_LABEL_SIZE])
{
	const struct sc_labels *labels =
		state.low & SC_PERMIT_LABELLED ? sc_labels_of(permits) : NULL;
	if (labels)
		(void)sc_racy_text(text, labels->texts[sc_note_label(sc_permit_at(permits, slot))],
				   SHMCOORD_LABEL_SIZE);
	else
		(void)snprintf(text, SHMCOORD_LABEL_SIZE, "%u", slot);
}

// Texts by their hash, with room to spare.
struct lookup {
	const char *texts[2 * SHMCOORD_LABELS_MAX];
};

// The place of the equal text, or the empty one where it belongs.
static const char **place_of(struct lookup *lookup, const char *text)
{
	uint64_t at = sc_hash(0, text, strnlen(text, SHMCOORD_LABEL_SIZE));
	for (;; at++) {
		const char **place = &lookup->texts[at % SC_COUNT(lookup->texts)];
		if (!*place || strncmp(*place, text, SHMCOORD_LABEL_SIZE) == 0)
			return place;
	}
}

// The index of the offered label that reads as a slot's number, or NO_LABEL.
static uint32_t find_number(const struct sc_labels *labels, const bool offered[],
			    const char *number)
{
	for (uint32_t index = 0; index < NO_LABEL; index++) {
		char text[SHMCOORD_LABEL_SIZE];
		if (offered[index] && sc_racy_text(text, labels->texts[index], sizeof(text)) != 0 &&
		    strcmp(number, text) == 0)
			return index;
	}
	return NO_LABEL;
}

// Marks the labels that holders have. One granted without a label goes by its slot's
// number, and has the label among those `offered` that reads the same.
static int mark_held(struct sc_permits *permits, const struct sc_labels *labels,
		     const bool offered[], bool held[])
{
	uint32_t reach = 0;
	int result = sc_permits_reach(permits, &reach);
	for (uint32_t slot = 0; slot < reach; slot++) {
		const struct sc_hold *hold = sc_permit_at(permits, slot);
		struct sc_state state = sc_batch_resolve(permits->sem, hold, sc_hold_read(hold));
		if (sc_owner(state) == 0 || (state.low & SC_PERMIT_CLAIMED))
			continue;
		uint32_t index = sc_note_label(hold);
		if (!(state.low & SC_PERMIT_LABELLED)) {
			char number[SHMCOORD_LABEL_SIZE];
			sc_label_text(permits, slot, state, number);
			index = find_number(labels, offered, number);
		}
		if (index != NO_LABEL)
			held[index] = true;
	}
	return result;
}

static void mark_offered(const struct sc_labels *labels, uint64_t limit, bool offered[])
{
	for (uint32_t which = 0; which < offered_count(limit); which++)
		offered[sc_label_offered(labels, limit, which)] = true;
}

int sc_labels_assign(struct sc_batch *batch, uint64_t limit, uint32_t count,
		     const struct shmcoord_id claims[])
{
	const struct sc_labels *labels = sc_labels_of(batch->permits);
	if (!labels)
		return sc_damaged("a semaphore has lost its labels");
	bool offered[SHMCOORD_LABELS_MAX] = {false};
	bool held[SHMCOORD_LABELS_MAX] = {false};
	mark_offered(labels, limit, offered);
	int result = mark_held(batch->permits, labels, offered, held);
	uint32_t done = 0;
	for (uint32_t which = 0; result == 0 && done < count && which < offered_count(limit);
	     which++) {
		uint32_t index = sc_label_offered(labels, limit, which);
		if (!held[index])
			(void)sc_batch_note(
				batch,
				sc_permit_at(batch->permits, (uint32_t)claims[done++].word[0]),
				index);
	}
	return result == 0 && done < count ? SC_BUSY : result;
}

static int validate(uint32_t count, const char *const texts[])
{
	if (count > SHMCOORD_LABELS_MAX)
		return sc_fail(ENOSPC, "%u labels were given, and the limit is %d", count,
			       SHMCOORD_LABELS_MAX);
	struct lookup seen = {{NULL}};
	for (uint32_t i = 0; i < count; i++) {
		if (!texts || !texts[i])
			return sc_null_argument();
		if (texts[i][0] == '\0' || strlen(texts[i]) >= SHMCOORD_LABEL_SIZE ||
		    strchr(texts[i], ','))
			return sc_fail(EINVAL,
				       "the label \"%.80s\" is not 1 to %d bytes without a comma",
				       texts[i], SHMCOORD_LABEL_SIZE - 1);
		const char **place = place_of(&seen, texts[i]);
		if (*place)
			return sc_fail(EINVAL, "the label \"%s\" is given twice", texts[i]);
		*place = texts[i];
	}
	return 0;
}

// Fills the bank that `limit` does not use. Grants meanwhile pick only offered labels,
// so a text that is neither offered nor held now stays unused.
static int write_bank(struct sc_permits *permits, struct sc_labels *labels, uint64_t limit,
		      uint32_t count, const char *const texts[])
{
	bool none[SHMCOORD_LABELS_MAX] = {false};
	bool used[SHMCOORD_LABELS_MAX] = {false};
	mark_offered(labels, limit, used);
	sc_batch_settle(permits);
	int result = mark_held(permits, labels, none, used);
	struct lookup known = {{NULL}};
	for (uint32_t index = 0; index < NO_LABEL; index++)
		if (used[index])
			*place_of(&known, labels->texts[index]) = labels->texts[index];
	uint32_t spare = 0;
	for (uint32_t i = 0; result == 0 && i < count; i++) {
		const char *same = *place_of(&known, texts[i]);
		uint32_t index = same ? (uint32_t)((same - (const char *)labels->texts) /
						   SHMCOORD_LABEL_SIZE)
				      : NO_LABEL;
		if (index == NO_LABEL) {
			while (spare < NO_LABEL && used[spare])
				spare++;
			if (spare == NO_LABEL)
				return sc_fail(ENOSPC,
					       "the old and new labels together are more than %d; "
					       "retire some first",
					       SHMCOORD_LABELS_MAX);
			index = spare++;
			(void)sc_racy_text(labels->texts[index], texts[i], SHMCOORD_LABEL_SIZE);
		}
		atomic_store(&labels->offered[!bank_of(limit)][i], (uint16_t)index);
	}
	return result;
}

int sc_labels_set(struct sc_permits *permits, uint32_t count, const char *const texts[])
{
	void *labels = NULL;
	int result = validate(count, texts);
	if (result == 0)
		result = sc_permits_grow(permits, count);
	if (result == 0)
		result = sc_object_grow(permits->ref, SC_EXTENT_LABELS, sizeof(struct sc_labels),
					&labels);
	while (result == 0) {
		uint64_t limit = atomic_load(&permits->sem->limit);
		// On the disk too, a bank changes only while the limit word does not name it.
		sc_map_barrier(permits->sem, sizeof(*permits->sem));
		result = write_bank(permits, labels, limit, count, texts);
		sc_map_barrier(labels, sizeof(struct sc_labels));
		uint64_t flags = SC_LIMIT_SET | SC_LIMIT_LABELLED | (~limit & SC_LIMIT_LABEL_BANK);
		if (result == 0 && sc_limit_change(permits, limit, (int32_t)count, flags))
			break;
	}
	return result;
}

int shmcoord_sem_set_labels(struct shmcoord_sem *sem, uint32_t count, const char *const labels[])
{
	int result = sc_sem_enter(sem);
	if (result == 0)
		result = sc_structure_lock(sem->handle.ref.segment);
	if (result < 0)
		return result;
	result = sc_sem_enter(sem);
	if (result == 0)
		result = sc_labels_set(&sem->permits, count, labels);
	sc_structure_unlock(sem->handle.ref.segment);
	return result;
}
