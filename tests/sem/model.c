/* SPDX-License-Identifier: MIT */
/* Random operations from several handles, compared with a list of permits and a limit. */
#include "../support/support.h"

enum {
	HANDLES = 3,
	DETACHED = HANDLES,
	LIMIT_MAX = 80,
	BATCH_MAX = 5,
	REMEMBERED = 128
};

struct permit {
	struct shmcoord_id id;
	uint32_t owner; /* a handle's index, or DETACHED */
	uint32_t slot;
	bool live;
	bool leased;
	bool wanted;
};

static struct model {
	struct generator generator;
	struct shmcoord *segments[HANDLES];
	struct shmcoord_sem *sems[HANDLES];
	struct permit permits[REMEMBERED]; /* ended ones stay until their place is reused */
	uint32_t limit_max;
	int32_t limit;
} model;

static uint32_t pick(uint32_t bound)
{
	return random_below(&model.generator, bound);
}

static int32_t count_live(void)
{
	int32_t count = 0;

	for (size_t i = 0; i < REMEMBERED; i++)
		count += model.permits[i].live;
	return count;
}

/* Usually a live one, if there is any. */
static struct permit *pick_permit(void)
{
	const uint32_t start = pick(REMEMBERED);

	for (uint32_t i = 0, tries = pick(8) ? REMEMBERED : 0; i < tries; i++)
		if (model.permits[(start + i) % REMEMBERED].live)
			return &model.permits[(start + i) % REMEMBERED];
	return &model.permits[start];
}

static int expected_for_owner(const struct permit *permit, uint32_t handle)
{
	if (!permit->live)
		return -ESTALE;
	return permit->owner == handle || permit->owner == DETACHED ? 0 : -EPERM;
}

static int64_t lease_for(bool leased)
{
	return leased ? SHMCOORD_SEC(1000) : SHMCOORD_FOREVER;
}

static void record(struct permit granted)
{
	uint32_t place = pick(REMEMBERED);

	require_range(granted.slot, 0, model.limit - 1);
	for (size_t i = 0; i < REMEMBERED; i++) {
		require(memcmp(&model.permits[i].id, &granted.id, sizeof(granted.id)) != 0);
		require(!model.permits[i].live || model.permits[i].slot != granted.slot);
	}
	while (model.permits[place].live)
		place = (place + 1) % REMEMBERED;
	model.permits[place] = granted;
}

static void acquire(uint32_t handle)
{
	struct shmcoord_sem *sem = model.sems[handle];
	const uint32_t count = pick(2) ? 1 : 1 + pick(BATCH_MAX);
	const unsigned flags = pick(4) ? 0 : SHMCOORD_DETACHED;
	const bool leased = pick(2);
	const bool fits = count_live() + (int32_t)count <= model.limit;
	struct shmcoord_id ids[BATCH_MAX];

	require_equal(count == 1 && !flags ? shmcoord_sem_acquire(sem, 0, lease_for(leased), ids)
					   : shmcoord_sem_acquire_many(
						     sem, count, 0, lease_for(leased), flags, ids),
		      fits ? 0 : -ETIMEDOUT);
	for (uint32_t i = 0; fits && i < count; i++)
		record((struct permit){ids[i], flags ? DETACHED : handle, slot_of(sem, &ids[i]),
				       true, leased, false});
}

static void release(uint32_t handle)
{
	struct permit *permit = pick_permit();
	const int expected = expected_for_owner(permit, handle);

	require_equal(shmcoord_sem_release(model.sems[handle], &permit->id), expected);
	permit->live &= expected != 0;
}

static void release_pair(uint32_t handle)
{
	struct permit *first = pick_permit();
	struct permit *second = pick_permit();
	const struct shmcoord_id ids[] = {first->id, second->id};
	const int errors[] = {expected_for_owner(first, handle), expected_for_owner(second, handle),
			      memcmp(&ids[0], &ids[1], sizeof(ids[0])) == 0 ? -EINVAL : 0};
	const int result = shmcoord_sem_release_many(model.sems[handle], 2, ids);

	if (!errors[0] && !errors[1] && !errors[2]) {
		require_ok(result);
		first->live = second->live = false;
	} else {
		require(result != 0);
		require(result == errors[0] || result == errors[1] || result == errors[2]);
	}
}

static void renew(uint32_t handle)
{
	struct permit *permit = pick_permit();
	const int expected = expected_for_owner(permit, handle);
	const bool leased = pick(2);

	require_equal(shmcoord_sem_renew(model.sems[handle], &permit->id, lease_for(leased)),
		      expected);
	if (expected == 0)
		permit->leased = leased;
}

static void lapse(uint32_t handle)
{
	struct permit *permit = pick_permit();
	const int expected = expected_for_owner(permit, handle);

	require_equal(shmcoord_sem_renew(model.sems[handle], &permit->id, 1), expected);
	permit->live &= expected != 0;
	outlast(1);
}

static void ask_back(uint32_t handle)
{
	struct permit *permit = pick_permit();
	const unsigned flags = pick(2) ? SHMCOORD_FORCE : 0;

	require_equal(shmcoord_sem_revoke(model.sems[handle], &permit->id, flags),
		      permit->live ? 0 : -ESTALE);
	permit->wanted = true;
	permit->live &= !flags;
}

static void resize(uint32_t handle)
{
	const int32_t limit = (int32_t)pick(model.limit_max + 2) - 1;

	if (limit < 0 || pick(2))
		require_ok(shmcoord_sem_add_permits(model.sems[handle], limit - model.limit));
	else
		require_ok(shmcoord_sem_set_permits(model.sems[handle], limit));
	model.limit = limit;
}

static void attach(uint32_t handle)
{
	model.segments[handle] = open_segment(handle ? SHMCOORD_NO_THREAD : 0);
	model.sems[handle] = open_sem(model.segments[handle], "pool");
}

static void reopen(uint32_t handle)
{
	undo_now(model.sems[handle]);
	undo_now(model.segments[handle]);
	attach(handle);
	for (size_t i = 0; i < REMEMBERED; i++)
		model.permits[i].live &= model.permits[i].owner != handle;
}

static void tick(uint32_t handle)
{
	require_ok(shmcoord_tick(model.segments[handle]));
}

static void compare(uint32_t handle)
{
	struct shmcoord_sem *sem = model.sems[handle];
	const struct permit *permit = pick_permit();
	int64_t left = 0;

	require_equal(count_holders(model.segments[handle], "pool"), count_live());
	require_equal(permits_of(sem), model.limit);
	require_equal(held_of(sem), count_live());
	require_equal(available_of(sem), model.limit - count_live());
	require_equal(shmcoord_sem_wanted(sem, &permit->id),
		      permit->live ? permit->wanted : -ESTALE);
	require_equal(shmcoord_sem_lease_left(sem, &permit->id, &left), permit->live ? 0 : -ESTALE);
	if (permit->live) {
		require_equal(left != SHMCOORD_FOREVER, permit->leased);
		require_equal(slot_of(sem, &permit->id), permit->slot);
	}
}

static void take_step(void)
{
	static const struct {
		void (*operation)(uint32_t handle);
		uint32_t percent;
	} mix[] = {{acquire, 30}, {release, 22}, {release_pair, 12}, {renew, 8}, {lapse, 10},
		   {ask_back, 5}, {resize, 5},   {reopen, 1},        {tick, 2},  {compare, 5}};
	uint32_t roll = pick(100);
	size_t chosen = 0;

	while (roll >= mix[chosen].percent)
		roll -= mix[chosen++].percent;
	mix[chosen].operation(pick(HANDLES));
}

TEST(the_semaphore_agrees_with_the_model)
{
	for (uint32_t round = 0; round < 20; round++) {
		fixture_reset();
		model = (struct model){.generator = generator_start(round),
				       .limit_max = round % 2 ? 6 : LIMIT_MAX};
		for (uint32_t handle = 0; handle < HANDLES; handle++)
			attach(handle);
		for (int step = 1; step <= 3000; step++) {
			take_step();
			if (step % 100 == 0)
				require_sound(model.segments[0]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(the_semaphore_agrees_with_the_model),
	};

	return RUN_TESTS(tests);
}
