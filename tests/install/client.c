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

int main(void)
{
	struct shmcoord *segment = NULL;
	struct shmcoord_sem *sem = NULL;
	bool passed = shmcoord_open(NULL, NULL, &segment) == 0 &&
		      shmcoord_sem_open(segment, "permits", 0, &sem) == 0 && share_one_permit(sem);

	if (!passed)
		fprintf(stderr, "client: failed; the last error was: %s\n", shmcoord_last_error());
	shmcoord_sem_close(sem);
	shmcoord_close(segment);
	return passed && shmcoord_destroy(NULL) == 0 ? 0 : 1;
}
