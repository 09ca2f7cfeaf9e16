/* SPDX-License-Identifier: MIT */
/* The TTL lock, beside Redis. */
#include "peers/redis.h"
#include "rows/fill.h"
#include "rows/holds.h"
#include "trial/crowd.h"

#include <string.h>

#define LOCKER "backup-7f3a9c21"
#define TTL_MS ((long long)(BENCH_LEASE / SHMCOORD_MS(1)))

static struct shmcoord_lock *open_lock(struct shmcoord *segment, const char *name)
{
	struct shmcoord_lock *lock = NULL;

	BENCH_OK(shmcoord_lock_open(segment, name, 0, &lock));
	return lock;
}

static void time_pairs(struct bench_trial *trial, struct shmcoord_lock *lock, const char *locker)
{
	uint64_t last = 0, token = 0;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_lock_acquire(lock, locker, 0, BENCH_LEASE, &token));
		BENCH_OK(shmcoord_lock_release(lock, locker));
		BENCH_CHECK(token > last);
		last = token;
	}
}

static void ours_pair(struct bench_trial *trial)
{
	time_pairs(trial, open_lock(bench_segment(), "l"), LOCKER);
}

static void ours_prolong(struct bench_trial *trial)
{
	struct shmcoord_lock *lock = open_lock(bench_segment(), "l");

	BENCH_OK(shmcoord_lock_acquire(lock, LOCKER, 0, BENCH_LEASE, NULL));
	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_lock_prolong(lock, LOCKER, BENCH_LEASE));
}

#define IF_OWNER "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end\n"

static void redis_acquire(struct redisContext *redis)
{
	BENCH_CHECK(bench_redis_call(redis, "SET l %s NX PX %lld", LOCKER, TTL_MS) == 1);
}

static void redis_pair(struct bench_trial *trial)
{
	struct redisContext *redis = bench_redis_connect();
	const char *release =
		bench_redis_script(redis, IF_OWNER "return redis.call('DEL', KEYS[1])");

	BENCH_TIMED (trial) {
		redis_acquire(redis);
		BENCH_CHECK(bench_redis_call(redis, "EVALSHA %s 1 l %s", release, LOCKER) == 1);
	}
}

static void redis_prolong(struct bench_trial *trial)
{
	struct redisContext *redis = bench_redis_connect();
	const char *prolong = bench_redis_script(redis, IF_OWNER
						 "return redis.call('PEXPIRE', KEYS[1], ARGV[2])");

	redis_acquire(redis);
	BENCH_TIMED (trial)
		BENCH_CHECK(bench_redis_call(redis, "EVALSHA %s 1 l %s %lld", prolong, LOCKER,
					     TTL_MS) == 1);
}

/* The longest ids are kept in a table that all locks share. */
static void long_id_pair(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_segment();
	char locker[SHMCOORD_LOCKER_SIZE] = "";

	memset(locker, 'x', SHMCOORD_LOCKER_MAX);
	for (int64_t i = 0; i < trial->size; i++)
		BENCH_OK(shmcoord_lock_acquire(open_lock(segment, bench_object_name(i).text),
					       locker, 0, BENCH_LEASE, NULL));
	time_pairs(trial, open_lock(segment, "l"), locker);
}

static void owner(struct bench_trial *trial)
{
	struct shmcoord_lock *lock = open_lock(bench_segment(), "l");
	char locker[SHMCOORD_LOCKER_SIZE] = "";
	int64_t left = 0;

	memset(locker, 'x', (size_t)trial->size);
	BENCH_OK(shmcoord_lock_acquire(lock, locker, 0, BENCH_LEASE, NULL));
	BENCH_TIMED (trial)
		BENCH_CHECK(shmcoord_lock_owner(lock, locker, NULL, &left) == 1);
}

static int check_often(struct shmcoord_worker *worker, uint64_t token, void *trial)
{
	BENCH_CHECK(token > 0);
	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_worker_check(worker));
	return 0;
}

static void worker_check(struct bench_trial *trial)
{
	struct shmcoord_worker *worker = NULL;

	BENCH_OK(shmcoord_worker_open(bench_segment(), "l", 0, NULL, check_often, trial, &worker));
	BENCH_OK(shmcoord_worker_run(worker, 0, NULL));
}

const struct bench_row bench_lock_rows[] = {
	{
		.name = "lock/pair",
		.what = "acquire and release a TTL lock",
		.sides = {{"shmcoord", .run = ours_pair},
			  {"Redis SET NX PX, Lua", .run = redis_pair,
			   .target = {BENCH_TIMES_FASTER, 500}, .needs = &bench_redis}},
	},
	{
		.name = "lock/prolong",
		.what = "prolong a TTL lock",
		.sides = {{"shmcoord", .run = ours_prolong},
			  {"Redis with Lua", .run = redis_prolong,
			   .target = {BENCH_TIMES_FASTER, 500}, .needs = &bench_redis}},
	},
	{
		.name = "lock/long-ids",
		.what = "acquire and release with a 255-byte id, beside other locks held so",
		.max_rounds = 2,
		BENCH_GROWTH(long_id_pair, 6000, 60000, "locks", BENCH_FLAT),
	},
	{
		.name = "lock/owner",
		.what = "ask who holds a TTL lock",
		BENCH_GROWTH(owner, 25, 250, "bytes of id", BENCH_LINEAR),
	},
	{
		.name = "lock/worker-check",
		.what = "ask whether a worker's work may go on",
		.time_scale = 0.1,
		.sides = {{"shmcoord", .run = worker_check}},
	},
	{0},
};
