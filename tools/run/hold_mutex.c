// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "hold.h"

static int open_mutex(struct hold *hold)
{
	return shmcoord_mutex_open(hold->segment, hold->request->name, hold->request->open_flags,
				   &hold->mutex);
}

static int acquire_mutex(struct hold *hold, int64_t wait)
{
	int result = shmcoord_mutex_acquire(hold->mutex, wait);

	hold->key = short_text("%d", getpid());
	hold->owner_died = result == SHMCOORD_OWNER_DIED;
	return result < 0 ? result : 0;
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

static void close_mutex(struct hold *hold)
{
	shmcoord_mutex_close(hold->mutex);
}

const struct hold_kind mutex_hold = {
	.kind = SHMCOORD_KIND_MUTEX,
	.open = open_mutex,
	.acquire = acquire_mutex,
	.keep = keep_mutex,
	.release = release_mutex,
	.close = close_mutex,
};
