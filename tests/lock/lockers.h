/* SPDX-License-Identifier: MIT */
/* What the tests of TTL locks and workers share. All that is opened is deferred. */
#ifndef TESTS_LOCKERS_H
#define TESTS_LOCKERS_H

#include "../support/support.h"

#define NAME "leader"
#define LONG_TTL SHMCOORD_SEC(1000)
/* It has passed once outlast() returns. */
#define BRIEF_TTL INT64_C(1)

/* Returns the token. */
static inline uint64_t take_lock(struct shmcoord_lock *lock, const char *locker, int64_t ttl)
{
	uint64_t token = 0;

	require_ok(shmcoord_lock_acquire(lock, locker, 0, ttl, &token));
	return token;
}

static inline uint64_t take_and_release(struct shmcoord_lock *lock, const char *locker)
{
	const uint64_t token = take_lock(lock, locker, LONG_TTL);

	require_ok(shmcoord_lock_release(lock, locker));
	return token;
}

static inline uint64_t take_and_lapse(struct shmcoord_lock *lock, const char *locker)
{
	const uint64_t token = take_lock(lock, locker, BRIEF_TTL);

	outlast(BRIEF_TTL);
	return token;
}

struct owner {
	char locker[SHMCOORD_LOCKER_SIZE]; /* "" if it is free */
	uint64_t token;
	int64_t left;
};

static inline struct owner owner_of(struct shmcoord_lock *lock)
{
	struct owner owner;
	const int held = shmcoord_lock_owner(lock, owner.locker, &owner.token, &owner.left);

	require_equal(held, owner.locker[0] != '\0');
	return owner;
}

static inline void require_owner(struct shmcoord_lock *lock, const char *locker, uint64_t token)
{
	const struct owner owner = owner_of(lock);

	require_text(owner.locker, locker);
	require_equal(owner.token, token);
}

/* `length` bytes that differ from another such id only in the last. */
static inline char *long_id(size_t length, char last)
{
	char *id = test_memory(length + 1);

	memset(id, 'x', length - 1);
	id[length - 1] = last;
	return id;
}

typedef int work_function(struct shmcoord_worker *worker, uint64_t token, void *context);

static inline void close_worker(void *worker)
{
	shmcoord_worker_close(worker);
}

static inline struct shmcoord_worker *make_worker(struct shmcoord *segment,
						  struct shmcoord_worker_options options,
						  work_function *work, void *context)
{
	struct shmcoord_worker *worker = NULL;

	options.size = sizeof(options);
	require_ok(shmcoord_worker_open(segment, NAME, 0, &options, work, context, &worker));
	defer(close_worker, worker);
	return worker;
}

static inline struct shmcoord_worker_stats stats_of(struct shmcoord_worker *worker)
{
	struct shmcoord_worker_stats stats = {.size = sizeof(stats)};

	require_ok(shmcoord_worker_get_stats(worker, &stats));
	return stats;
}

#endif
