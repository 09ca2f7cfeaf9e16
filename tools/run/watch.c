// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "watch.h"

static void ring(const struct shmcoord_event *event, void *context)
{
	const struct watch *watch = context;

	(void)event;
	eventfd_write(watch->bell, 1);
}

static bool add_listeners(struct watch *watch, struct hold *hold)
{
	size_t wanted = (size_t)hold->request->count;

	watch->listeners = allocated(calloc(wanted, sizeof(struct shmcoord_listener *)));
	while (watch->count < wanted && hold->kind->listen(hold, watch->count, ring, watch,
							   &watch->listeners[watch->count]) == 0)
		watch->count++;
	return watch->count == wanted;
}

bool watch_start(struct watch *watch, struct hold *hold)
{
	if (shmcoord_start_thread(hold->segment) < 0)
		return false;
	if (hold->loan_name)
		return true; /* the lender watches it */
	watch->bell = eventfd(0, EFD_CLOEXEC);
	if (watch->bell >= 0 && add_listeners(watch, hold))
		return true;
	watch_stop(watch);
	return false;
}

void watch_stop(struct watch *watch)
{
	for (size_t i = 0; i < watch->count; i++)
		shmcoord_listener_remove(watch->listeners[i]);
	free(watch->listeners);
	if (watch->bell >= 0)
		close(watch->bell);
	*watch = (struct watch){.bell = -1};
}
