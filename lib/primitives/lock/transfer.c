// SPDX-License-Identifier: MIT
// A TTL lock in a dump: its last token, and no owner.
#include "objects/transfer.h"

#include "primitives/lock/acquire.h"
#include "primitives/lock/token.h"

// The year 2225. A larger token would leave its new segment too few.
#define LARGEST_TOKEN (UINT64_C(7) << 60)

// A seizure is a grant like any other. Its id reads "moving", but no caller can give it,
// as a byte is set after the NUL.
static const struct sc_locker mover = {2, {UINT64_C(0x0100676e69766f6d), 0}};

static int save(const struct sc_ref *ref, struct sc_packer *packer)
{
	struct sc_grant grant;
	int result = sc_lock_read(ref, &grant);
	if (result == 0)
		sc_put64(packer, (uint64_t)grant.token);
	return result;
}

static int load(const struct sc_ref *ref, struct sc_unpacker *unpacker, bool moved)
{
	(void)moved;
	uint64_t token = sc_get64(unpacker);
	if (token > LARGEST_TOKEN)
		return sc_fail_malformed("a lock has a token that none can have");
	// On the card that a new hold names, so that the next dump has it too.
	atomic_store(&sc_lock_of(ref)->cards[0].head.token, (int64_t)token);
	sc_token_retire(ref->segment, (int64_t)token);
	return sc_lock_init(ref, NULL);
}

static int seize(const struct sc_ref *ref, bool force)
{
	struct sc_lock_request request = {.ref = ref,
					  .ttl = SHMCOORD_FOREVER,
					  .owner = sc_self(ref->segment),
					  .locker = mover};
	struct sc_state state = sc_hold_read(&sc_lock_of(ref)->hold);
	if (sc_lock_tied(state))
		(void)sc_reap(ref->segment, sc_owner(state), SC_PROBE_ALL);
	int result = sc_lock_take(&request);
	if (result == SC_BUSY)
		return force ? 0 : -EBUSY;
	return result;
}

static void let_go(const struct sc_ref *ref)
{
	struct sc_state state = sc_hold_read(&sc_lock_of(ref)->hold);
	struct sc_card card = sc_card_at(ref, sc_lock_card(state));
	if (card.head && sc_owner(state) == sc_self(ref->segment) && sc_card_names(card, &mover) &&
	    sc_lock_swap(sc_lock_of(ref), state, sc_state_freed(state)))
		sc_queue_wake(ref->segment, sc_object_queue(ref));
}

static int64_t used_at(const struct sc_ref *ref)
{
	const struct sc_hold *hold = &sc_lock_of(ref)->hold;
	bool exact = false;
	return sc_hold_granted_at(hold, sc_hold_read(hold), &exact);
}

const struct sc_transfer sc_lock_transfer = {save, load, seize, let_go, used_at};
