/* SPDX-License-Identifier: MIT */
/* The checker's own shared memory, its clock and its random numbers. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "torture.h"

/* The memory stays open under this number, for those that exec. */
enum {
	STAGE_FD = 100
};

struct stage *stage;

void stage_inherit(void)
{
	void *memory = mmap(NULL, (size_t)AREAS * AREA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			    STAGE_FD, 0);

	REQUIRE(memory != MAP_FAILED, "cannot map the stage: %s", strerror(errno));
	stage = memory;
}

void stage_create(void)
{
	const int fd = memfd_create("torture", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && ftruncate(fd, (off_t)AREAS * AREA_SIZE) == 0 && dup2(fd, STAGE_FD) >= 0,
		"cannot create the stage: %s", strerror(errno));
	close(fd);
	stage_inherit();
	stage->began = now();
	snprintf(stage->segment, sizeof(stage->segment), "/dev/shm/shmcoord-torture-%d", getpid());
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return SHMCOORD_SEC(time.tv_sec) + time.tv_nsec;
}

void pause_for(int64_t duration)
{
	nanosleep(&(struct timespec){duration / SHMCOORD_SEC(1), duration % SHMCOORD_SEC(1)}, NULL);
}

void raise_to(_Atomic uint64_t *highest, uint64_t value)
{
	uint64_t seen = *highest;

	while (seen < value && !atomic_compare_exchange_weak(highest, &seen, value))
		;
}

/* SplitMix64: any state will do, so one draw can seed another generator. */
uint64_t random_next(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

int64_t random_scale(uint64_t *state, int64_t least, int64_t most)
{
	const uint64_t doublings = (uint64_t)(63 - __builtin_clzll((uint64_t)(most / least)));
	const uint64_t floor = (uint64_t)least << random_next(state) % doublings;

	return (int64_t)(floor + random_next(state) % floor);
}

void fail(const char *format, ...)
{
	char text[1024];
	va_list arguments;

	/* The flag comes first, so that a kill can cost the message but not the verdict. */
	if (stage)
		stage->failed = true;
	defuse();
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "FAULT in process %d: %s\n", getpid(), text);
	_exit(EXIT_FAILURE);
}
