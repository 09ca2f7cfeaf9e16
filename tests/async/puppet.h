/* SPDX-License-Identifier: MIT */
/*
 * A child that acts on the semaphore "pool" and the mutex "guard" when it is told to. Unlike an
 * actor it can be forked early, before the test has a thread.
 */
#ifndef TESTS_ASYNC_PUPPET_H
#define TESTS_ASYNC_PUPPET_H

#include "loop.h"

enum order {
	TAKE,
	TAKE_ASYNC,
	GIVE,
	LOCK,
	UNLOCK
};

static inline void puppet_obey(void *unused)
{
	int64_t order = hear_parent();
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = open_sem(segment, "pool");
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	struct loop *loop = loop_open(segment);
	struct shmcoord_id id = {{0}};

	(void)unused;
	for (;; order = hear_parent()) {
		if (order == TAKE)
			tell_parent(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &id));
		else if (order == TAKE_ASYNC)
			tell_parent(loop_result(loop, ask(loop, sem, &id)));
		else if (order == GIVE)
			tell_parent(shmcoord_sem_release(sem, &id));
		else if (order == LOCK)
			tell_parent(shmcoord_mutex_acquire(mutex, PATIENCE));
		else
			tell_parent(shmcoord_mutex_release(mutex));
	}
}

static inline struct child *puppet_start(void)
{
	return child_start(puppet_obey, NULL);
}

static inline void puppet_do(struct child *puppet, enum order order)
{
	child_tell(puppet, order);
	require_ok(child_hear(puppet));
}

/* Returns once it waits for "pool". child_hear() gives the result. */
static inline void puppet_queue(struct child *puppet, struct shmcoord *segment, enum order order)
{
	const size_t before = count_waiters(segment, "pool");

	child_tell(puppet, order);
	await(count_waiters(segment, "pool") > before);
}

#endif
