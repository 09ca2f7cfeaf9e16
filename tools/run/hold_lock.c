// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "hold.h"

static int open_lock(struct hold *hold)
{
	uint64_t nonce = 0;

	/* A pid alone could be another container's too. */
	if (getrandom(&nonce, sizeof(nonce), 0) != sizeof(nonce))
		nonce = (uint64_t)deadline_after(0);
	hold->locker = short_text("run-%d-%016" PRIx64, getpid(), nonce);
	return shmcoord_lock_open(hold->segment, hold->request->name, hold->request->open_flags,
				  &hold->lock);
}

static int64_t acquire_lock(struct hold *hold, int64_t wait, struct shmcoord_async *queue)
{
	const char *locker = hold->locker.text;
	int64_t ttl = hold->request->lease;

	if (queue)
		return shmcoord_lock_acquire_tied_async(hold->lock, locker, wait, ttl, &hold->token,
							queue, NULL);
	return shmcoord_lock_acquire_tied(hold->lock, locker, wait, ttl, &hold->token);
}

static int accept_lock(struct hold *hold, int64_t granted)
{
	(void)granted;
	hold->key = short_text("%" PRIu64, hold->token);
	return 0;
}

static int keep_lock(struct hold *hold)
{
	return shmcoord_lock_prolong(hold->lock, hold->locker.text, hold->request->lease);
}

static int listen_to_lock(struct hold *hold, size_t index, hold_callback *callback, void *context,
			  struct shmcoord_listener **out)
{
	(void)index;
	return shmcoord_lock_listen(hold->lock, hold->token, callback, context, out);
}

static int release_lock(struct hold *hold)
{
	/* A TTL that has lapsed with no rival has lost nothing, and this revives it. */
	int result = shmcoord_lock_prolong(hold->lock, hold->locker.text, SHMCOORD_FOREVER);

	return result < 0 ? result : shmcoord_lock_release(hold->lock, hold->locker.text);
}

static void close_lock(struct hold *hold)
{
	shmcoord_lock_close(hold->lock);
}

const struct hold_kind lock_hold = {
	.kind = SHMCOORD_KIND_LOCK,
	.open = open_lock,
	.acquire = acquire_lock,
	.accept = accept_lock,
	.keep = keep_lock,
	.listen = listen_to_lock,
	.release = release_lock,
	.close = close_lock,
};
