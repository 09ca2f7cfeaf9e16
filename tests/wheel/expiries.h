/* SPDX-License-Identifier: MIT */
/* What the tests of the lease wheel share. Looking ends no lease, so only the wheel can. */
#ifndef TESTS_WHEEL_EXPIRIES_H
#define TESTS_WHEEL_EXPIRIES_H

#include <errno.h>
#include <string.h>

#include "../support/support.h"

#define POOL "pool"
#define HOUR SHMCOORD_SEC(3600)

static inline uint64_t expiries_of(struct shmcoord *segment, const char *name)
{
	struct shmcoord_snapshot *snapshot = NULL;

	require_ok(shmcoord_inspect(segment, name, &snapshot));
	const uint64_t expiries = snapshot->objects[0]->counters->expiries;
	shmcoord_snapshot_free(snapshot);
	return expiries;
}

static inline int count_events(struct shmcoord *segment, enum shmcoord_event_type type,
			       const char *name)
{
	struct shmcoord_events *events = NULL;
	const struct shmcoord_event *event = NULL;
	int count = 0;

	require_ok(shmcoord_events_open(segment, SHMCOORD_OLDEST, &events));
	while (shmcoord_events_read(events, 0, &event) > 0)
		count += event->type == type && strcmp(event->name, name) == 0;
	shmcoord_events_close(events);
	return count;
}

static inline void lease(struct shmcoord_sem *sem, int64_t duration)
{
	struct shmcoord_id id;

	require_ok(shmcoord_sem_acquire_many(sem, 1, 0, duration, SHMCOORD_DETACHED, &id));
}

static inline void stand_by(void *unused)
{
	(void)unused;
	struct shmcoord *own = open_segment(0);

	tell_parent(0);
	hear_parent();
	undo_now(own);
}

/* An attached process that does nothing, until it is told to close the segment. */
static inline struct child *start_bystander(void)
{
	struct child *child = child_start(stand_by, NULL);

	require_ok(child_hear(child));
	return child;
}

#endif
