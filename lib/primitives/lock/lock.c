// SPDX-License-Identifier: MIT
// Handles, and all that looks at a lock or ends its hold without its locker.
#include "primitives/lock/lock.h"

#include "objects/notes.h"
#include "objects/report.h"
#include "primitives/lock/token.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

int sc_lock_init(const struct sc_ref *ref, const void *context)
{
	(void)context;
	sc_token_advance(ref->segment);
	return sc_cards_prepare(ref->segment);
}

int shmcoord_lock_open(struct shmcoord *segment, const char *name, unsigned flags,
		       struct shmcoord_lock **out)
{
	static const struct sc_recipe recipe = {.kind = SHMCOORD_KIND_LOCK, .init = sc_lock_init};
	static _Atomic uint64_t serials;
	void *handle = NULL;
	int result =
		sc_handle_open(segment, name, flags, &recipe, sizeof(**out), out ? &handle : NULL);
	if (result == 0 && out) {
		*out = handle;
		(*out)->serial = atomic_fetch_add(&serials, 1) + 1;
	}
	return result;
}

void shmcoord_lock_close(struct shmcoord_lock *lock)
{
	sc_handle_close(lock ? &lock->handle : NULL);
}

int shmcoord_lock_set_default_wait(struct shmcoord_lock *lock, int64_t wait)
{
	if (!lock)
		return sc_null_argument();
	sc_poke(&lock->default_wait, wait);
	return 0;
}

// A participant's life makes it unique. The PID is for whoever reads it.
void sc_lock_make_id(struct shmcoord_lock *lock)
{
	const struct sc_attachment *self = lock->handle.ref.segment->attachment;
	uint64_t words[SC_OWN_CARD_WORDS] = {0};
	(void)snprintf((char *)words, sizeof(words), "pid%d/%x.%x.%" PRIx64, getpid(),
		       self->participant, self->life, lock->serial);
	for (uint32_t i = 0; i < SC_OWN_CARD_WORDS; i++)
		sc_poke(&lock->id[i], words[i]);
	sc_poke(&lock->id_size, (uint32_t)strlen((char *)words) / 8 + 1);
	atomic_store(&lock->id_tag, sc_peek(&lock->handle.tag));
}

int sc_lock_read(const struct sc_ref *ref, struct sc_grant *out)
{
	const struct sc_lock *lock = sc_lock_of(ref);
	do {
		out->state = sc_hold_read(&lock->hold);
		struct sc_card card = sc_card_at(ref, sc_lock_card(out->state));
		if (!card.head)
			return sc_fail_no_card();
		out->token = sc_card_token(card);
		sc_card_text(card, out->locker);
	} while (atomic_load(&lock->hold.low) != out->state.low);
	return 0;
}

static bool tied_to_the_dead(struct shmcoord *segment, struct sc_state state)
{
	uint32_t owner = sc_owner(state);
	if (!sc_lock_tied(state))
		return false;
	if (!sc_read_only(segment))
		return sc_reap(segment, owner, SC_PROBE_SUSPECTS) == SC_BURIED;
	return sc_participant_dead(segment, owner, sc_life_of(sc_life_word(segment, owner)));
}

int shmcoord_lock_owner(struct shmcoord_lock *lock, char locker[SHMCOORD_LOCKER_SIZE],
			uint64_t *token, int64_t *left)
{
	int result = lock ? sc_handle_look(&lock->handle) : sc_null_argument();
	if (result < 0)
		return result;
	struct shmcoord *segment = lock->handle.ref.segment;
	struct sc_grant grant;
	int64_t now = 0;
	bool held = false;
	// The clock is read in between, so "free" is never said of a lock that was prolonged.
	do {
		result = sc_lock_read(&lock->handle.ref, &grant);
		now = sc_now(segment);
		held = result == 0 && sc_lock_live(grant.state, now) && !segment->before_reboot &&
		       !tied_to_the_dead(segment, grant.state);
	} while (result == 0 && !held &&
		 !sc_lock_unchanged(sc_lock_of(&lock->handle.ref), grant.state));
	int gone = sc_handle_look(&lock->handle);
	if (gone < 0 || result < 0)
		return gone < 0 ? gone : result;

	if (locker)
		*(char *)mempcpy(locker, grant.locker, held ? strlen(grant.locker) : 0) = '\0';
	if (token)
		*token = held ? (uint64_t)grant.token : 0;
	if (left)
		*left = held ? sc_time_left(grant.state, now) : 0;
	return held;
}

struct sc_state sc_lock_settle(const struct sc_ref *ref, int64_t now)
{
	struct sc_lock *lock = sc_lock_of(ref);
	for (;;) {
		struct sc_state state = sc_hold_read(&lock->hold);
		if (sc_owner(state) == 0 || sc_deadline(state) > now)
			return state;
		struct sc_state lapsed = sc_state_freed(state);
		lapsed.low |= SC_LOCK_LAPSED | (sc_lock_tied(state) ? SC_LOCK_WAS_TIED : 0);
		struct sc_held held = sc_lock_held(ref, state);
		if (sc_lock_swap(lock, state, lapsed)) {
			sc_note_expired(ref, held);
			sc_queue_after_release(ref->segment, &lock->queue);
			return lapsed;
		}
	}
}

static int64_t deadline_of(void *lock)
{
	return sc_deadline(sc_hold_read(&((struct sc_lock *)lock)->hold));
}

void sc_lock_expire(const struct sc_ref *ref, int64_t now)
{
	(void)sc_lock_settle(ref, now);
	sc_note_next_deadline(ref, now, deadline_of, sc_lock_of(ref));
}

// Its name is about to pass on.
static void retire(const struct sc_ref *ref)
{
	struct sc_grant grant;
	if (sc_lock_read(ref, &grant) == 0)
		sc_token_retire(ref->segment, grant.token);
}

// After a reboot nobody may revive it. Its token moves to a card of its own, as a shared
// one is on another page, which may not have reached the disk.
static void start_afresh(const struct sc_ref *ref)
{
	struct sc_lock *lock = sc_lock_of(ref);
	struct sc_grant grant;
	if (sc_lock_read(ref, &grant) == 0) {
		sc_token_retire(ref->segment, grant.token);
		atomic_store(&lock->cards[0].head.token, grant.token);
	}
	atomic_fetch_and(&lock->hold.low, ~(SC_LOCK_CARD | SC_HOLD_STATE));
}

static void sweep(const struct sc_ref *ref, const struct sc_death *death)
{
	struct sc_lock *lock = sc_lock_of(ref);
	struct sc_held held = {0};
	bool freed = false;
	while (!freed) {
		struct sc_state state = sc_hold_read(&lock->hold);
		if (!sc_hold_ends_with(ref->segment, state, death))
			break;
		held = sc_lock_held(ref, state);
		freed = sc_lock_swap(lock, state, sc_state_freed(state));
	}
	if (freed)
		sc_note_swept(ref, held, death);
	// The dead may have set a TTL, and not yet have said so.
	if (death)
		sc_note_deadline(ref, deadline_of(lock));
	else
		start_afresh(ref);
	sc_queue_mend(ref->segment, &lock->queue, death, freed);
}

static int describe(const struct sc_ref *ref, struct sc_report *report)
{
	struct sc_grant grant;
	int result = sc_lock_read(ref, &grant);
	if (result < 0)
		return result;
	report->info->permits = 1;
	report->counters->grants = sc_generation(grant.state) >> SC_CARD_BITS;
	struct shmcoord_holder_info *holder =
		sc_report_holder(report, ref, &sc_lock_of(ref)->hold, grant.state);
	if (holder) {
		holder->token = (uint64_t)grant.token;
		holder->label = sc_report_text(report, grant.locker, SHMCOORD_LOCKER_MAX);
	}
	return 0;
}

static bool possible(struct sc_state state)
{
	uint64_t flags = state.low & SC_HOLD_STATE & ~SC_HOLD_OWNER;
	if (sc_owner(state) != 0)
		return (flags & ~(SC_HOLD_LEASED | SC_LOCK_RENEWED)) == 0;
	return flags == 0 || (flags & ~SC_LOCK_WAS_TIED) == SC_LOCK_LAPSED;
}

static void check(const struct sc_ref *ref, struct sc_checker *checker)
{
	const struct sc_lock *lock = sc_lock_of(ref);
	struct sc_grant grant;
	if (sc_lock_read(ref, &grant) < 0)
		sc_fault(checker, "a lock names a locker id that is missing");
	else if (!possible(grant.state))
		sc_fault(checker, "a lock is in a state that none can have");
	else if ((grant.state.low & SC_HOLD_STATE) &&
		 (grant.locker[0] == '\0' || grant.token <= 0 || grant.token == INT64_MAX))
		sc_fault(checker, "a lock's owner has no id, or no token");
	else if (!sc_card_belongs(ref, sc_card_at(ref, sc_lock_card(grant.state))) &&
		 sc_lock_unchanged(lock, grant.state))
		sc_fault(checker, "a lock names another lock's locker id");
	sc_check_hold(checker, ref, &lock->hold);
	sc_check_queue(checker, &lock->queue);
}

const struct sc_kind sc_lock_kind = {
	.sweep = sweep,
	.expire = sc_lock_expire,
	.condemn = retire,
	.describe = describe,
	.check = check,
	.transfer = &sc_lock_transfer,
};
