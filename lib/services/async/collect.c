// SPDX-License-Identifier: MIT
// Starting calls, and the three ways in which one ends. Each takes the call out of the queue
// under its lock, so a cancel that races a grant finds it either there or collected.
#include "services/async/async.h"

#define sc_fail_unknown()                                                                          \
	sc_fail_static(ESTALE,                                                                     \
		       "that request has been collected or cancelled, or is not this queue's")

static int start(struct shmcoord_async *async, struct sc_call *call, int64_t wait)
{
	call->mailbox = &async->mailbox;
	int result =
		call->ops->try_once ? call->ops->try_once(call) : sc_request_try(call->request);
	if (result == SC_BUSY && wait > 0) {
		result = sc_driver_add(async->driver, call, wait);
		if (result < 0 && call->ops->conclude)
			(void)call->ops->conclude(call, -ECANCELED);
		return result;
	}
	sc_mailbox_post(&async->mailbox, call, result == SC_BUSY ? sc_fail_busy() : result);
	return 0;
}

static int64_t enter_and_start(struct shmcoord_async *async, struct sc_call *call, int64_t wait)
{
	int result = sc_async_prepare(async);
	if (result == 0)
		result = sc_numbers_add(&async->numbers, call);
	if (result < 0)
		return result;
	result = start(async, call, wait);
	if (result == 0)
		return call->number;
	sc_numbers_remove(&async->numbers, call);
	return result;
}

int64_t sc_call_submit(struct sc_call *call, int64_t wait, struct shmcoord_async *async)
{
	int64_t result = 0;
	if (!async) {
		result = sc_null_argument();
	} else if (async->segment != call->handle->ref.segment) {
		result = sc_fail_static(EINVAL, "the queue and the object were opened through "
						"different segment handles; use the same one");
	} else {
		(void)pthread_mutex_lock(&async->lock);
		result = enter_and_start(async, call, wait);
		(void)pthread_mutex_unlock(&async->lock);
	}
	if (result < 0)
		sc_call_free(call);
	return result;
}

static void take_out(struct shmcoord_async *async, struct sc_call *call)
{
	sc_mailbox_remove(&async->mailbox, call);
	sc_numbers_remove(&async->numbers, call);
}

// Finds the call with that number, or for 0 the oldest that is ready, if it has arrived.
static int find_arrived(struct shmcoord_async *async, int64_t number, struct sc_call **out)
{
	sc_mailbox_receive(&async->mailbox);
	*out = number == 0 ? TAILQ_FIRST(&async->mailbox.ready)
			   : sc_numbers_find(&async->numbers, number);
	if (!*out && number != 0)
		return sc_fail_unknown();
	return *out && (*out)->arrived ? 0 : SC_BUSY;
}

// Drops the lock meanwhile, so `awaited`, which may be NULL, may be gone afterwards.
static int sleep_until(struct shmcoord_async *async, struct sc_call *awaited, uint32_t seen,
		       int64_t deadline)
{
	struct sc_mailbox *mailbox = &async->mailbox;
	int64_t number = awaited ? awaited->number : 0;
	if (awaited)
		sc_mailbox_reserve(mailbox, awaited);
	sc_mailbox_show(mailbox);
	(void)pthread_mutex_unlock(&async->lock);
	int result = sc_mailbox_sleep(mailbox, seen, deadline);
	(void)pthread_mutex_lock(&async->lock);
	awaited = sc_numbers_find(&async->numbers, number);
	if (awaited)
		sc_mailbox_unreserve(mailbox, awaited);
	return result == -EINTR && !(async->segment->flags & SHMCOORD_INTERRUPTIBLE) ? 0 : result;
}

static int await_arrival(struct shmcoord_async *async, int64_t number, int64_t wait,
			 struct sc_call **out)
{
	int64_t deadline = wait > 0 ? sc_after(sc_clock_read(CLOCK_MONOTONIC), wait) : 0;
	for (int ended = wait > 0 ? 0 : -ETIMEDOUT;;) {
		uint32_t seen = atomic_load(&async->mailbox.changes);
		int result = find_arrived(async, number, out);
		if (result != SC_BUSY)
			return result;
		if (ended == -EINTR)
			return sc_fail_static(EINTR, "a signal interrupted the wait");
		if (ended < 0)
			return sc_fail_static(ETIMEDOUT, "no request has completed yet");
		ended = sleep_until(async, *out, seen, deadline);
	}
}

static int collect(struct shmcoord_async *async, int64_t number, int64_t wait,
		   struct shmcoord_completion *out)
{
	if (!async || !out)
		return sc_null_argument();
	struct sc_call *call = NULL;
	(void)pthread_mutex_lock(&async->lock);
	int result = await_arrival(async, number, wait, &call);
	if (result == 0)
		take_out(async, call);
	sc_mailbox_show(&async->mailbox);
	(void)pthread_mutex_unlock(&async->lock);
	if (result == 0)
		sc_call_collect(call, out);
	return result;
}

int shmcoord_async_next(struct shmcoord_async *async, int64_t wait, struct shmcoord_completion *out)
{
	return collect(async, 0, wait, out);
}

int shmcoord_async_await(struct shmcoord_async *async, int64_t request, int64_t wait,
			 struct shmcoord_completion *out)
{
	return request > 0 ? collect(async, request, wait, out) : sc_fail_unknown();
}

int shmcoord_async_cancel(struct shmcoord_async *async, int64_t request)
{
	if (!async)
		return sc_null_argument();
	(void)pthread_mutex_lock(&async->lock);
	struct sc_call *call = sc_numbers_find(&async->numbers, request);
	if (call) {
		if (!call->arrived) {
			sc_driver_withdraw(async->driver, call);
			sc_mailbox_receive_all(&async->mailbox);
		}
		take_out(async, call);
		sc_mailbox_show(&async->mailbox);
	}
	(void)pthread_mutex_unlock(&async->lock);
	if (!call)
		return sc_fail_unknown();
	sc_call_revert(call);
	sc_call_free(call);
	return 0;
}
