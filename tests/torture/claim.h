/* SPDX-License-Identifier: MIT */
/*
 * The check of exclusion. Each thing that can be held has a cell, in which its holder leaves a mark
 * that is never used again. A holder that finds its mark gone while its hold must still be good has
 * met an intruder. The dead look at nothing, so nobody needs to know who they are.
 *
 * A hold that outlives its process has its deadline in the mark, and there the intruder looks.
 */
#ifndef TORTURE_CLAIM_H
#define TORTURE_CLAIM_H

#include "torture.h"

struct claim {
	const char *what;
	int64_t good_until; /* no later than the hold's real deadline */
	bool outlives;
	_Atomic uint64_t *cell; /* NULL if the hold may have ended before it could be marked */
	uint64_t mark;
};

/* Call it before asking for the hold, or for a new lease that is no shorter. */
struct claim claim_prepare(const char *what, int64_t lease, bool outlives);
bool claim_is_good(const struct claim *claim);
/* Returns whether the holder before never withdrew. */
bool claim_stake(struct actor *actor, struct claim *claim, _Atomic uint64_t *cell);
/* Call it before releasing. */
void claim_withdraw(struct claim *claim);
/* The library may call the hold stale only once its lease can have ended. */
void claim_judge(const struct claim *claim, int64_t result);

#endif
