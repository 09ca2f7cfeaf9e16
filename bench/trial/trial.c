/* SPDX-License-Identifier: MIT */
#include "trial/trial.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct bench_trial *current;
static pid_t leader;

void bench_trial_enter(struct bench_trial *trial)
{
	current = trial;
	leader = getpid();
}

void bench_fail(const char *format, ...)
{
	va_list arguments;

	/* The first failure is the cause, and the others are its effects. */
	if (!__atomic_exchange_n(&current->failed, true, __ATOMIC_RELAXED)) {
		va_start(arguments, format);
		vsnprintf(current->failure, sizeof(current->failure), format, arguments);
		va_end(arguments);
		kill(leader, SIGKILL);
	}
	for (;;)
		pause();
}

void bench_fail_errno(const char *what)
{
	bench_fail("%s: %s", what, strerror(errno));
}

struct shmcoord *bench_segment(void)
{
	struct shmcoord *segment;

	BENCH_OK(shmcoord_open(BENCH_SEGMENT, NULL, &segment));
	return segment;
}

struct shmcoord_sem *bench_sem(struct shmcoord *segment, const char *name, int64_t permits)
{
	struct shmcoord_sem *sem;
	int result;

	BENCH_OK(shmcoord_sem_open(segment, name, 0, &sem));
	result = shmcoord_sem_try_set_permits(sem, (int32_t)permits);
	if (result != 0 && result != -EEXIST)
		bench_fail("setting permits: %s", shmcoord_last_error());
	return sem;
}

struct shmcoord_mutex *bench_mutex(struct shmcoord *segment, const char *name)
{
	struct shmcoord_mutex *mutex;

	BENCH_OK(shmcoord_mutex_open(segment, name, 0, &mutex));
	return mutex;
}

void *bench_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		bench_fail_errno("mmap");
	return memory;
}

sem_t *bench_posix_sem(int64_t value)
{
	sem_t *sem = bench_shared(sizeof(*sem));

	BENCH_SYS(sem_init(sem, 1, (unsigned)value));
	return sem;
}

void bench_posix_sem_wait(sem_t *sem)
{
	BENCH_SYS(TEMP_FAILURE_RETRY(sem_wait(sem)));
}

uint32_t bench_random(uint32_t limit)
{
	static _Thread_local unsigned short state[3];

	return (uint32_t)(((uint64_t)nrand48(state) * limit) >> 31);
}
