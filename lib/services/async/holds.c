// SPDX-License-Identifier: MIT
// The asynchronous forms of the calls that acquire something.
#include "primitives/lock/acquire.h"
#include "primitives/mutex/mutex.h"
#include "primitives/sem/acquire.h"
#include "services/async/call.h"

#include <stdlib.h>
#include <string.h>

struct sem_call {
	struct sc_call call;
	struct sc_sem_request request;
	struct shmcoord_id *out;
	struct shmcoord_id ids[];
};

static void deliver_permits(struct sc_call *call)
{
	const struct sem_call *own = SC_CONTAINER(call, struct sem_call, call);
	memcpy(own->out, own->ids, call->request->count * sizeof(own->ids[0]));
}

// One by one, as some may have ended.
static void undo_permits(struct sc_call *call)
{
	const struct sem_call *own = SC_CONTAINER(call, struct sem_call, call);
	for (uint32_t i = 0; i < call->request->count; i++)
		(void)shmcoord_sem_release(own->request.sem, &own->ids[i]);
}

int64_t shmcoord_sem_acquire_async(struct shmcoord_sem *sem, uint32_t count, int64_t wait,
				   int64_t lease, unsigned flags, struct shmcoord_id out[],
				   struct shmcoord_async *async, void *context)
{
	static const struct sc_call_ops ops = {.deliver = deliver_permits, .undo = undo_permits};
	struct sc_sem_request request;
	int result = sc_sem_request_init(&request, sem, count, lease, flags, out);
	if (result < 0)
		return result;
	struct sem_call *own = calloc(1, sizeof(*own) + count * sizeof(own->ids[0]));
	if (!own)
		return sc_no_memory();
	own->request = request;
	own->request.out = own->ids;
	own->out = out;
	sc_call_init(&own->call, &ops, &own->request.request, &sem->handle, context);
	return sc_call_submit(&own->call, wait, async);
}

struct mutex_call {
	struct sc_call call;
	struct sc_request request;
};

// Nobody has checked the data that a dead holder left, so the next holder must still hear of it.
static void undo_mutex(struct sc_call *call)
{
	struct shmcoord_mutex *mutex = SC_CONTAINER(call->handle, struct shmcoord_mutex, handle);
	if (sc_peek(&call->result) != SHMCOORD_OWNER_DIED)
		(void)shmcoord_mutex_release(mutex);
	else if (shmcoord_mutex_held_here(mutex))
		sc_latch_abandon(call->request->segment,
				 SC_CONTAINER(call->request->queue, struct sc_latch, queue));
}

int64_t shmcoord_mutex_acquire_async(struct shmcoord_mutex *mutex, int64_t wait,
				     struct shmcoord_async *async, void *context)
{
	static const struct sc_call_ops ops = {.undo = undo_mutex};
	struct sc_request request;
	int result = sc_mutex_request_init(&request, mutex);
	if (result < 0)
		return result;
	struct mutex_call *own = calloc(1, sizeof(*own));
	if (!own)
		return sc_no_memory();
	own->request = request;
	sc_call_init(&own->call, &ops, &own->request, &mutex->handle, context);
	return sc_call_submit(&own->call, wait, async);
}

struct lock_call {
	struct sc_call call;
	struct sc_lock_request request;
	uint64_t *token;
};

static void deliver_token(struct sc_call *call)
{
	const struct lock_call *own = SC_CONTAINER(call, struct lock_call, call);
	if (own->token)
		*own->token = own->request.token;
}

// A refresh marks the grant as renewed, so only a fresh one is released.
static void undo_lock(struct sc_call *call)
{
	const struct lock_call *own = SC_CONTAINER(call, struct lock_call, call);
	(void)sc_lock_release_token(own->request.ref, own->request.token);
}

static int64_t acquire_lock(struct shmcoord_lock *lock, const char *locker, int64_t wait,
			    int64_t ttl, uint64_t *token, bool tied, struct shmcoord_async *async,
			    void *context)
{
	static const struct sc_call_ops ops = {.deliver = deliver_token, .undo = undo_lock};
	struct sc_lock_request request;
	int result = sc_lock_request_init(&request, lock, locker, ttl, tied);
	if (result < 0)
		return result;
	struct lock_call *own = calloc(1, sizeof(*own));
	if (!own)
		return sc_no_memory();
	own->request = request;
	own->token = token;
	sc_call_init(&own->call, &ops, &own->request.request, &lock->handle, context);
	return sc_call_submit(&own->call, sc_lock_wait(lock, wait), async);
}

int64_t shmcoord_lock_acquire_async(struct shmcoord_lock *lock, const char *locker, int64_t wait,
				    int64_t ttl, uint64_t *token, struct shmcoord_async *async,
				    void *context)
{
	return acquire_lock(lock, locker, wait, ttl, token, false, async, context);
}

int64_t shmcoord_lock_acquire_tied_async(struct shmcoord_lock *lock, const char *locker,
					 int64_t wait, int64_t ttl, uint64_t *token,
					 struct shmcoord_async *async, void *context)
{
	return acquire_lock(lock, locker, wait, ttl, token, true, async, context);
}
