// SPDX-License-Identifier: MIT
// A program in both C99 and C++, built against an installation with only what pkg-config gives.
#include <shmcoord.h>

#include <errno.h>
#include <stdio.h>

static bool share_one_permit(struct shmcoord_sem *sem)
{
	struct shmcoord_id first, second;

	return shmcoord_sem_set_permits(sem, 1) == 0 &&
	       shmcoord_sem_acquire(sem, SHMCOORD_FOREVER, SHMCOORD_SEC(600), &first) == 0 &&
	       shmcoord_sem_acquire(sem, SHMCOORD_MS(1), SHMCOORD_FOREVER, &second) == -ETIMEDOUT &&
	       shmcoord_sem_release(sem, &first) == 0 &&
	       shmcoord_sem_release(sem, &first) == -ESTALE;
}

// This is the part of the library that needs liburcu.
static bool take_it_asynchronously(struct shmcoord *segment, struct shmcoord_sem *sem)
{
	struct shmcoord_async *async = NULL;
	struct shmcoord_completion done;
	struct shmcoord_id id;
	bool passed =
		shmcoord_async_open(segment, &async) == 0 &&
		shmcoord_sem_acquire_async(sem, 1, 0, SHMCOORD_FOREVER, 0, &id, async, NULL) > 0 &&
		shmcoord_async_next(async, 0, &done) == 0 && done.result == 0;

	shmcoord_async_close(async);
	return passed;
}

int main(void)
{
	struct shmcoord *segment = NULL;
	struct shmcoord_sem *sem = NULL;
	bool passed = shmcoord_open(NULL, NULL, &segment) == 0 &&
		      shmcoord_sem_open(segment, "permits", 0, &sem) == 0 &&
		      share_one_permit(sem) && take_it_asynchronously(segment, sem);

	if (!passed)
		fprintf(stderr, "client: failed; the last error was: %s\n", shmcoord_last_error());
	shmcoord_sem_close(sem);
	shmcoord_close(segment);
	return passed && shmcoord_destroy(NULL) == 0 ? 0 : 1;
}
