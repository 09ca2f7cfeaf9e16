/* SPDX-License-Identifier: MIT */
/* Children that acquire permits, a mutex or a lock of the test's segment, and hold until told. */
#ifndef TESTS_ACTOR_H
#define TESTS_ACTOR_H

#include "child.h"

#define ACTOR_PERMITS_MAX 16

/* A zero field means its default. */
struct request {
	const char *name;
	bool mutex;          /* else a semaphore */
	bool lock;           /* a tied TTL lock instead */
	bool as_init;        /* as PID 1 of its own PID namespace */
	uint32_t count;      /* 1 */
	int64_t wait;        /* SHMCOORD_FOREVER */
	int64_t lease;       /* SHMCOORD_FOREVER */
	unsigned flags;      /* of shmcoord_sem_acquire_many() */
	uint64_t open_flags; /* of shmcoord_open() */
};

/* Returns at once. child_hear() gives the result of the acquire. */
struct child *start_actor(struct request request);
/* Returns once it holds. */
struct child *start_holder(struct request request);
/* Returns once the queue is one longer. child_hear() gives the result of the acquire. */
struct child *start_waiter(struct shmcoord *segment, struct request request);
/* Has it release all and exit. Returns the result of the release. */
int actor_release(struct child *actor);

/* These act in the calling process, and must succeed at once. */
struct shmcoord_id take_permit(struct shmcoord_sem *sem);
int32_t permits_of(struct shmcoord_sem *sem);
int32_t held_of(struct shmcoord_sem *sem);
int32_t available_of(struct shmcoord_sem *sem);
uint32_t slot_of(struct shmcoord_sem *sem, const struct shmcoord_id *id);

/* Exactly `count` permits can be had: takes them all, finds no more, and gives them back. */
void require_free(struct shmcoord_sem *sem, uint32_t count);

#endif
