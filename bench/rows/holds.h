/* SPDX-License-Identifier: MIT */
/* Ways of holding permits that several rows share. */
#ifndef BENCH_HOLDS_H
#define BENCH_HOLDS_H

#include "trial/trial.h"

#define BENCH_LEASE SHMCOORD_SEC(30)

static inline void bench_permit_pair(struct shmcoord_sem *sem, int64_t lease)
{
	struct shmcoord_id id;

	BENCH_OK(shmcoord_sem_acquire(sem, SHMCOORD_FOREVER, lease, &id));
	BENCH_OK(shmcoord_sem_release(sem, &id));
}

/* Takes `count` permits one by one, with no lease, and returns their ids. */
static inline struct shmcoord_id *bench_take_permits(struct shmcoord_sem *sem, int64_t count)
{
	struct shmcoord_id *ids = bench_shared((size_t)count * sizeof(*ids));

	for (int64_t i = 0; i < count; i++)
		BENCH_OK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &ids[i]));
	return ids;
}

#endif
