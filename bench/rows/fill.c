/* SPDX-License-Identifier: MIT */
#include "rows/fill.h"

#include "trial/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct bench_name bench_object_name(int64_t index)
{
	struct bench_name name;

	snprintf(name.text, sizeof(name.text), "object-%" PRId64, index);
	return name;
}

struct shmcoord *bench_fill_objects(int64_t count)
{
	struct shmcoord *segment = bench_segment();
	struct shmcoord_id id;

	for (int64_t i = 0; i < count; i++) {
		struct shmcoord_sem *sem = bench_sem(segment, bench_object_name(i).text, 4);

		BENCH_OK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id));
		shmcoord_sem_close(sem);
	}
	return segment;
}

struct shmcoord *bench_fill_processes(int64_t count)
{
	struct shmcoord *segment = bench_segment();
	sem_t *attached = bench_posix_sem(0);

	for (int64_t i = 0; i < count; i++) {
		if (bench_fork() == 0) {
			BENCH_OK(shmcoord_tick(segment));
			sem_post(attached);
			for (;;)
				pause();
		}
	}
	for (int64_t i = 0; i < count; i++)
		bench_posix_sem_wait(attached);
	return segment;
}
