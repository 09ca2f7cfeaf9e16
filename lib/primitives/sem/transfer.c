// SPDX-License-Identifier: MIT
// A semaphore in a dump: how its limit came about, the limit, and any labels.
#include "objects/transfer.h"

#include "primitives/sem/labels.h"
#include "primitives/sem/limit.h"

#include <stdlib.h>
#include <string.h>

enum origin {
	UNSET,
	SET,
	SUGGESTED,
	LABELLED
};

static enum origin origin_of(uint64_t limit)
{
	if (limit & SC_LIMIT_LABELLED)
		return LABELLED;
	if (limit & SC_LIMIT_SET)
		return SET;
	return limit & SC_LIMIT_SUGGESTED ? SUGGESTED : UNSET;
}

static int save_labels(const struct sc_permits *permits, uint64_t limit, struct sc_packer *packer)
{
	const struct sc_labels *labels = sc_labels_of(permits);
	if (!labels || sc_limit_slots(limit) > SHMCOORD_LABELS_MAX)
		return sc_damaged("a semaphore has lost its labels");
	for (uint32_t i = 0; i < sc_limit_slots(limit); i++) {
		const char *text = labels->texts[sc_label_offered(labels, limit, i)];
		sc_put_bytes(packer, text, (uint32_t)strnlen(text, SHMCOORD_LABEL_SIZE - 1));
	}
	return 0;
}

static int save(const struct sc_ref *ref, struct sc_packer *packer)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	for (size_t start = packer->size;; packer->size = start) {
		uint64_t limit = atomic_load(&permits.sem->limit);
		sc_put32(packer, origin_of(limit));
		sc_put32(packer, (uint32_t)sc_limit_of(limit));
		int result = limit & SC_LIMIT_LABELLED ? save_labels(&permits, limit, packer) : 0;
		atomic_thread_fence(memory_order_acquire);
		if (atomic_load(&permits.sem->limit) == limit)
			return result;
	}
}

static int load_labels(struct sc_permits *permits, uint32_t count, struct sc_unpacker *unpacker)
{
	if (count > SHMCOORD_LABELS_MAX)
		return sc_fail_malformed("a semaphore has too many labels");
	char(*texts)[SHMCOORD_LABEL_SIZE] = calloc(count + 1, sizeof(*texts));
	if (!texts)
		return sc_no_memory();
	const char *labels[SHMCOORD_LABELS_MAX];
	for (uint32_t i = 0; i < count; i++) {
		sc_get_text(unpacker, texts[i], sizeof(texts[i]));
		labels[i] = texts[i];
	}
	int result = sc_labels_set(permits, count, labels);
	free(texts);
	return result == -EINVAL ? sc_fail_malformed("a semaphore has a bad label") : result;
}

static int load(const struct sc_ref *ref, struct sc_unpacker *unpacker, bool moved)
{
	(void)moved;
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	uint32_t origin = sc_get32(unpacker);
	int32_t limit = (int32_t)sc_get32(unpacker);
	if (origin > LABELLED || limit > SHMCOORD_PERMITS_MAX || limit < -SHMCOORD_PERMITS_MAX ||
	    (origin == UNSET && limit != 0))
		return sc_fail_malformed("a semaphore has a limit that none can have");
	if (origin == LABELLED)
		return load_labels(&permits, (uint32_t)limit, unpacker);
	int result = sc_permits_grow(&permits, (uint32_t)SC_MAX(limit, 0));
	if (result == 0 && origin != UNSET)
		(void)sc_limit_change(&permits, 0, limit,
				      origin == SET ? SC_LIMIT_SET : SC_LIMIT_SUGGESTED);
	return result;
}

static void let_go(const struct sc_ref *ref)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	if (sc_limit_unseize(&permits, NULL))
		sc_queue_wake(ref->segment, &permits.sem->queue);
}

static int refuse_if_held(struct sc_permits *permits, bool force)
{
	uint32_t held = 0;
	int result = force ? 0 : sc_limit_count_held(permits, &held);
	return result == 0 && held > 0 ? -EBUSY : result;
}

// As with a shrink, a grant in flight sees the limit word change, or is counted here.
static int seize(const struct sc_ref *ref, bool force)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	// Asking first spares the users of a busy one, should we be stopped.
	int result = refuse_if_held(&permits, force);
	if (result < 0)
		return result;
	atomic_store(&permits.sem->seizer, sc_self(ref->segment));
	uint64_t limit = 0;
	do
		limit = atomic_load(&permits.sem->limit);
	while (!sc_swap64(&permits.sem->limit, limit, (limit | SC_LIMIT_SEIZED) + SC_LIMIT_CHANGE));
	result = refuse_if_held(&permits, force);
	if (result < 0)
		let_go(ref);
	return result;
}

static int64_t used_at(const struct sc_ref *ref)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	int64_t latest = sc_peek(&permits.sem->queue.timed_at);
	uint32_t reach = 0;
	(void)sc_permits_reach(&permits, &reach);
	for (uint32_t slot = 0; slot < reach; slot++) {
		const struct sc_hold *hold = sc_permit_at(&permits, slot);
		int64_t granted_at = sc_queue_last_grant(&permits.sem->queue, hold);
		latest = SC_MAX(latest, granted_at);
	}
	return latest;
}

const struct sc_transfer sc_sem_transfer = {save, load, seize, let_go, used_at};
