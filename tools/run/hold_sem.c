// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "hold.h"

static int suggest_limit(struct hold *hold)
{
	return shmcoord_sem_suggest_permits(hold->sem, (int32_t)hold->request->limit);
}

static int open_sem(struct hold *hold)
{
	const struct request *request = hold->request;
	int result =
		shmcoord_sem_open(hold->segment, request->name, request->open_flags, &hold->sem);

	hold->ids = allocated(calloc((size_t)request->count, sizeof(*hold->ids)));
	return result < 0 ? result : suggest_limit(hold);
}

static int64_t acquire_permits(struct hold *hold, int64_t wait, struct shmcoord_async *queue)
{
	uint32_t count = (uint32_t)hold->request->count;
	int64_t lease = hold->request->lease;

	if (queue)
		return shmcoord_sem_acquire_async(hold->sem, count, wait, lease,
						  SHMCOORD_WITHIN_LIMIT, hold->ids, queue, NULL);
	return shmcoord_sem_acquire_many(hold->sem, count, wait, lease, SHMCOORD_WITHIN_LIMIT,
					 hold->ids);
}

/* Permits that a failure leaves behind end when the segment is closed. */
static int accept_permits(struct hold *hold, int64_t granted)
{
	/* Another -j may have come in while the semaphore was still idle. */
	int result = hold->request->limit ? suggest_limit(hold) : 0;

	(void)granted;
	if (result == 0)
		result = shmcoord_sem_slot(hold->sem, &hold->ids[0], &hold->slot);
	hold->key = id_text(&hold->ids[0]);
	for (int64_t i = 0; i < hold->request->count && result == 0; i++) {
		char label[SHMCOORD_LABEL_SIZE] = "";

		result = shmcoord_sem_label(hold->sem, &hold->ids[i], label);
		hold_add_label(hold, label);
	}
	return result;
}

/* It goes on past a lost permit: the others guard the command until that has ended. */
static int keep_permits(struct hold *hold)
{
	int64_t lease = hold->request->lease;
	int outcome = 0;

	for (int64_t i = 0; i < hold->request->count; i++) {
		const struct shmcoord_id *id = &hold->ids[i];
		int result = lease == SHMCOORD_FOREVER
				     ? 0
				     : shmcoord_sem_renew_for_holder(hold->sem, id, lease);

		if (result == 0)
			result = shmcoord_sem_wanted(hold->sem, id);
		if (result != 0 && outcome >= 0)
			outcome = result < 0 ? result : HOLD_WANTED;
	}
	return outcome;
}

static int listen_to_permit(struct hold *hold, size_t index, hold_callback *callback, void *context,
			    struct shmcoord_listener **out)
{
	return shmcoord_sem_listen(hold->sem, &hold->ids[index], callback, context, out);
}

static int release_permits(struct hold *hold)
{
	uint32_t count = (uint32_t)hold->request->count;
	int result = shmcoord_sem_release_many(hold->sem, count, hold->ids);

	for (uint32_t i = 0; i < count && result < 0; i++)
		shmcoord_sem_release(hold->sem, &hold->ids[i]);
	return result;
}

static void close_sem(struct hold *hold)
{
	shmcoord_sem_close(hold->sem);
	free(hold->ids);
}

const struct hold_kind sem_hold = {
	.kind = SHMCOORD_KIND_SEM,
	.open = open_sem,
	.acquire = acquire_permits,
	.accept = accept_permits,
	.keep = keep_permits,
	.listen = listen_to_permit,
	.release = release_permits,
	.close = close_sem,
};
