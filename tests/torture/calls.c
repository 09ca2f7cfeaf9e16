/* SPDX-License-Identifier: MIT */
/* What all the activities do around a library call. */
#include <string.h>

#include "torture.h"

void require_among(const char *call, int64_t error, const int allowed[])
{
	for (; *allowed; allowed++)
		if (error == *allowed)
			return;
	/* The kernel starts no thread in a process that is inside execve(). */
	if (error == -EAGAIN)
		yield_to_exec();
	fail("%s gave %s: %s", call, strerror((int)-error), shmcoord_last_error());
}

int64_t bounded_wait(struct actor *actor)
{
	if (!one_in(actor, 4))
		return 0;
	actor->may_wait = true;
	return random_scale(&actor->random, MICROSECONDS(2), SHMCOORD_MS(2));
}

int64_t any_wait(struct actor *actor)
{
	if (!one_in(actor, actor->patient ? 2 : 64))
		return bounded_wait(actor);
	actor->may_wait = true;
	return SHMCOORD_FOREVER;
}

int64_t short_lease(struct actor *actor)
{
	return random_scale(&actor->random, MICROSECONDS(4), SHMCOORD_MS(4));
}

void linger(struct actor *actor)
{
	if (one_in(actor, actor->patient ? 2 : 256))
		pause_for(random_scale(&actor->random, MICROSECONDS(10), MICROSECONDS(700)));
}

struct shmcoord_async *maybe_async(struct actor *actor)
{
	if (!actor->has_keeper || !one_in(actor, 16))
		return NULL;
	if (!actor->async) {
		const bool may_wait = actor->may_wait;

		MUST(actor, shmcoord_async_open(actor->segment, &actor->async));
		actor->may_wait = may_wait;
	}
	return actor->async;
}

int64_t complete(struct actor *actor, int64_t request)
{
	struct shmcoord_completion completion;

	if (one_in(actor, 3)) {
		linger(actor);
		MUST(actor, shmcoord_async_cancel(actor->async, request));
		return -ETIMEDOUT;
	}
	actor->may_wait = true;
	MUST(actor, shmcoord_async_next(actor->async, SHMCOORD_FOREVER, &completion));
	REQUIRE(completion.request == request, "a request that had ended has completed");
	return TRY(actor, completion.result, -ETIMEDOUT);
}

void actor_close(struct actor *actor)
{
	call_begins(actor, "closing");
	shmcoord_async_close(actor->async);
	for (size_t i = 0; i < COUNT_OF(actor->sems); i++)
		shmcoord_sem_close(actor->sems[i]);
	shmcoord_mutex_close(actor->mutex);
	shmcoord_lock_close(actor->lock);
	shmcoord_journal_close(actor->journal);
	shmcoord_wheel_close(actor->wheel);
	if (actor->thread == 0)
		shmcoord_close(actor->segment);
	actor->post->whereabouts = IN_CHECKER;
}
