/* SPDX-License-Identifier: MIT */
/*
 * Built once with each libc. Its processes count in a shared file, under each kind of hold in
 * turn, or with a third argument take all three and are killed.
 */
#include <fcntl.h>
#include <sched.h>
#include <shmcoord.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define ROUNDS 100
#define WAIT SHMCOORD_SEC(30)

static void must(int result)
{
	if (result >= 0)
		return;
	(void)fprintf(stderr, "%s\n", shmcoord_last_error());
	exit(EXIT_FAILURE);
}

static void count(volatile uint16_t *counter)
{
	const uint16_t value = *counter;

	(void)sched_yield();
	*counter = (uint16_t)(value + 1);
}

int main(int count_of_arguments, char **arguments)
{
	struct shmcoord *segment = NULL;
	struct shmcoord_sem *sem = NULL;
	struct shmcoord_mutex *mutex = NULL;
	struct shmcoord_lock *lock = NULL;
	struct shmcoord_id id;

	if (count_of_arguments < 3)
		return 2;
	uint16_t *counters =
		mmap(NULL, 6, PROT_READ | PROT_WRITE, MAP_SHARED, open(arguments[2], O_RDWR), 0);
	if (counters == MAP_FAILED)
		return 2;
	must(shmcoord_open(arguments[1], NULL, &segment));
	must(shmcoord_sem_open(segment, "sem", 0, &sem));
	must(shmcoord_sem_set_permits(sem, 1));
	must(shmcoord_mutex_open(segment, "mutex", 0, &mutex));
	must(shmcoord_lock_open(segment, "lock", 0, &lock));
	if (count_of_arguments > 3) {
		must(shmcoord_sem_acquire(sem, WAIT, SHMCOORD_FOREVER, &id));
		must(shmcoord_mutex_acquire(mutex, WAIT));
		must(shmcoord_lock_acquire_tied(lock, NULL, WAIT, SHMCOORD_FOREVER, NULL));
		(void)raise(SIGKILL);
	}
	for (int round = 0; round < ROUNDS; round++) {
		must(shmcoord_sem_acquire(sem, WAIT, SHMCOORD_FOREVER, &id));
		count(counters);
		must(shmcoord_sem_release(sem, &id));
		must(shmcoord_mutex_acquire(mutex, WAIT));
		count(counters + 1);
		must(shmcoord_mutex_release(mutex));
		must(shmcoord_lock_acquire_tied(lock, NULL, WAIT, SHMCOORD_FOREVER, NULL));
		count(counters + 2);
		must(shmcoord_lock_release(lock, NULL));
	}
	must(shmcoord_check(segment, NULL, NULL));
	shmcoord_close(segment);
	return 0;
}
