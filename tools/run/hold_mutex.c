// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "hold.h"

static int open_mutex(struct hold *hold)
{
	return shmcoord_mutex_open(hold->segment, hold->request->name, hold->request->open_flags,
				   &hold->mutex);
}

int64_t mutex_acquire(struct shmcoord_mutex *mutex, int64_t wait, struct shmcoord_async *queue)
{
	return queue ? shmcoord_mutex_acquire_async(mutex, wait, queue, NULL)
		     : shmcoord_mutex_acquire(mutex, wait);
}

static int64_t acquire_mutex(struct hold *hold, int64_t wait, struct shmcoord_async *queue)
{
	return mutex_acquire(hold->mutex, wait, queue);
}

static int accept_mutex(struct hold *hold, int64_t granted)
{
	hold->key = short_text("%d", getpid());
	hold->owner_died = granted == SHMCOORD_OWNER_DIED;
	return 0;
}

static int release_mutex(struct hold *hold)
{
	return shmcoord_mutex_release(hold->mutex);
}

static int keep_mutex(struct hold *hold)
{
	/* Only deletion takes a mutex away. The release then fails, and says so. */
	return shmcoord_mutex_held_here(hold->mutex) ? 0 : release_mutex(hold);
}

static int listen_to_mutex(struct hold *hold, size_t index, hold_callback *callback, void *context,
			   struct shmcoord_listener **out)
{
	uint64_t types = SHMCOORD_EVENT_BIT(SHMCOORD_EVENT_DELETED) |
			 SHMCOORD_EVENT_BIT(SHMCOORD_EVENT_EXPIRED);

	(void)index;
	return shmcoord_listen(hold->segment, hold->request->name, types, callback, context, out);
}

static void close_mutex(struct hold *hold)
{
	shmcoord_mutex_close(hold->mutex);
}

const struct hold_kind mutex_hold = {
	.kind = SHMCOORD_KIND_MUTEX,
	.open = open_mutex,
	.acquire = acquire_mutex,
	.accept = accept_mutex,
	.keep = keep_mutex,
	.listen = listen_to_mutex,
	.release = release_mutex,
	.close = close_mutex,
};
