/* SPDX-License-Identifier: MIT */
#include "peers/sysv.h"

#include "trial/trial.h"

#include <sys/sem.h>

#define VALUE_MAX 32767 /* SEMVMX */

/* semctl(2) leaves this to its caller. */
union semun {
	int val;
	void *buf;
};

static int id;

static const char *create(void)
{
	id = semget(IPC_PRIVATE, 1, 0600);
	return id < 0 ? "a System V semaphore cannot be created" : NULL;
}

static void destroy(void)
{
	semctl(id, 0, IPC_RMID);
}

const struct bench_facility bench_sysv = {create, destroy};

int bench_sysv_sem(int64_t permits)
{
	union semun value = {.val = permits < VALUE_MAX ? (int)permits : VALUE_MAX};

	BENCH_SYS(semctl(id, 0, SETVAL, value));
	return id;
}
