// SPDX-License-Identifier: MIT
// The semaphore as a kind of object.
#include "objects/report.h"
#include "primitives/sem/labels.h"
#include "primitives/sem/limit.h"

#include <string.h>

int shmcoord_sem_open(struct shmcoord *segment, const char *name, unsigned flags,
		      struct shmcoord_sem **out)
{
	static const struct sc_recipe recipe = {.kind = SHMCOORD_KIND_SEM};
	void *handle = NULL;
	int result =
		sc_handle_open(segment, name, flags, &recipe, sizeof(**out), out ? &handle : NULL);
	if (result < 0 || !out)
		return result;
	struct shmcoord_sem *sem = handle;
	memcpy(sem->key, sem->handle.ref.object->key, sizeof(sem->key));
	sc_permits_init(&sem->permits, &sem->handle.ref);
	*out = sem;
	return 0;
}

void shmcoord_sem_close(struct shmcoord_sem *sem)
{
	sc_handle_close(sem ? &sem->handle : NULL);
}

static bool sweep_slot(struct sc_permits *permits, uint32_t slot, const struct sc_death *death)
{
	struct sc_hold *hold = sc_permit_at(permits, slot);
	bool freed = false;
	while (sc_hold_ends_with(permits->ref->segment, sc_hold_read(hold), death)) {
		struct sc_state state = sc_batch_complete(permits, slot, &freed);
		if (sc_hold_ends_with(permits->ref->segment, state, death) &&
		    sc_permit_free(permits, slot, hold, state)) {
			sc_note_swept(permits->ref, sc_permit_held(slot, state), death);
			return true;
		}
	}
	// The dead may have freed it, and not yet said so.
	if (sc_owner(sc_hold_read(hold)) == 0)
		sc_permits_note_free(permits, slot);
	return freed;
}

static void sweep(const struct sc_ref *ref, const struct sc_death *death)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	if (!death)
		sc_permits_revive(&permits);
	sc_batch_sweep(&permits, death);
	uint32_t reach = 0;
	(void)sc_permits_reach(&permits, &reach);
	bool freed = sc_limit_unseize(&permits, death);
	for (uint32_t slot = 0; slot < reach; slot++)
		freed |= sweep_slot(&permits, slot, death);
	// A power cut may have set generations back, and they must not make an old id good.
	if (!death)
		sc_object_void_ids(ref);
	sc_queue_mend(ref->segment, &permits.sem->queue, death, freed);
}

static void expire(const struct sc_ref *ref, int64_t now)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	struct sc_survey survey = {.now = now, .probe = SC_PROBE_MARKED, .changes_at = SC_NEVER};
	uint32_t held = 0;
	(void)sc_permits_audit(&permits, &survey, &held);
}

static void describe_labels(const struct sc_permits *permits, uint64_t limit,
			    struct sc_report *report)
{
	const struct sc_labels *labels = sc_labels_of(permits);
	uint32_t count = SC_MIN(sc_limit_slots(limit), SHMCOORD_LABELS_MAX);
	const char **texts = sc_report_allocate(report, count * sizeof(*texts));
	if (!labels || !texts)
		return;
	for (uint32_t i = 0; i < count; i++)
		texts[i] = sc_report_text(report, labels->texts[sc_label_offered(labels, limit, i)],
					  SHMCOORD_LABEL_SIZE - 1);
	report->info->labels = texts;
	report->info->label_count = count;
}

static void describe_slot(const struct sc_permits *permits, uint32_t slot, struct sc_report *report)
{
	const struct sc_hold *hold = sc_permit_at(permits, slot);
	struct sc_state state = sc_batch_resolve(permits->sem, hold, sc_hold_read(hold));
	report->counters->grants += sc_generation(state);
	struct shmcoord_holder_info *holder =
		state.low & SC_PERMIT_CLAIMED ? NULL
					      : sc_report_holder(report, permits->ref, hold, state);
	if (!holder)
		return;
	const struct sc_object *object = permits->ref->object;
	const uint64_t key[2] = {sc_racy_load(&object->key[0]), sc_racy_load(&object->key[1])};
	holder->id = sc_permit_id(key, slot, state);
	holder->slot = slot;
	holder->wanted = (state.low & SC_PERMIT_WANTED) != 0;
	if (state.low & SC_PERMIT_LABELLED) {
		char text[SHMCOORD_LABEL_SIZE];
		sc_label_text(permits, slot, state, text);
		holder->label = sc_report_text(report, text, sizeof(text));
	}
}

static int describe(const struct sc_ref *ref, struct sc_report *report)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	uint32_t reach = 0;
	int result = sc_permits_reach(&permits, &reach);
	for (uint32_t slot = 0; slot < reach; slot++)
		describe_slot(&permits, slot, report);
	uint64_t limit = atomic_load(&permits.sem->limit);
	report->info->permits = sc_limit_of(limit);
	if (limit & SC_LIMIT_LABELLED)
		describe_labels(&permits, limit, report);
	return result;
}

// A live holder may be beyond the limit for a moment, before it gives the slot back.
static void check_slot(const struct sc_permits *permits, uint32_t slot, uint64_t limit,
		       struct sc_checker *checker)
{
	const struct sc_hold *hold = sc_permit_at(permits, slot);
	struct sc_state state = sc_hold_read(hold);
	sc_check_hold(checker, permits->ref, hold);
	if (sc_owner(state) == 0 && (state.low & SC_HOLD_STATE))
		sc_fault(checker, "slot %u is free, but has flags", slot);
	if (sc_owner(state) != 0 &&
	    slot >= SC_MAX(atomic_load(&permits->sem->reach), SC_INLINE_SLOTS))
		sc_fault(checker, "slot %u is held where no sweep would look", slot);
	if (sc_owner(state) == SC_DETACHED && slot >= sc_limit_slots(limit) &&
	    !(limit & SC_LIMIT_RECOUNT) && atomic_load(&permits->sem->limit) == limit)
		sc_fault(checker, "slot %u is held beyond the limit, and is not counted", slot);
	if ((state.low & SC_PERMIT_LABELLED) && !sc_labels_of(permits))
		sc_fault(checker, "slot %u has a label, but there are none", slot);
}

static void check(const struct sc_ref *ref, struct sc_checker *checker)
{
	struct sc_permits permits;
	sc_permits_init(&permits, ref);
	uint64_t limit = atomic_load(&permits.sem->limit);
	uint32_t reach = 0;
	if (sc_permits_reach(&permits, &reach) < 0 ||
	    sc_permits_map(&permits, sc_limit_slots(limit)) < 0)
		sc_fault(checker, "its table is shorter than its limit, or than the slots in use");
	if (sc_limit_of(limit) < -SHMCOORD_PERMITS_MAX ||
	    (sc_limit_of(limit) < 0 && !(limit & SC_LIMIT_RECOUNT)))
		sc_fault(checker, "its limit of %d is not one that it can have",
			 sc_limit_of(limit));
	if ((limit & SC_LIMIT_LABELLED) &&
	    (!sc_labels_of(&permits) || sc_limit_of(limit) > SHMCOORD_LABELS_MAX))
		sc_fault(checker, "it has lost its labels");
	sc_check_queue(checker, &permits.sem->queue);
	sc_check_hold(checker, ref, &permits.sem->batch);
	for (uint32_t slot = 0; slot < sc_permits_mapped(&permits); slot++)
		check_slot(&permits, slot, limit, checker);
}

const struct sc_kind sc_sem_kind = {
	.sweep = sweep,
	.expire = expire,
	.describe = describe,
	.check = check,
	.transfer = &sc_sem_transfer,
};
