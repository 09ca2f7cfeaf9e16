/* SPDX-License-Identifier: MIT */
/*
 * Three semaphores: one of a fixed size, one that is resized, and one whose labels change. A slot
 * or a label has one holder and lies within the limit, so no permit is made; the audit takes them
 * all, so none is lost.
 */
#include <stdlib.h>

#include "claim.h"

enum which {
	POOL,
	RESIZED,
	LABELLED
};

enum {
	POOL_SIZE = 5,
	SLOTS_MAX = 200, /* enough for the resized one to need more memory */
	LABELS = 6,
	AT_ONCE = 3,
	CEILING_BITS = 16
};

static const char *const names[] = {"pool", "resized", "labelled"};
static const char *const labels[LABELS] = {"100", "101", "102", "103", "104", "105"};

struct evidence {
	_Atomic uint64_t cells[COUNT_OF(names)][SLOTS_MAX];
	/* A count of changes, and a number that the resized one's limit is not above. */
	_Atomic uint64_t ceiling;
};

struct permits {
	enum which which;
	uint32_t count;
	int64_t lease;
	unsigned flags;
	struct shmcoord_id ids[AT_ONCE];
	struct claim claims[AT_ONCE];
};

static struct evidence *evidence(void)
{
	return area(AREA_PERMITS);
}

static uint32_t height(uint64_t ceiling)
{
	return ceiling & ((1U << CEILING_BITS) - 1);
}

static struct shmcoord_sem *sem_of(struct actor *actor, enum which which)
{
	if (!actor->sems[which])
		INSIST(actor,
		       shmcoord_sem_open(actor->segment, names[which], 0, &actor->sems[which]));
	return actor->sems[which];
}

static bool request(struct actor *actor, struct permits *permits, int64_t wait)
{
	struct shmcoord_sem *sem = actor->sems[permits->which];
	struct shmcoord_async *async = maybe_async(actor);
	const uint32_t count = permits->count;
	const int64_t lease = permits->lease;

	if (async)
		return complete(actor, MUST(actor, shmcoord_sem_acquire_async(
							   sem, count, wait, lease, permits->flags,
							   permits->ids, async, NULL))) == 0;
	if (count == 1 && !permits->flags)
		return TRY(actor, shmcoord_sem_acquire(sem, wait, lease, permits->ids),
			   -ETIMEDOUT) == 0;
	return TRY(actor,
		   shmcoord_sem_acquire_many(sem, count, wait, lease, permits->flags, permits->ids),
		   -ETIMEDOUT) == 0;
}

/* Claims a permit's slot or label, which must be below `limit`. */
static void stake(struct actor *actor, struct permits *permits, uint32_t i, uint32_t limit)
{
	struct shmcoord_sem *sem = actor->sems[permits->which];
	char label[SHMCOORD_LABEL_SIZE];
	uint32_t place = 0;
	const int64_t result =
		permits->which == LABELLED
			? TRY(actor, shmcoord_sem_label(sem, &permits->ids[i], label), -ESTALE)
			: TRY(actor, shmcoord_sem_slot(sem, &permits->ids[i], &place), -ESTALE);

	claim_judge(&permits->claims[i], result);
	if (result < 0)
		return;
	if (permits->which == LABELLED)
		place = (uint32_t)(strtoul(label, NULL, 10) - strtoul(labels[0], NULL, 10));
	REQUIRE(place < limit, "conservation: %s granted place %u of %u", names[permits->which],
		place, limit);
	claim_stake(actor, &permits->claims[i], &evidence()->cells[permits->which][place]);
}

static void prepare_claims(struct permits *permits)
{
	const struct claim claim = claim_prepare(names[permits->which], permits->lease,
						 permits->flags & SHMCOORD_DETACHED);

	for (uint32_t i = 0; i < permits->count; i++)
		permits->claims[i] = claim;
}

static struct permits choose(struct actor *actor, enum which which)
{
	struct permits permits = {.which = which, .count = 1, .lease = SHMCOORD_FOREVER};

	sem_of(actor, which);
	if (one_in(actor, 3))
		permits.count += below(actor, AT_ONCE);
	if (one_in(actor, 2)) {
		permits.lease = short_lease(actor);
		permits.flags = one_in(actor, 4) ? SHMCOORD_DETACHED : 0;
	}
	prepare_claims(&permits);
	return permits;
}

static void stake_all(struct actor *actor, struct permits *permits, uint32_t limit)
{
	for (uint32_t i = 0; i < permits->count; i++)
		stake(actor, permits, i, limit);
}

static void renew_first(struct actor *actor, struct permits *permits)
{
	struct claim *claim = &permits->claims[0];
	const struct claim renewed = claim_prepare(claim->what, permits->lease, claim->outlives);
	const int64_t result =
		TRY(actor,
		    shmcoord_sem_renew(actor->sems[permits->which], permits->ids, permits->lease),
		    -ESTALE);

	claim_judge(claim, result);
	if (result == 0)
		claim->good_until = renewed.good_until;
}

static void give_back(struct actor *actor, struct permits *permits)
{
	struct shmcoord_sem *sem = actor->sems[permits->which];
	const uint32_t count = permits->count;

	if (permits->lease != SHMCOORD_FOREVER && one_in(actor, 16))
		return; /* to run out */
	for (uint32_t i = 0; i < count; i++)
		claim_withdraw(&permits->claims[i]);
	if (count > 1 && one_in(actor, 2)) {
		claim_judge(
			&permits->claims[count - 1],
			TRY(actor, shmcoord_sem_release_many(sem, count, permits->ids), -ESTALE));
		return;
	}
	for (uint32_t i = 0; i < count; i++)
		claim_judge(&permits->claims[i],
			    TRY(actor, shmcoord_sem_release(sem, &permits->ids[i]), -ESTALE));
	if (one_in(actor, 8))
		REQUIRE(TRY(actor, shmcoord_sem_release(sem, permits->ids), -ESTALE) < 0,
			"conservation: a permit was released twice");
}

static void use(struct actor *actor, struct permits *permits)
{
	linger(actor);
	if (one_in(actor, 4)) {
		renew_first(actor, permits);
		linger(actor);
	}
	give_back(actor, permits);
}

static void require_exactly(struct actor *actor, enum which which, uint32_t count)
{
	struct shmcoord_sem *sem = sem_of(actor, which);
	struct shmcoord_id ids[SLOTS_MAX + 1];

	REQUIRE(shmcoord_sem_acquire_many(sem, count, PATIENCE / 2, SHMCOORD_FOREVER, 0, ids) == 0,
		"conservation: %s has lost a permit: %s", names[which], shmcoord_last_error());
	REQUIRE(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &ids[count]) == -ETIMEDOUT,
		"conservation: %s has a permit too many", names[which]);
	MUST(actor, shmcoord_sem_release_many(sem, count, ids));
}

static void prepare_pool(struct actor *actor)
{
	MUST(actor, shmcoord_sem_set_permits(sem_of(actor, POOL), POOL_SIZE));
}

static void use_pool(struct actor *actor)
{
	struct permits permits = choose(actor, POOL);

	if (!request(actor, &permits, any_wait(actor)))
		return;
	stake_all(actor, &permits, POOL_SIZE);
	if (!permits.flags && one_in(actor, 32) && fork_actor(actor))
		REQUIRE(TRY(actor, shmcoord_sem_release(actor->sems[POOL], permits.ids), -EPERM,
			    -ESTALE) < 0,
			"exclusion: a child released its parent's permit");
	else
		use(actor, &permits);
}

static uint64_t count_expiries(struct actor *actor)
{
	struct shmcoord_snapshot *snapshot;

	MUST(actor, shmcoord_inspect(actor->segment, names[POOL], &snapshot));
	const uint64_t expiries = snapshot->objects[0]->counters->expiries;

	shmcoord_snapshot_free(snapshot);
	return expiries;
}

/* The lease wheel must have come through the round too. */
static void require_lease_recorded(struct actor *actor)
{
	const uint64_t before = count_expiries(actor);
	const int64_t end = now() + PATIENCE / 2;
	struct shmcoord_id id;

	MUST(actor, shmcoord_sem_acquire(actor->sems[POOL], 0, MICROSECONDS(100), &id));
	while (count_expiries(actor) == before) {
		REQUIRE(now() < end, "progress: the end of a lease was never recorded");
		pause_for(MICROSECONDS(100));
		MUST(actor, shmcoord_tick(actor->segment));
	}
}

static void audit_pool(struct actor *actor)
{
	require_exactly(actor, POOL, POOL_SIZE);
	require_lease_recorded(actor);
}

static void publish_ceiling(uint32_t limit)
{
	evidence()->ceiling = ((evidence()->ceiling >> CEILING_BITS) + 1) << CEILING_BITS | limit;
}

/* Only one thread at a time does this. */
static void resize(struct actor *actor)
{
	struct shmcoord_sem *sem = sem_of(actor, RESIZED);
	const uint32_t limit = 1 + below(actor, one_in(actor, 16) ? SLOTS_MAX : 2 * AT_ONCE);
	int32_t old;

	if (limit > height(evidence()->ceiling))
		publish_ceiling(limit);
	MUST(actor, shmcoord_sem_permits(sem, &old));
	if (one_in(actor, 2))
		INSIST(actor, shmcoord_sem_set_permits(sem, (int32_t)limit));
	else
		INSIST(actor, shmcoord_sem_add_permits(sem, (int32_t)limit - old));
	publish_ceiling(limit);
}

/* `held` is how many the caller is sure to hold already. */
static bool take_resized(struct actor *actor, struct permits *permits, uint32_t held)
{
	const uint64_t ceiling = evidence()->ceiling;

	if (!request(actor, permits, bounded_wait(actor)))
		return false;
	const uint32_t limit = evidence()->ceiling == ceiling ? height(ceiling) : SLOTS_MAX;

	REQUIRE(held + permits->count <= limit, "conservation: %u are held under a limit of %u",
		held + permits->count, limit);
	stake_all(actor, permits, limit);
	return true;
}

static void use_resized(struct actor *actor)
{
	struct permits first = choose(actor, RESIZED);
	const bool granted = take_resized(actor, &first, 0);

	if (actor->seat == 0 && actor->thread == 0)
		resize(actor);
	if (!granted)
		return;
	struct permits second = choose(actor, RESIZED);

	if (take_resized(actor, &second, first.lease == SHMCOORD_FOREVER ? first.count : 0))
		use(actor, &second);
	use(actor, &first);
}

static void audit_resized(struct actor *actor)
{
	int32_t limit;

	MUST(actor, shmcoord_sem_permits(sem_of(actor, RESIZED), &limit));
	REQUIRE(limit > 0 && limit <= SLOTS_MAX, "conservation: nobody set a limit of %d", limit);
	require_exactly(actor, RESIZED, (uint32_t)limit);
}

static void relabel(struct actor *actor)
{
	const uint32_t first = below(actor, LABELS);
	const uint32_t stride = one_in(actor, 2) ? 1 : LABELS - 1;
	const char *chosen[AT_ONCE];

	for (uint32_t i = 0; i < AT_ONCE; i++)
		chosen[i] = labels[(first + i * stride) % LABELS];
	struct shmcoord_sem *sem = sem_of(actor, LABELLED);

	TRY(actor, shmcoord_sem_set_labels(sem, AT_ONCE, chosen), -ETIMEDOUT);
}

static void use_labelled(struct actor *actor)
{
	struct permits permits = choose(actor, LABELLED);
	const bool granted = request(actor, &permits, any_wait(actor));

	if (granted)
		stake_all(actor, &permits, LABELS);
	if (one_in(actor, 8))
		relabel(actor);
	if (granted)
		use(actor, &permits);
}

static void audit_labelled(struct actor *actor)
{
	require_exactly(actor, LABELLED, AT_ONCE);
}

const struct activity pool_activity = {"permits", prepare_pool, use_pool, audit_pool};
const struct activity resized_activity = {"resizing", resize, use_resized, audit_resized};
const struct activity labelled_activity = {"labels", relabel, use_labelled, audit_labelled};
