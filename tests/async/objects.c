/* SPDX-License-Identifier: MIT */
/*
 * Threads change objects while others look them up, inspect and check them with no lock. They
 * share one handle, and so one mapping, in which ThreadSanitizer can see them meet.
 */
#include "../support/support.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
	ROUNDS = 150
};

/* Each is one letter over and over, so that a torn copy shows. */
static const char *const names[] = {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbbbbb",
				    "ccc"};

static struct shmcoord *segment;
static _Atomic int changers;

static void require_whole(const char *name)
{
	const size_t which = (size_t)(name[0] - 'a');

	require(which < COUNT_OF(names));
	require_text(name, names[which]);
}

/* Another thread may have deleted, replaced or taken the object. */
static bool went_well(int result)
{
	if (result < 0 && result != -ENOENT && result != -EIDRM && result != -EEXIST &&
	    result != -ETIMEDOUT && result != -ESTALE && result != -EBUSY)
		fail_now("a call failed with %d", result);
	return result >= 0;
}

static void use_sem(const char *name, bool labelled)
{
	struct shmcoord_sem *sem = NULL;
	char label[SHMCOORD_LABEL_SIZE];
	struct shmcoord_id id;

	if (!went_well(shmcoord_sem_open(segment, name, 0, &sem)))
		return;
	went_well(labelled ? shmcoord_sem_set_labels(sem, COUNT_OF(names), names)
			   : shmcoord_sem_set_permits(sem, 200));
	if (went_well(shmcoord_sem_acquire(sem, 0, PATIENCE, &id))) {
		if (went_well(shmcoord_sem_label(sem, &id, label)) && label[0] >= 'a')
			require_whole(label);
		went_well(shmcoord_sem_release(sem, &id));
	}
	shmcoord_sem_close(sem);
}

static void use_lock(const char *name)
{
	struct shmcoord_lock *lock = NULL;

	if (!went_well(shmcoord_lock_open(segment, name, 0, &lock)))
		return;
	if (went_well(shmcoord_lock_acquire(lock, name, 0, PATIENCE, NULL)))
		went_well(shmcoord_lock_release(lock, name));
	shmcoord_lock_close(lock);
}

static void *change(void *generator)
{
	for (int round = 0; round < ROUNDS; round++) {
		const char *name = names[random_below(generator, COUNT_OF(names))];
		const char *other = names[random_below(generator, COUNT_OF(names))];

		if (round % 3 == 0)
			use_lock(name);
		else
			use_sem(name, round % 3 == 1);
		require_ok(shmcoord_set_command(segment, name));
		if (name != other)
			went_well(shmcoord_object_rename(segment, name, other, SHMCOORD_REPLACE));
		else
			went_well(shmcoord_object_delete(segment, name, 0));
		sched_yield();
	}
	changers--;
	return NULL;
}

static void look_once(void)
{
	struct shmcoord_snapshot *snapshot = NULL;

	require_ok(shmcoord_inspect(segment, NULL, &snapshot));
	for (size_t i = 0; i < snapshot->object_count; i++)
		require_whole(snapshot->objects[i]->name);
	shmcoord_snapshot_free(snapshot);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		require_range(shmcoord_object_exists(segment, names[i]), 0, SHMCOORD_KIND_LOCK);
	require_sound(segment);
}

static void *look(void *unused)
{
	do
		look_once();
	while (changers > 0);
	return unused;
}

TEST(lookers_see_whole_names_while_objects_come_and_go)
{
	struct generator generators[] = {generator_start(1), generator_start(2)};
	pthread_t threads[COUNT_OF(generators)];
	pthread_t looker;

	segment = open_segment(0);
	changers = COUNT_OF(threads);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		require_ok(pthread_create(&threads[i], NULL, change, &generators[i]));
	require_ok(pthread_create(&looker, NULL, look, NULL));
	require_ok(pthread_join(looker, NULL));
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		require_ok(pthread_join(threads[i], NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(lookers_see_whole_names_while_objects_come_and_go),
	};
	return RUN_TESTS(tests);
}
