/* SPDX-License-Identifier: MIT */
/* Changing which objects exist, with the victim stopped or killed at every point. */
#include "specimens.h"

static struct shmcoord *segment;
static struct shmcoord *other;
static struct shmcoord *victims;
static struct shmcoord *victims_other;
static struct shmcoord_sem *bystander;
static const struct specimen *specimen = specimens;
static const void *dump;
static size_t dump_size;

static void arrange(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	bystander = make_sem(segment, "bystander", 2);
}

static void attach(void)
{
	victims = open_segment(SHMCOORD_NO_THREAD);
}

static void use_the_bystander(void)
{
	require_free(bystander, 2);
	require_ok(probe_pool(segment, "bystander"));
}

/* The limit that tells one semaphore from another, or 0 if there is none. */
static int32_t limit_of(const char *name)
{
	if (shmcoord_object_exists(segment, name) == 0)
		return 0;
	struct shmcoord_sem *sem = open_sem(segment, name);
	const int32_t limit = permits_of(sem);
	require_free(sem, (uint32_t)limit);
	undo_now(sem);
	return limit;
}

static void make_a_and_b(void)
{
	arrange();
	undo_now(make_sem(segment, "a", 5));
	undo_now(make_sem(segment, "b", 6));
}

static void require_limits(bool completed, int32_t a, int32_t b)
{
	require_ok(shmcoord_tick(segment));
	const bool happened = limit_of("a") != 5;
	require(happened || !completed);
	require_equal(limit_of("a"), happened ? a : 5);
	require_equal(limit_of("b"), happened ? b : 6);
	require_equal(inspect(segment, NULL)->object_count, 2 + (limit_of("a") != 0));
}

static void delete_a(void)
{
	require_ok(shmcoord_object_delete(victims, "a", SHMCOORD_IF_UNUSED));
}

static void require_deleted_or_not(bool completed)
{
	require_limits(completed, 0, 6);
}

static const struct scenario delete_if_unused = {
	.arrange = make_a_and_b,
	.prepare = attach,
	.operate = delete_a,
	.while_stopped = use_the_bystander,
	.after_death = require_deleted_or_not,
};

static void rename_a_to_b(void)
{
	require_ok(shmcoord_object_rename(victims, "a", "b", SHMCOORD_REPLACE));
}

static void always_find_b(void)
{
	use_the_bystander();
	require_equal(shmcoord_object_exists(segment, "b"), SHMCOORD_KIND_SEM);
}

static void require_renamed_or_not(bool completed)
{
	require_limits(completed, 0, 5);
}

static const struct scenario rename_over_another = {
	.arrange = make_a_and_b,
	.prepare = attach,
	.operate = rename_a_to_b,
	.while_stopped = always_find_b,
	.after_death = require_renamed_or_not,
};

static void make_a_dump(void)
{
	make_a_and_b();
	other = open_other("other", SHMCOORD_NO_THREAD);
	make_sem(other, "a", 1);
	make_sem(other, "b", 2);
	dump = take_dump(other, NULL, &dump_size);
}

static void restore_both(void)
{
	require_equal(shmcoord_restore(victims, NULL, dump, dump_size, 0, SHMCOORD_REPLACE), 2);
}

static void require_both_or_neither(bool completed)
{
	require_limits(completed, 1, 2);
}

static const struct scenario restore_two_over_two = {
	.arrange = make_a_dump,
	.prepare = attach,
	.operate = restore_both,
	.while_stopped = always_find_b,
	.after_death = require_both_or_neither,
};

static void make_one_to_move(void)
{
	arrange();
	other = open_other("other", SHMCOORD_NO_THREAD);
	specimen->make(segment, "it");
}

static void attach_to_both(void)
{
	attach();
	victims_other = open_other("other", SHMCOORD_NO_THREAD);
}

static void move_it(void)
{
	require_ok(shmcoord_object_move(victims, "it", victims_other, NULL, 0));
}

static void never_in_both(void)
{
	use_the_bystander();
	require(specimen->probe(segment, "it") != 0 || specimen->probe(other, "it") != 0);
	require_sound(other);
}

static void finish_the_move(bool completed)
{
	require_ok(shmcoord_tick(other));
	never_in_both();
	const int left = specimen->probe(segment, "it");
	require(left == -ENOENT || !completed);
	if (left == -EINPROGRESS)
		require(strstr(shmcoord_last_error(), "migrate") != NULL);
	if (left != -ENOENT)
		require_ok(shmcoord_object_move(segment, "it", other, NULL, 0));
	require_missing(segment, "it");
	require_specimen(specimen, other, "it");
	require_sound(other);
}

TEST(move_each_kind)
{
	static const struct scenario move = {
		.arrange = make_one_to_move,
		.prepare = attach_to_both,
		.operate = move_it,
		.while_stopped = never_in_both,
		.after_death = finish_the_move,
	};

	for (specimen = specimens; specimen < specimens + COUNT_OF(specimens); specimen++)
		crash_test(&move);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(delete_if_unused),
		SCENARIO(rename_over_another),
		SCENARIO(restore_two_over_two),
		ENTRY(move_each_kind),
	};

	return RUN_TESTS(tests);
}
