/* SPDX-License-Identifier: MIT */
#include "actor.h"

#include <errno.h>

#include "await.h"
#include "fixture.h"

static void act_on_mutex(struct shmcoord *segment, const struct request *request)
{
	struct shmcoord_mutex *mutex = open_mutex(segment, request->name);

	tell_parent(shmcoord_mutex_acquire(mutex, request->wait));
	hear_parent();
	tell_parent(shmcoord_mutex_release(mutex));
}

static void act_on_lock(struct shmcoord *segment, const struct request *request)
{
	struct shmcoord_lock *lock = open_lock(segment, request->name);

	tell_parent(shmcoord_lock_acquire_tied(lock, NULL, request->wait, request->lease, NULL));
	hear_parent();
	tell_parent(shmcoord_lock_release(lock, NULL));
}

static void act_on_sem(struct shmcoord *segment, const struct request *request)
{
	struct shmcoord_sem *sem = open_sem(segment, request->name);
	struct shmcoord_id ids[ACTOR_PERMITS_MAX] = {0};

	require(request->count <= ACTOR_PERMITS_MAX);
	tell_parent(shmcoord_sem_acquire_many(sem, request->count, request->wait, request->lease,
					      request->flags, ids));
	hear_parent();
	tell_parent(request->count == 1 ? shmcoord_sem_release(sem, ids)
					: shmcoord_sem_release_many(sem, request->count, ids));
}

static void act(void *argument)
{
	const struct request *request = argument;
	struct shmcoord *segment = open_segment(request->open_flags);

	if (request->mutex)
		act_on_mutex(segment, request);
	else if (request->lock)
		act_on_lock(segment, request);
	else
		act_on_sem(segment, request);
}

struct child *start_actor(struct request request)
{
	if (request.count == 0)
		request.count = 1;
	if (request.wait == 0)
		request.wait = SHMCOORD_FOREVER;
	if (request.lease == 0)
		request.lease = SHMCOORD_FOREVER;
	return request.as_init ? child_start_as_init(act, &request) : child_start(act, &request);
}

struct child *start_holder(struct request request)
{
	struct child *actor = start_actor(request);

	require_ok(child_hear(actor));
	return actor;
}

struct child *start_waiter(struct shmcoord *segment, struct request request)
{
	const size_t before = count_waiters(segment, request.name);
	struct child *actor = start_actor(request);

	await(count_waiters(segment, request.name) > before);
	return actor;
}

int actor_release(struct child *actor)
{
	child_tell(actor, 0);
	const int result = (int)child_hear(actor);
	child_join(actor);
	return result;
}

struct shmcoord_id take_permit(struct shmcoord_sem *sem)
{
	struct shmcoord_id id;

	require_ok(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id));
	return id;
}

int32_t permits_of(struct shmcoord_sem *sem)
{
	int32_t count = 0;

	require_ok(shmcoord_sem_permits(sem, &count));
	return count;
}

int32_t held_of(struct shmcoord_sem *sem)
{
	int32_t count = 0;

	require_ok(shmcoord_sem_held(sem, &count));
	return count;
}

int32_t available_of(struct shmcoord_sem *sem)
{
	int32_t count = 0;

	require_ok(shmcoord_sem_available(sem, &count));
	return count;
}

uint32_t slot_of(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	uint32_t slot = 0;

	require_ok(shmcoord_sem_slot(sem, id, &slot));
	return slot;
}

void require_free(struct shmcoord_sem *sem, uint32_t count)
{
	struct shmcoord_id *ids = test_memory((count + 1) * sizeof(*ids));

	require_equal(available_of(sem), count);
	for (uint32_t i = 0; i < count; i++)
		require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &ids[i]));
	require_equal(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &ids[count]), -ETIMEDOUT);
	for (uint32_t i = 0; i < count; i++)
		require_ok(shmcoord_sem_release(sem, &ids[i]));
	undo_now(ids);
}
