/* SPDX-License-Identifier: MIT */
/* Acquiring and releasing permits. */
#include "peers/redis.h"
#include "peers/sysv.h"
#include "rows/holds.h"
#include "trial/crowd.h"

#include <errno.h>
#include <sys/sem.h>

static void ours_pair(struct bench_trial *trial)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", trial->param[BENCH_PERMITS]);

	BENCH_TIMED (trial)
		bench_permit_pair(sem, SHMCOORD_FOREVER);
}

static void posix_pair(struct bench_trial *trial)
{
	sem_t *sem = bench_posix_sem(trial->param[BENCH_PERMITS]);

	BENCH_TIMED (trial) {
		BENCH_SYS(sem_wait(sem));
		BENCH_SYS(sem_post(sem));
	}
}

static void ours_leased(struct bench_trial *trial)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", trial->param[BENCH_PERMITS]);

	BENCH_TIMED (trial)
		bench_permit_pair(sem, BENCH_LEASE);
}

static void sysv_pair(struct bench_trial *trial)
{
	struct sembuf take = {.sem_op = -1, .sem_flg = SEM_UNDO},
		      give = {.sem_op = 1, .sem_flg = SEM_UNDO};
	int sem = bench_sysv_sem(trial->param[BENCH_PERMITS]);

	BENCH_TIMED (trial) {
		BENCH_SYS(semop(sem, &take, 1));
		BENCH_SYS(semop(sem, &give, 1));
	}
}

/* The least that a leased permit needs: holders in a sorted set, scored by their deadlines. */
static const char redis_acquire[] =
	"local time = redis.call('TIME')\n"
	"local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
	"redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)\n"
	"if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[1]) then return 0 end\n"
	"return redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[3])";

static void redis_pair(struct bench_trial *trial)
{
	struct redisContext *redis = bench_redis_connect();
	const char *acquire = bench_redis_script(redis, redis_acquire);
	long long permits = trial->param[BENCH_PERMITS], lease = BENCH_LEASE / SHMCOORD_MS(1),
		  id = 0;

	BENCH_TIMED (trial) {
		id++;
		BENCH_CHECK(bench_redis_call(redis, "EVALSHA %s 1 s %lld %lld %lld", acquire,
					     permits, lease, id) == 1);
		BENCH_CHECK(bench_redis_call(redis, "ZREM s %lld", id) == 1);
	}
}

static void ours_worker(struct bench_worker *worker)
{
	struct shmcoord_sem *sem = worker->context;
	struct shmcoord_id id;

	/* The forked process attaches here, before the clock starts. */
	bench_permit_pair(sem, SHMCOORD_FOREVER);
	while (bench_running(worker)) {
		BENCH_OK(shmcoord_sem_acquire(sem, SHMCOORD_FOREVER, SHMCOORD_FOREVER, &id));
		bench_hold(worker);
		BENCH_OK(shmcoord_sem_release(sem, &id));
		bench_work(worker);
	}
}

static void ours_contended(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_segment();
	struct shmcoord_sem *sem = bench_sem(segment, "s", trial->param[BENCH_PERMITS]);
	int32_t available;

	bench_crowd(trial, ours_worker, sem);
	BENCH_OK(shmcoord_sem_available(sem, &available));
	BENCH_CHECK(available == trial->param[BENCH_PERMITS]);
	BENCH_OK(shmcoord_check(segment, NULL, NULL));
}

static void posix_worker(struct bench_worker *worker)
{
	sem_t *sem = worker->context;

	while (bench_running(worker)) {
		BENCH_SYS(sem_wait(sem));
		bench_hold(worker);
		BENCH_SYS(sem_post(sem));
		bench_work(worker);
	}
}

static void posix_contended(struct bench_trial *trial)
{
	bench_crowd(trial, posix_worker, bench_posix_sem(trial->param[BENCH_PERMITS]));
}

static void nearly_full_pair(struct bench_trial *trial)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", trial->size);
	struct shmcoord_id *ids = bench_take_permits(sem, trial->size), extra;

	BENCH_CHECK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &extra) == -ETIMEDOUT);
	/* The free permits are spread over the whole table. */
	for (int64_t i = 99; i < trial->size; i += 100)
		BENCH_OK(shmcoord_sem_release(sem, &ids[i]));
	BENCH_TIMED (trial)
		bench_permit_pair(sem, SHMCOORD_FOREVER);
}

static void small_pair(struct bench_trial *trial)
{
	trial->param[BENCH_PERMITS] = trial->size;
	ours_pair(trial);
}

const struct bench_row bench_permit_rows[] = {
	{
		.name = "permit/pair",
		.what = "acquire and release a permit with no lease",
		.params = {[BENCH_PERMITS] = BENCH_VALUES(4)},
		.sides = {{"shmcoord", .run = ours_pair},
			  {"sem_t", .run = posix_pair, .target = {BENCH_TIMES_SLOWER, 1.5}}},
	},
	{
		.name = "permit/leased",
		.what = "acquire and release a permit with a lease",
		.params = {[BENCH_PERMITS] = BENCH_VALUES(4)},
		.sides = {{"shmcoord", .run = ours_leased},
			  {"SysV SEM_UNDO", .run = sysv_pair, .target = {BENCH_TIMES_FASTER, 12},
			   .needs = &bench_sysv},
			  {"Redis with Lua", .run = redis_pair,
			   .target = {BENCH_TIMES_FASTER, 1000}, .needs = &bench_redis}},
	},
	{
		.name = "permit/contended",
		.what = "processes take turns at a permit",
		.unit = BENCH_PER_SECOND,
		.params = {[BENCH_PROCESSES] = BENCH_VALUES(2, 8, 32),
			   [BENCH_THREADS] = BENCH_VALUES(1),
			   [BENCH_PERMITS] = BENCH_VALUES(1, 4),
			   [BENCH_HOLD] = BENCH_VALUES(0),
			   [BENCH_WORK] = BENCH_VALUES(0)},
		.time_scale = 2,
		.sides = {{"shmcoord", .run = ours_contended},
			  {"sem_t", .run = posix_contended, .target = {BENCH_TIMES_FASTER, 2}}},
	},
	{
		.name = "permit/nearly-full",
		.what = "acquire and release one of 1,048,576 permits, 99% of them held",
		.sides = {{"shmcoord", .run = nearly_full_pair, .size = SHMCOORD_PERMITS_MAX},
			  {"4 free permits", .run = small_pair, .target = {BENCH_TIMES_SLOWER, 3},
			   .size = 4}},
	},
	{0},
};
