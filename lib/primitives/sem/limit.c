// SPDX-License-Identifier: MIT
// Setting the limit, and counting against it.
#include "primitives/sem/limit.h"

#include "objects/report.h"
#include "primitives/sem/labels.h"

#include <stdlib.h>
#include <string.h>

bool sc_limit_change(struct sc_permits *permits, uint64_t from, int32_t limit, uint64_t flags)
{
	bool recount = limit < sc_limit_of(from) || limit < 0 || (from & SC_LIMIT_RECOUNT);
	uint64_t to = ((from | (SC_LIMIT_CHANGE - 1)) + 1) | (uint32_t)limit | flags |
		      (recount ? SC_LIMIT_RECOUNT : 0);
	// Alert the waiters first, in case we are stopped before we can wake them.
	if (limit > sc_limit_of(from))
		sc_queue_wake_all(permits->ref->segment, &permits->sem->queue);
	if (!sc_swap64(&permits->sem->limit, from, to))
		return false;
	// A batch that read the old limit must not commit after we return.
	sc_batch_settle(permits);
	// Any request may have become possible, or impossible.
	if (limit != sc_limit_of(from) || (flags & SC_LIMIT_LABELLED))
		sc_queue_wake_all(permits->ref->segment, &permits->sem->queue);
	if (limit != sc_limit_of(from))
		sc_record_object(permits->ref, SHMCOORD_EVENT_RESIZED, limit);
	return true;
}

bool sc_limit_unseize(const struct sc_permits *permits, const struct sc_death *death)
{
	struct sc_sem *sem = permits->sem;
	for (;;) {
		uint64_t limit = atomic_load(&sem->limit);
		struct sc_state seizure = {.low = atomic_load(&sem->seizer) & SC_HOLD_OWNER};
		if (!(limit & SC_LIMIT_SEIZED) ||
		    (death && !sc_hold_ends_with(permits->ref->segment, seizure, death)))
			return false;
		if (sc_swap64(&sem->limit, limit, (limit & ~SC_LIMIT_SEIZED) + SC_LIMIT_CHANGE))
			return true;
	}
}

// Reads the limit word for a change. A seizer has the structure latch, so wait for that;
// a seizure that outlasts it was a dead process's.
static int read_unseized(struct shmcoord_sem *sem, uint64_t *limit)
{
	*limit = atomic_load(&sem->permits.sem->limit);
	if (!(*limit & SC_LIMIT_SEIZED))
		return 0;
	int result = sc_structure_lock(sem->handle.ref.segment);
	if (result < 0)
		return result;
	result = sc_sem_enter(sem);
	if (result == 0 && sc_limit_unseize(&sem->permits, NULL))
		sc_handle_wake(&sem->handle);
	*limit = atomic_load(&sem->permits.sem->limit) & ~SC_LIMIT_SEIZED;
	sc_structure_unlock(sem->handle.ref.segment);
	return result;
}

static int provide(struct sc_permits *permits, int64_t limit)
{
	if (limit > SHMCOORD_PERMITS_MAX)
		return sc_fail(ENOSPC, "a semaphore cannot have %lld permits; the limit is %d",
			       (long long)limit, SHMCOORD_PERMITS_MAX);
	if (limit < -SHMCOORD_PERMITS_MAX)
		return sc_fail(ERANGE, "a semaphore cannot have %lld permits; the lowest is -%d",
			       (long long)limit, SHMCOORD_PERMITS_MAX);
	return sc_permits_provide(permits, (uint32_t)SC_MAX(limit, 0));
}

// Makes sure that `refuse` has no objection to the holders, and that any grant from here on
// changes the limit word, as the first one to find SC_LIMIT_RECOUNT needless does. Returns 1
// to start again.
static int fence(struct sc_permits *permits, uint64_t *limit, int32_t wanted,
		 int (*refuse)(struct sc_permits *permits, uint64_t limit, int32_t wanted))
{
	int result = refuse(permits, *limit, wanted);
	if (result < 0)
		return result;
	uint64_t fenced = (*limit | SC_LIMIT_RECOUNT) + SC_LIMIT_CHANGE;
	if (!sc_swap64(&permits->sem->limit, *limit, fenced))
		return 1;
	*limit = fenced;
	return refuse(permits, fenced, wanted);
}

// Without labels, permits go by their slots' numbers, and one might read as a label that is held.
static int refuse_if_numbers_clash(struct sc_permits *permits, uint64_t limit, int32_t wanted)
{
	(void)limit;
	uint32_t count = 0;
	int result = sc_limit_count_held(permits, &count);
	if (result == 0)
		result = sc_permits_reach(permits, &count);
	for (uint32_t slot = 0; result == 0 && slot < count; slot++) {
		char label[SHMCOORD_LABEL_SIZE];
		sc_label_text(permits, slot, sc_hold_read(sc_permit_at(permits, slot)), label);
		if (label[strspn(label, "0123456789")] == '\0' && strtoul(label, NULL, 10) != slot)
			return sc_fail(
				EBUSY,
				"the label \"%s\" is held, and with a plain limit of %d another "
				"holder could get that number; wait for it, or set labels",
				label, wanted);
	}
	return result;
}

enum change {
	SET,
	TRY_SET,
	ADD
};

static int enter_with(struct shmcoord_sem *sem, int32_t permits)
{
	if (permits < 0)
		return sc_fail(EINVAL, "a limit cannot be set to %d; give 0 or more", permits);
	return sc_sem_enter(sem);
}

static int change(struct shmcoord_sem *sem, enum change how, int32_t amount)
{
	int result = enter_with(sem, how == ADD ? 0 : amount);
	uint64_t from = 0;
	while (result >= 0 && (result = read_unseized(sem, &from)) == 0) {
		if (how == TRY_SET && (from & SC_LIMIT_SET))
			return sc_fail(EEXIST, "the limit has already been set, to %d",
				       sc_limit_of(from));
		int64_t limit = (int64_t)amount + (how == ADD ? sc_limit_of(from) : 0);
		result = provide(&sem->permits, limit);
		if (result == 0 && (from & SC_LIMIT_LABELLED))
			result = fence(&sem->permits, &from, (int32_t)limit,
				       refuse_if_numbers_clash);
		if (result == 0 && sc_limit_change(&sem->permits, from, (int32_t)limit,
						   SC_LIMIT_SET | (from & SC_LIMIT_LABEL_BANK)))
			break;
	}
	return result;
}

int shmcoord_sem_try_set_permits(struct shmcoord_sem *sem, int32_t permits)
{
	return change(sem, TRY_SET, permits);
}

int shmcoord_sem_set_permits(struct shmcoord_sem *sem, int32_t permits)
{
	return change(sem, SET, permits);
}

int shmcoord_sem_add_permits(struct shmcoord_sem *sem, int32_t delta)
{
	return change(sem, ADD, delta);
}

int sc_limit_count_held(struct sc_permits *permits, uint32_t *held)
{
	struct sc_survey survey = {
		.now = sc_now(permits->ref->segment),
		.probe = SC_PROBE_SUSPECTS,
		.changes_at = SC_NEVER,
	};
	sc_batch_settle(permits);
	return sc_permits_audit(permits, &survey, held);
}

static int refuse_if_in_use(struct sc_permits *permits, uint64_t limit, int32_t suggested)
{
	struct shmcoord *segment = permits->ref->segment;
	uint32_t held = 0;
	int result = sc_limit_count_held(permits, &held);
	if (result == 0 && held == 0 && sc_gate_front(atomic_load(&permits->sem->queue.gate)) != 0)
		(void)sc_reap_all(segment, SC_PROBE_SUSPECTS);
	if (result == 0 && (held > 0 || sc_gate_front(atomic_load(&permits->sem->queue.gate)) != 0))
		return sc_fail(
			EBUSY,
			"it is in use with a limit of %d, so %d is refused; ask for %d, wait "
			"until it is idle, or set the limit",
			sc_limit_of(limit), suggested, sc_limit_of(limit));
	return result;
}

int shmcoord_sem_suggest_permits(struct shmcoord_sem *sem, int32_t permits)
{
	int result = enter_with(sem, permits);
	uint64_t from = 0;
	while (result >= 0 && (result = read_unseized(sem, &from)) == 0) {
		bool suggested = (from & SC_LIMIT_SUGGESTED) != 0;
		if ((from & SC_LIMIT_SET) ||
		    (suggested && (permits == 0 || permits == sc_limit_of(from))))
			return 0;
		result = provide(&sem->permits, SC_MAX(permits, 1));
		if (result == 0 && suggested)
			result = fence(&sem->permits, &from, permits, refuse_if_in_use);
		if (result == 0 &&
		    sc_limit_change(&sem->permits, from, SC_MAX(permits, 1), SC_LIMIT_SUGGESTED))
			return 0;
	}
	return result;
}

int shmcoord_sem_permits(struct shmcoord_sem *sem, int32_t *out)
{
	int result = sc_sem_look(sem, out);
	if (result < 0)
		return result;
	*out = sc_limit_of(atomic_load(&sem->permits.sem->limit));
	return sc_sem_look(sem, out);
}

// A read-only handle cannot clear away what has ended, so it counts as inspection does.
static int count_by_looking(const struct sc_ref *ref, uint32_t *held)
{
	struct shmcoord_object_info info = {0};
	struct shmcoord_counters counters = {0};
	struct sc_report report;
	int result = sc_report_begin(&report, ref->segment);
	if (result < 0)
		return result;
	report.info = &info;
	report.counters = &counters;
	result = sc_sem_kind.describe(ref, &report);
	*held = (uint32_t)report.holders.count;
	sc_report_end(&report);
	sc_report_free_blocks(report.blocks);
	return report.out_of_memory ? sc_no_memory() : result;
}

int shmcoord_sem_held(struct shmcoord_sem *sem, int32_t *out)
{
	int result = sc_sem_look(sem, out);
	if (result < 0)
		return result;
	uint32_t held = 0;
	result = sc_read_only(sem->handle.ref.segment) ? count_by_looking(&sem->handle.ref, &held)
						       : sc_limit_count_held(&sem->permits, &held);
	*out = (int32_t)held;
	// What looks like damage may be a deletion.
	int gone = sc_sem_look(sem, out);
	return gone < 0 ? gone : result;
}

int shmcoord_sem_available(struct shmcoord_sem *sem, int32_t *out)
{
	int result = shmcoord_sem_held(sem, out);
	if (result == 0)
		*out = (int32_t)((int64_t)sc_limit_of(atomic_load(&sem->permits.sem->limit)) -
				 *out);
	return result;
}
