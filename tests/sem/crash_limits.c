/* SPDX-License-Identifier: MIT */
/* Changes of the limit, with the victim stopped or killed at every point. */
#include "../support/support.h"

#define PERMITS 4
#define LEASE SHMCOORD_SEC(1000)

static struct shmcoord *segment;
static struct shmcoord_sem *sem;
static struct shmcoord_sem *victims;
static struct shmcoord_id ids[PERMITS];
static struct child *sleeper;
static int32_t held_at_shrink;

static void make_pool(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	sem = make_sem(segment, "pool", PERMITS);
}

static void attach(void)
{
	victims = open_sem(open_segment(0), "pool");
}

static void require_none_held(void)
{
	require_free(sem, PERMITS);
}

static void release_two(void)
{
	require_ok(shmcoord_sem_release_many(sem, 2, ids));
}

/* The test holds the two high slots, so that a shrink to 2 leaves low ones free but unusable. */
static void hold_high_slots(void)
{
	make_pool();
	require_ok(shmcoord_sem_acquire_many(sem, PERMITS, 0, SHMCOORD_FOREVER, 0, ids));
	for (size_t i = 0; i < PERMITS; i++)
		if (slot_of(sem, &ids[i]) < 2)
			require_ok(shmcoord_sem_release(sem, &ids[i]));
}

static void shrink(void)
{
	require_ok(shmcoord_sem_set_permits(victims, 2));
}

static void require_old_or_shrunk(bool completed)
{
	require(permits_of(sem) == 2 || (permits_of(sem) == PERMITS && !completed));
	require_free(sem, (uint32_t)permits_of(sem) - 2);
}

static void use_old_or_shrunk(void)
{
	require_old_or_shrunk(false);
}

static const struct scenario shrink_under_holders = {
	.arrange = hold_high_slots,
	.prepare = attach,
	.operate = shrink,
	.while_stopped = use_old_or_shrunk,
	.after_death = require_old_or_shrunk,
};

static void hold_high_slots_with_room_for_one(void)
{
	hold_high_slots();
	require_ok(shmcoord_sem_set_permits(sem, 3));
}

static void try_one(void)
{
	const int result = shmcoord_sem_acquire(victims, 0, SHMCOORD_FOREVER, ids);

	require(result == 0 || result == -ETIMEDOUT);
}

static void shrink_and_count(void)
{
	require_ok(shmcoord_sem_set_permits(sem, 2));
	held_at_shrink = held_of(sem);
}

static void require_no_later_grant(void)
{
	require_range(held_of(sem), 2, held_at_shrink);
}

static void require_no_leak(bool completed)
{
	(void)completed;
	require_free(sem, (uint32_t)permits_of(sem) - 2);
}

static void count_before(void)
{
	held_at_shrink = PERMITS;
}

static const struct scenario acquire_across_a_shrink = {
	.arrange = hold_high_slots,
	.prepare = attach,
	.cue = count_before,
	.operate = try_one,
	.while_stopped = shrink_and_count,
	.finished = require_no_later_grant,
	.after_death = require_no_leak,
};

static void try_two(void)
{
	const int result = shmcoord_sem_acquire_many(victims, 2, 0, SHMCOORD_FOREVER, 0, ids);

	require(result == 0 || result == -ETIMEDOUT);
}

static const struct scenario acquire_several_across_a_shrink = {
	.arrange = hold_high_slots,
	.prepare = attach,
	.cue = count_before,
	.operate = try_two,
	.while_stopped = shrink_and_count,
	.finished = require_no_later_grant,
	.after_death = require_no_leak,
};

static void take_the_last_unless_held(void)
{
	if (held_of(sem) == 2)
		require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER,
						&(struct shmcoord_id){{0}}));
}

static void require_at_the_limit(void)
{
	require_equal(available_of(sem), 0);
}

static void require_within_the_limit(bool completed)
{
	(void)completed;
	require_range(held_of(sem), 2, 3);
	require_free(sem, (uint32_t)(3 - held_of(sem)));
}

static const struct scenario race_for_the_last_permit_after_a_shrink = {
	.arrange = hold_high_slots_with_room_for_one,
	.prepare = attach,
	.operate = try_one,
	.while_stopped = take_the_last_unless_held,
	.finished = require_at_the_limit,
	.after_death = require_within_the_limit,
};

/* Enough to grow both the table and the file. */
#define GROWN 20000

static void queue_for_more(void)
{
	make_pool();
	sleeper = start_waiter(segment, (struct request){.name = "pool", .count = PERMITS + 1});
}

static void grow(void)
{
	require_ok(shmcoord_sem_add_permits(victims, GROWN - PERMITS));
}

static void use_old_or_grown(void)
{
	if (permits_of(sem) == PERMITS)
		require_none_held();
	else
		await(child_has_spoken(sleeper));
}

static void require_old_or_grown(bool completed)
{
	if (!completed && permits_of(sem) == PERMITS) {
		require_none_held();
		require_ok(shmcoord_sem_set_permits(sem, GROWN));
	}
	require_ok(child_hear(sleeper));
	require_ok(actor_release(sleeper));
	require_equal(available_of(sem), GROWN);
}

static const struct scenario grow_for_a_sleeper = {
	.arrange = queue_for_more,
	.prepare = attach,
	.operate = grow,
	.while_stopped = use_old_or_grown,
	.after_death = require_old_or_grown,
};

static const char *const old_labels[] = {"a", "b"};
static const char *const new_labels[] = {"c", "b", "d"};

static void hold_both_labels(void)
{
	make_pool();
	require_ok(shmcoord_sem_set_labels(sem, 2, old_labels));
	require_ok(shmcoord_sem_acquire_many(sem, 2, 0, SHMCOORD_FOREVER, 0, ids));
}

static void relabel(void)
{
	require_ok(shmcoord_sem_set_labels(victims, 3, new_labels));
}

/* The labels of all that is held, one bit for each letter. */
static unsigned held_labels(void)
{
	const struct shmcoord_object_info *pool = inspect_object(segment, "pool");
	unsigned letters = 0;

	for (size_t i = 0; i < pool->holder_count; i++) {
		require_range(pool->holders[i]->label[0], 'a', 'd');
		letters |= 1U << (pool->holders[i]->label[0] - 'a');
	}
	return letters;
}

static void require_labels_kept(void)
{
	require_equal(held_labels(), 0x3);
	require_equal(inspect_object(segment, "pool")->label_count, permits_of(sem));
}

static void require_old_or_new_labels(bool completed)
{
	const bool changed = completed || permits_of(sem) == 3;

	require_labels_kept();
	release_two();
	require_ok(shmcoord_sem_acquire_many(sem, changed ? 3 : 2, PATIENCE, LEASE, 0, ids));
	require_equal(held_labels(), changed ? 0xe : 0x3);
	require_free(sem, 0);
	require_ok(shmcoord_sem_set_labels(sem, 2, old_labels));
}

static const struct scenario change_the_labels = {
	.arrange = hold_both_labels,
	.prepare = attach,
	.operate = relabel,
	.while_stopped = require_labels_kept,
	.after_death = require_old_or_new_labels,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(shrink_under_holders),
		SCENARIO(acquire_across_a_shrink),
		SCENARIO(acquire_several_across_a_shrink),
		SCENARIO(race_for_the_last_permit_after_a_shrink),
		SCENARIO(grow_for_a_sleeper),
		SCENARIO(change_the_labels),
	};

	return RUN_TESTS(tests);
}
