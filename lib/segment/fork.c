// SPDX-License-Identifier: MIT
// What fork() must not copy. A descriptor shares its locks with the child's copy,
// which would keep a dead parent alive, or a destroyed segment's name taken.
#include "segment/segment.h"

#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int registration;
static struct shmcoord *segments;

void sc_fork_lock(void)
{
	(void)pthread_mutex_lock(&lock);
}

void sc_fork_unlock(void)
{
	(void)pthread_mutex_unlock(&lock);
}

// The child may be in another time namespace, and what only looks never attaches.
static void follow_clock(void)
{
	int saved = errno;
	int64_t ahead = 0;
	if (segments && sc_clock_namespace_offset(&ahead) == 0)
		for (struct shmcoord *segment = segments; segment; segment = segment->next) {
			atomic_fetch_add(&segment->clock_offset, segment->clock_ahead - ahead);
			segment->clock_ahead = ahead;
		}
	errno = saved;
}

static void in_child(void)
{
	follow_clock();
	for (struct shmcoord *segment = segments; segment; segment = segment->next) {
		sc_file_close(&segment->name_guard);
		sc_file_close(&segment->life_file);
		// qemu-user accepts MADV_WIPEONFORK, but may not wipe.
		if (sc_peek(&segment->attachment->tag) != 0)
			memset(segment->attachment, 0, sizeof(*segment->attachment));
	}
	sc_fork_unlock();
}

static void install(void)
{
	registration = pthread_atfork(sc_fork_lock, sc_fork_unlock, in_child);
}

int sc_fork_register(struct shmcoord *segment)
{
	(void)pthread_once(&once, install);
	if (registration != 0)
		return sc_no_memory();
	sc_fork_lock();
	segment->next = segments;
	segment->link = &segments;
	if (segments)
		segments->link = &segment->next;
	segments = segment;
	sc_fork_unlock();
	return 0;
}

void sc_fork_unregister(struct shmcoord *segment)
{
	sc_fork_lock();
	if (segment->link)
		*segment->link = segment->next;
	if (segment->next)
		segment->next->link = segment->link;
	segment->link = NULL;
	sc_file_close(&segment->life_file);
	sc_file_close(&segment->file);
	sc_fork_unlock();
}
