/* SPDX-License-Identifier: MIT */
/* The mutex: one holder, and each death in the section is reported to the next. */
#include "claim.h"

static void open_mutex(struct actor *actor)
{
	if (!actor->mutex)
		INSIST(actor, shmcoord_mutex_open(actor->segment, "mutex", 0, &actor->mutex));
}

static void hold(struct actor *actor, int64_t result)
{
	struct claim claim = claim_prepare("the mutex", SHMCOORD_FOREVER, false);
	const bool abandoned = claim_stake(actor, &claim, area(AREA_MUTEX));

	REQUIRE(!abandoned || result == SHMCOORD_OWNER_DIED,
		"exclusion: the mutex's last holder is alive, or its death was not reported");
	linger(actor);
	claim_withdraw(&claim);
	MUST(actor, shmcoord_mutex_release(actor->mutex));
}

static void use_mutex(struct actor *actor)
{
	open_mutex(actor);
	struct shmcoord_mutex *mutex = actor->mutex;
	struct shmcoord_async *async = maybe_async(actor);
	const int64_t wait = any_wait(actor);
	const int64_t result =
		async ? complete(actor, MUST(actor, shmcoord_mutex_acquire_async(mutex, wait, async,
										 NULL)))
		      : TRY(actor, shmcoord_mutex_acquire(mutex, wait), -ETIMEDOUT);

	if (result >= 0)
		hold(actor, result);
}

static void audit_mutex(struct actor *actor)
{
	open_mutex(actor);
	hold(actor, MUST(actor, shmcoord_mutex_acquire(actor->mutex, PATIENCE / 2)));
}

const struct activity mutex_activity = {"mutex", open_mutex, use_mutex, audit_mutex};
