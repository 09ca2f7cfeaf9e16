/* SPDX-License-Identifier: MIT */
/* The TTL lock, taken directly and by guarded workers: one owner, and tokens that only rise. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "claim.h"

#define STOP_MARGIN MICROSECONDS(300)

struct evidence {
	_Atomic uint64_t cell;
	_Atomic uint64_t highest_token;
};

struct grant {
	char locker[SHMCOORD_LOCKER_SIZE];
	bool tied;
	int64_t ttl;
	uint64_t earlier_token; /* one that was granted before this was asked for */
	uint64_t token;
	struct claim claim;
};

static struct evidence *evidence(void)
{
	return area(AREA_LOCK);
}

static void open_lock(struct actor *actor)
{
	if (!actor->lock)
		INSIST(actor, shmcoord_lock_open(actor->segment, "lock", 0, &actor->lock));
}

static void begin(struct actor *actor, struct grant *grant)
{
	REQUIRE(grant->token > grant->earlier_token, "tokens: %" PRIu64 " came after %" PRIu64,
		grant->token, grant->earlier_token);
	raise_to(&evidence()->highest_token, grant->token);
	claim_stake(actor, &grant->claim, &evidence()->cell);
}

static void end(struct grant *grant)
{
	const uint64_t highest = evidence()->highest_token;

	REQUIRE(highest == grant->token || !claim_is_good(&grant->claim),
		"tokens: %" PRIu64 " is still good after %" PRIu64, grant->token, highest);
	claim_withdraw(&grant->claim);
}

static bool request(struct actor *actor, struct grant *grant, int64_t wait)
{
	struct shmcoord_async *async = maybe_async(actor);
	__typeof__(shmcoord_lock_acquire) *acquire =
		grant->tied ? shmcoord_lock_acquire_tied : shmcoord_lock_acquire;
	__typeof__(shmcoord_lock_acquire_async) *acquire_async =
		grant->tied ? shmcoord_lock_acquire_tied_async : shmcoord_lock_acquire_async;

	grant->earlier_token = evidence()->highest_token;
	grant->claim = claim_prepare("the lock", grant->ttl, !grant->tied);
	if (async)
		return complete(actor, MUST(actor, acquire_async(actor->lock, grant->locker, wait,
								 grant->ttl, &grant->token, async,
								 NULL))) == 0;
	return TRY(actor, acquire(actor->lock, grant->locker, wait, grant->ttl, &grant->token),
		   -ETIMEDOUT) == 0;
}

/* This may revive a lock that has run out, but only if nobody has had it since. */
static void prolong(struct actor *actor, struct grant *grant)
{
	const struct claim prolonged = claim_prepare("the lock", grant->ttl, !grant->tied);
	const uint64_t highest = evidence()->highest_token;
	const int64_t result =
		TRY(actor, shmcoord_lock_prolong(actor->lock, grant->locker, grant->ttl), -ESTALE);

	claim_judge(&grant->claim, result);
	if (result < 0)
		return;
	REQUIRE(highest == grant->token, "tokens: %" PRIu64 " was revived after %" PRIu64,
		grant->token, highest);
	claim_withdraw(&grant->claim);
	grant->claim = prolonged;
	claim_stake(actor, &grant->claim, &evidence()->cell);
}

static void require_owner(struct actor *actor, const struct grant *grant)
{
	char owner[SHMCOORD_LOCKER_SIZE];
	uint64_t token;

	MUST(actor, shmcoord_lock_owner(actor->lock, owner, &token, NULL));
	REQUIRE((token == grant->token && strcmp(owner, grant->locker) == 0) ||
			(token != grant->token && !claim_is_good(&grant->claim)),
		"exclusion: '%s' holds the lock, but its owner is '%s'", grant->locker, owner);
}

static void hold_directly(struct actor *actor)
{
	struct grant grant = {.tied = one_in(actor, 2)};
	const int width = one_in(actor, 4) ? (int)below(actor, 240) : 0;

	/* No id is used twice, so every grant is a new one. */
	snprintf(grant.locker, sizeof(grant.locker), "%u.%u.%0*" PRIx64, actor->seat, actor->thread,
		 width, ++actor->post->serial);
	grant.ttl = grant.tied && one_in(actor, 2) ? SHMCOORD_FOREVER : short_lease(actor);
	if (!request(actor, &grant, any_wait(actor)))
		return;
	begin(actor, &grant);
	linger(actor);
	if (one_in(actor, 2))
		prolong(actor, &grant);
	if (one_in(actor, 2))
		require_owner(actor, &grant);
	if (grant.ttl != SHMCOORD_FOREVER && one_in(actor, 64))
		return; /* to run out */
	end(&grant);
	claim_judge(&grant.claim,
		    TRY(actor, shmcoord_lock_release(actor->lock, grant.locker), -ESTALE));
}

struct job {
	struct actor *actor;
	uint64_t earlier_token;
};

static int work(struct shmcoord_worker *worker, uint64_t token, void *context)
{
	const struct job *job = context;
	struct actor *actor = job->actor;

	do {
		struct grant grant = {
			.earlier_token = job->earlier_token,
			.token = token,
			.claim = claim_prepare("the worker's lock", STOP_MARGIN, false),
		};

		if (TRY(actor, shmcoord_worker_check(worker), -ESTALE) < 0)
			break;
		begin(actor, &grant);
		linger(actor);
		end(&grant);
	} while (!one_in(actor, 8));
	call_begins(actor, "shmcoord_worker_run");
	return 0;
}

static void hold_by_worker(struct actor *actor)
{
	const struct shmcoord_worker_options options = {
		.size = sizeof(options), .ttl = SHMCOORD_MS(1), .stop_margin = STOP_MARGIN};
	struct job job = {actor, evidence()->highest_token};
	struct shmcoord_worker *worker;

	INSIST(actor,
	       shmcoord_worker_open(actor->segment, "lock", 0, &options, work, &job, &worker));
	const int64_t wait = any_wait(actor);

	TRY(actor, shmcoord_worker_run(worker, wait, NULL), -ETIMEDOUT, -ESTALE);
	MUST(actor, (shmcoord_worker_close(worker), 0));
}

static void use_lock(struct actor *actor)
{
	open_lock(actor);
	if (actor->has_keeper && one_in(actor, actor->patient ? 8 : 128))
		hold_by_worker(actor);
	else
		hold_directly(actor);
}

static void audit_lock(struct actor *actor)
{
	struct grant grant = {.locker = "audit", .tied = true, .ttl = SHMCOORD_FOREVER};

	open_lock(actor);
	REQUIRE(request(actor, &grant, PATIENCE / 2), "progress: the lock is still held: %s",
		shmcoord_last_error());
	begin(actor, &grant);
	end(&grant);
	MUST(actor, shmcoord_lock_release(actor->lock, grant.locker));
}

const struct activity lock_activity = {"TTL lock", open_lock, use_lock, audit_lock};
