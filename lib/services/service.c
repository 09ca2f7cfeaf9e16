// SPDX-License-Identifier: MIT
#include "services/service.h"

static_assert(SC_SERVICES == SC_COUNT(((struct sc_attachment *)0)->services), "one place each");

int sc_service_obtain(struct shmcoord *segment, enum sc_service_id id, const char *users,
		      int (*create)(struct shmcoord *segment, struct sc_service **out),
		      struct sc_service **out)
{
	int result = sc_enter(segment);
	if (result < 0)
		return result;
	if (segment->flags & SHMCOORD_NO_THREAD)
		return sc_fail(ENOTSUP,
			       "%s need a thread; open the segment without SHMCOORD_NO_THREAD",
			       users);
	struct sc_attachment *self = segment->attachment;
	(void)pthread_mutex_lock(&self->attaching);
	if (!self->services[id])
		result = create(segment, &self->services[id]);
	*out = self->services[id];
	(void)pthread_mutex_unlock(&self->attaching);
	return result;
}

struct sc_service *sc_service_find(struct shmcoord *segment, enum sc_service_id id)
{
	struct sc_attachment *self = segment->attachment;
	(void)pthread_mutex_lock(&self->attaching);
	struct sc_service *service = self->services[id];
	(void)pthread_mutex_unlock(&self->attaching);
	return service;
}

// Returns whether there was one.
static bool stop_first(struct shmcoord *segment)
{
	struct sc_attachment *self = segment->attachment;
	for (enum sc_service_id id = 0; id < SC_SERVICES; id++) {
		struct sc_service *service = sc_service_find(segment, id);
		if (!service)
			continue;
		service->stop(service);
		(void)pthread_mutex_lock(&self->attaching);
		self->services[id] = NULL;
		(void)pthread_mutex_unlock(&self->attaching);
		return true;
	}
	return false;
}

// The user's code that one is still running may start another that has been stopped.
void sc_services_stop(struct shmcoord *segment)
{
	while (stop_first(segment))
		;
}
