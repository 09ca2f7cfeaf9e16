// SPDX-License-Identifier: MIT
// What can be listened to: objects, permits and the grants of TTL locks.
#include "objects/directory.h"
#include "primitives/lock/lock.h"
#include "primitives/sem/permits.h"
#include "services/listeners/dispatcher.h"

#include <stdlib.h>

void shmcoord_listener_remove(struct shmcoord_listener *listener)
{
	if (!listener)
		return;
	sc_dispatcher_remove(listener);
	sc_handle_close(listener->handle);
	sc_segment_put(listener->segment);
	free(listener);
}

static int add(const struct shmcoord_listener *draft, struct shmcoord_listener **out)
{
	if (!draft->callback || !out)
		return sc_null_argument();
	struct shmcoord_listener *listener = malloc(sizeof(*listener));
	if (!listener)
		return sc_no_memory();
	*listener = *draft;
	atomic_fetch_add(&listener->segment->references, 1);
	if (listener->handle) {
		sc_handle_borrow(listener->handle);
		listener->ref = listener->handle->ref;
		listener->types = SHMCOORD_EVERY_EVENT;
	}
	if (listener->ref.object) {
		listener->subject.kind = (enum shmcoord_kind)sc_object_kind(listener->ref.state);
		listener->subject.object = sc_object_incarnation(listener->ref.state);
		(void)sc_directory_name(&listener->ref, listener->name);
	}
	int result = sc_dispatcher_add(listener, out);
	if (result < 0)
		shmcoord_listener_remove(listener);
	return result;
}

int shmcoord_listen(struct shmcoord *segment, const char *name, uint64_t types,
		    void (*callback)(const struct shmcoord_event *event, void *context),
		    void *context, struct shmcoord_listener **out)
{
	if (types == 0)
		return sc_fail_static(EINVAL,
				      "no type of event was chosen; give SHMCOORD_EVERY_EVENT, "
				      "or SHMCOORD_EVENT_BIT() of each");
	struct shmcoord_listener draft = {
		.segment = segment, .callback = callback, .context = context, .types = types};
	int result = sc_enter(segment);
	if (result == 0 && name)
		result = sc_object_find(segment, name, &draft.ref);
	return result != 0 ? result : add(&draft, out);
}

// Each of these calls ends a lease that is due, and buries a dead holder.
static int look_at_permit(const struct shmcoord_listener *listener, struct sc_sight *sight)
{
	struct shmcoord_sem *sem = SC_CONTAINER(listener->handle, struct shmcoord_sem, handle);
	int result = shmcoord_sem_wanted(sem, &listener->subject.id);
	sight->wanted = result > 0;
	return result < 0 ? result
			  : shmcoord_sem_lease_left(sem, &listener->subject.id, &sight->left);
}

int shmcoord_sem_listen(struct shmcoord_sem *sem, const struct shmcoord_id *id,
			void (*callback)(const struct shmcoord_event *event, void *context),
			void *context, struct shmcoord_listener **out)
{
	uint32_t slot = 0;
	int result = sem && id ? shmcoord_sem_slot(sem, id, &slot) : sc_null_argument();
	if (result != 0)
		return result;
	return add(&(struct shmcoord_listener){.segment = sem->handle.ref.segment,
					       .callback = callback,
					       .context = context,
					       .handle = &sem->handle,
					       .look_at_hold = look_at_permit,
					       .subject = {.id = *id, .slot = slot}},
		   out);
}

static int look_at_lock(const struct shmcoord_listener *listener, struct sc_sight *sight)
{
	struct shmcoord_lock *lock = SC_CONTAINER(listener->handle, struct shmcoord_lock, handle);
	uint64_t token = 0;
	int result = shmcoord_lock_owner(lock, NULL, &token, &sight->left);
	if (result < 0 || (result == 1 && token == listener->subject.token))
		return SC_MIN(result, 0);
	// Has the event recorded now, if its TTL is what ended it.
	(void)sc_lock_settle(&listener->ref, sc_now(listener->segment));
	return sc_fail_static(ESTALE,
			      "that token does not hold the lock: its TTL has passed, it was "
			      "released, or this lock never gave it");
}

int shmcoord_lock_listen(struct shmcoord_lock *lock, uint64_t token,
			 void (*callback)(const struct shmcoord_event *event, void *context),
			 void *context, struct shmcoord_listener **out)
{
	int result = lock ? sc_handle_enter(&lock->handle) : sc_null_argument();
	if (result != 0)
		return result;
	return add(&(struct shmcoord_listener){.segment = lock->handle.ref.segment,
					       .callback = callback,
					       .context = context,
					       .handle = &lock->handle,
					       .look_at_hold = look_at_lock,
					       .subject.token = token},
		   out);
}
