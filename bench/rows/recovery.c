/* SPDX-License-Identifier: MIT */
/* From the SIGKILL of a holder until the sleeping waiter runs with the hold. */
#include "trial/process.h"
#include "trial/timing.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* So that the waiter is in its long sleep, and not in a first short one. */
#define SETTLING SHMCOORD_MS(3)

struct contest {
	sem_t *ready;
	int64_t granted;
};

/* Opens the lock, posts `ready` if it is given, and acquires. */
typedef void acquire_function(sem_t *ready);

static void announce(sem_t *ready)
{
	if (ready)
		sem_post(ready);
}

static void acquire_permit(sem_t *ready)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", 1);
	struct shmcoord_id id;

	announce(ready);
	BENCH_OK(shmcoord_sem_acquire(sem, SHMCOORD_FOREVER, SHMCOORD_FOREVER, &id));
}

static void acquire_mutex(sem_t *ready)
{
	struct shmcoord_mutex *mutex = bench_mutex(bench_segment(), "m");
	int result;

	announce(ready);
	result = shmcoord_mutex_acquire(mutex, SHMCOORD_FOREVER);
	BENCH_CHECK(result == SHMCOORD_OWNER_DIED || (result == 0 && !ready));
}

static void acquire_tied_lock(sem_t *ready)
{
	struct shmcoord_lock *lock = NULL;

	BENCH_OK(shmcoord_lock_open(bench_segment(), "l", 0, &lock));
	announce(ready);
	BENCH_OK(shmcoord_lock_acquire_tied(lock, NULL, SHMCOORD_FOREVER, SHMCOORD_SEC(30), NULL));
}

static void acquire_flock(sem_t *ready)
{
	int fd = open("lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		bench_fail_errno("open");
	announce(ready);
	BENCH_SYS(flock(fd, LOCK_EX));
}

static pid_t start_holder(struct contest *contest, acquire_function *acquire)
{
	pid_t holder = bench_fork();

	if (holder == 0) {
		acquire(NULL);
		sem_post(contest->ready);
		for (;;)
			pause();
	}
	bench_posix_sem_wait(contest->ready);
	return holder;
}

static pid_t start_waiter(struct contest *contest, acquire_function *acquire)
{
	pid_t waiter = bench_fork();

	if (waiter == 0) {
		acquire(contest->ready);
		contest->granted = bench_now();
		_exit(0);
	}
	bench_posix_sem_wait(contest->ready);
	bench_await_sleep(waiter);
	return waiter;
}

static void time_recovery(struct bench_trial *trial, acquire_function *acquire)
{
	struct contest *contest = bench_shared(sizeof(*contest));

	contest->ready = bench_posix_sem(0);
	while (bench_wants_sample(trial)) {
		pid_t holder = start_holder(contest, acquire);
		pid_t waiter = start_waiter(contest, acquire);
		int64_t killed;

		/* The jitter keeps the kill out of step with any timer of the waiter's. */
		bench_sleep(SETTLING + bench_random(SHMCOORD_MS(1)));
		killed = bench_now();
		BENCH_SYS(kill(holder, SIGKILL));
		bench_join(waiter);
		BENCH_SYS(waitpid(holder, NULL, 0));
		bench_sample(trial, contest->granted - killed);
	}
}

static void permit_recovery(struct bench_trial *trial)
{
	time_recovery(trial, acquire_permit);
}

static void mutex_recovery(struct bench_trial *trial)
{
	time_recovery(trial, acquire_mutex);
}

static void lock_recovery(struct bench_trial *trial)
{
	time_recovery(trial, acquire_tied_lock);
}

static void flock_recovery(struct bench_trial *trial)
{
	time_recovery(trial, acquire_flock);
}

const struct bench_row bench_recovery_rows[] = {
	{
		.name = "recovery/permit",
		.what = "from killing a permit's holder until the waiter runs",
		.time_scale = 2,
		.sides = {{"shmcoord", .run = permit_recovery},
			  {"flock", .run = flock_recovery, .target = {BENCH_TIMES_SLOWER, 2}}},
	},
	{
		.name = "recovery/mutex",
		.what = "from killing a mutex's holder until the waiter runs",
		.time_scale = 2,
		.sides = {{"shmcoord", .run = mutex_recovery},
			  {"flock", .run = flock_recovery, .target = {BENCH_TIMES_SLOWER, 2}}},
	},
	{
		.name = "recovery/lock",
		.what = "from killing the holder of a tied TTL lock until the standby runs",
		.time_scale = 2,
		.sides = {{"shmcoord", .run = lock_recovery},
			  {"flock", .run = flock_recovery, .target = {BENCH_TIMES_SLOWER, 2}}},
	},
	{0},
};
