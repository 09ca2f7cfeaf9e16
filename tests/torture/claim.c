/* SPDX-License-Identifier: MIT */
#include "claim.h"

/* A mark is a deadline or a serial number, then the thread's number, then two flags. */
enum {
	HELD = 1,
	OUTLIVES = 2,
	THREAD_SHIFT = 2,
	VALUE_SHIFT = 10
};

struct claim claim_prepare(const char *what, int64_t lease, bool outlives)
{
	return (struct claim){
		.what = what,
		.good_until = lease == SHMCOORD_FOREVER ? lease : now() + lease,
		.outlives = outlives,
	};
}

bool claim_is_good(const struct claim *claim)
{
	return claim->good_until == SHMCOORD_FOREVER || now() < claim->good_until;
}

static uint64_t new_mark(struct actor *actor, const struct claim *claim)
{
	const uint64_t thread = (uint64_t)(actor->seat * THREADS_MAX + actor->thread)
				<< THREAD_SHIFT;

	if (claim->outlives)
		return (uint64_t)(claim->good_until - stage->began) << VALUE_SHIFT | thread |
		       OUTLIVES | HELD;
	return ++actor->post->serial << VALUE_SHIFT | thread | HELD;
}

bool claim_stake(struct actor *actor, struct claim *claim, _Atomic uint64_t *cell)
{
	uint64_t before = *cell;

	/* The clock is read between the load and the swap, so a late swap cannot hit a successor.
	 */
	claim->mark = new_mark(actor, claim);
	do {
		if (!claim_is_good(claim))
			return false;
	} while (!atomic_compare_exchange_strong(cell, &before, claim->mark));
	claim->cell = cell;
	if ((before & HELD) && (before & OUTLIVES))
		REQUIRE(now() - stage->began >= (int64_t)(before >> VALUE_SHIFT),
			"exclusion: %s was granted before its last lease had ended", claim->what);
	return before & HELD;
}

void claim_withdraw(struct claim *claim)
{
	uint64_t found = claim->mark;

	if (claim->cell &&
	    !atomic_compare_exchange_strong(claim->cell, &found, claim->mark & ~(uint64_t)HELD))
		REQUIRE(!claim_is_good(claim), "exclusion: %s has two holders", claim->what);
	claim->cell = NULL;
}

void claim_judge(const struct claim *claim, int64_t result)
{
	REQUIRE(result >= 0 || !claim_is_good(claim), "exclusion: %s was taken from its holder: %s",
		claim->what, shmcoord_last_error());
}
