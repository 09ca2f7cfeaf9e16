// SPDX-License-Identifier: MIT
// The life of a completion queue: opening, fork, and the closing of it or of its segment.
#include "services/async/async.h"

#include "os/flag.h"
#include "services/service.h"

#include <stdlib.h>

struct service {
	struct sc_service base;
	struct sc_driver driver;
};

static LIST_HEAD(, shmcoord_async) queues; // under sc_fork_lock()
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int registration;

static void make_empty(struct shmcoord_async *async)
{
	async->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	async->driver = NULL;
	async->numbers = (struct sc_numbers){0};
	sc_mailbox_init(&async->mailbox);
}

// The child shares the descriptor's count with its parent, and could swallow a wake-up.
// The parent's calls are not freed: one of its threads may have been changing them.
static void in_child(void)
{
	for (struct shmcoord_async *async = LIST_FIRST(&queues); async;
	     async = LIST_NEXT(async, link)) {
		sc_flag_close(async->mailbox.flag);
		make_empty(async);
	}
}

static void install(void)
{
	registration = pthread_atfork(NULL, NULL, in_child);
}

// Nothing is given back until nothing waits, or it would be granted to the next call.
static void cancel_all(struct shmcoord_async *async)
{
	const struct sc_numbers *numbers = &async->numbers;
	for (uint32_t slot = numbers->capacity; slot-- > 0;)
		if (numbers->slots[slot].call)
			sc_driver_withdraw(async->driver, numbers->slots[slot].call);
	// The driver may still be announcing a call that has been collected already.
	sc_driver_quiesce(async->driver);
	sc_mailbox_receive_all(&async->mailbox);
	for (uint32_t slot = 0; slot < numbers->capacity; slot++)
		if (numbers->slots[slot].call)
			sc_call_revert(numbers->slots[slot].call);
	async->driver = NULL;
}

static struct shmcoord_async *any_queue_of(const struct sc_driver *driver)
{
	sc_fork_lock();
	struct shmcoord_async *async = LIST_FIRST(&queues);
	while (async && !(async->segment == driver->segment && async->driver))
		async = LIST_NEXT(async, link);
	sc_fork_unlock();
	return async;
}

static void stop(struct sc_service *base)
{
	struct service *service = SC_CONTAINER(base, struct service, base);
	for (struct shmcoord_async *async; (async = any_queue_of(&service->driver));)
		cancel_all(async);
	sc_driver_stop(&service->driver);
	sc_unmap(service, sizeof(*service));
}

static int create(struct shmcoord *segment, struct sc_service **out)
{
	struct service *service = sc_map_unforkable(sizeof(*service));
	if (!service)
		return sc_no_memory();
	service->base.stop = stop;
	service->driver.segment = segment;
	*out = &service->base;
	return 0;
}

int sc_async_prepare(struct shmcoord_async *async)
{
	if (async->driver)
		return 0;
	if (!async->segment->header)
		return sc_fail_static(EBADF, "this queue's segment has been closed");
	struct sc_service *base = NULL;
	int result = sc_service_obtain(async->segment, SC_SERVICE_ASYNC, "asynchronous calls",
				       create, &base);
	if (result < 0)
		return result;
	sc_fork_lock();
	result = sc_flag_open();
	async->mailbox.flag = SC_MAX(result, -1);
	sc_fork_unlock();
	if (result >= 0)
		async->driver = &SC_CONTAINER(base, struct service, base)->driver;
	return SC_MIN(result, 0);
}

int shmcoord_async_open(struct shmcoord *segment, struct shmcoord_async **out)
{
	if (!segment || !out)
		return sc_null_argument();
	(void)pthread_once(&once, install);
	struct shmcoord_async *async = registration == 0 ? malloc(sizeof(*async)) : NULL;
	if (!async)
		return sc_no_memory();
	async->segment = segment;
	make_empty(async);
	atomic_fetch_add(&segment->references, 1);
	sc_fork_lock();
	LIST_INSERT_HEAD(&queues, async, link);
	sc_fork_unlock();
	int result = sc_async_prepare(async);
	if (result < 0)
		shmcoord_async_close(async);
	else
		*out = async;
	return result;
}

void shmcoord_async_close(struct shmcoord_async *async)
{
	if (!async)
		return;
	if (async->driver)
		cancel_all(async);
	for (uint32_t slot = 0; slot < async->numbers.capacity; slot++)
		if (async->numbers.slots[slot].call)
			sc_call_free(async->numbers.slots[slot].call);
	free(async->numbers.slots);
	sc_fork_lock();
	LIST_REMOVE(async, link);
	sc_flag_close(async->mailbox.flag);
	sc_fork_unlock();
	sc_segment_put(async->segment);
	free(async);
}

int shmcoord_async_fd(struct shmcoord_async *async)
{
	if (!async)
		return sc_null_argument();
	(void)pthread_mutex_lock(&async->lock);
	int result = async->mailbox.flag >= 0 ? 0 : sc_async_prepare(async);
	if (result == 0)
		result = async->mailbox.flag;
	(void)pthread_mutex_unlock(&async->lock);
	return result;
}
