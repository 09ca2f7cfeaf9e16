/* SPDX-License-Identifier: MIT */
/* The bytes of a busy segment, caught in use, and a map of them. */
#ifndef TESTS_FUZZ_IMAGE_H
#define TESTS_FUZZ_IMAGE_H

#include "sandbox.h"

/* Every object of the image. Only the name tells a trial what kind it should be. */
#define POOL "pool"     /* a full semaphore with waiters and leases */
#define LARGE "large"   /* a semaphore of several tiers, shrunk below its holders */
#define GPUS "gpus"     /* a semaphore with labels */
#define GUARD "guard"   /* a mutex, held and waited for */
#define LEADER "leader" /* a TTL lock with a long locker id */
#define LOG "log"       /* a journal that has wrapped */
#define RECENT "recent" /* a journal with a capacity and a time to live */
#define JOBS "jobs"     /* a wheel with tasks in every state, and errors */

#define LOCKER "a locker id that is too long to be kept anywhere but on a card of its own"
#define HANDLER "a handler whose name spills"

/*
 * A part of the image. It is "header", "catalogue", "events", "leases", "lives", "chunks",
 * "buckets" or "free pages"; "chunk N"; "NAME", an object's record; or "NAME N", its extent.
 */
struct region {
	char name[32];
	size_t offset;
	size_t size;
	/* The offsets in it of the cache lines that are worth damaging. */
	size_t line_count;
	uint32_t lines[512];
};

struct image {
	unsigned char *bytes;
	size_t size;
	size_t region_count;
	struct region regions[64];
	struct shmcoord_id detached; /* a permit of POOL */
	struct shmcoord_id task;
};

/* Builds it at the first call, which must be outside the sandbox. */
const struct image *the_image(void);

/* Fills in the regions. */
void image_survey(struct image *image);

#endif
