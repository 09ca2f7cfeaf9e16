// SPDX-License-Identifier: MIT
// An object's size, idle time and time to live.
#include "objects/notes.h"
#include "objects/pins.h"
#include "services/objects/seizure.h"

#define CONDITIONS (SHMCOORD_IF_SET | SHMCOORD_IF_UNSET | SHMCOORD_IF_LATER | SHMCOORD_IF_EARLIER)

static int find_pinned(struct shmcoord *segment, const char *name, struct sc_ref *ref)
{
	int result = sc_enter(segment);
	while (result == 0 && (result = sc_object_find(segment, name, ref)) == 0 &&
	       (result = sc_pin(ref)) == -EIDRM)
		result = 0;
	return result;
}

// Reads one figure of an object that is not pinned.
static int measure(struct shmcoord *segment, const char *name,
		   int64_t (*figure)(const struct sc_ref *), int64_t *out)
{
	if (!segment || !out)
		return sc_null_argument();
	struct sc_ref ref;
	do {
		int result = sc_object_find(segment, name, &ref);
		if (result != 0)
			return result;
		*out = figure(&ref);
		atomic_thread_fence(memory_order_acquire);
	} while (!sc_ref_current(&ref));
	return 0;
}

static int64_t memory_of(const struct sc_ref *ref)
{
	return (int64_t)sc_object_memory(ref);
}

int shmcoord_object_memory(struct shmcoord *segment, const char *name, uint64_t *out)
{
	return measure(segment, name, memory_of, (int64_t *)out);
}

static int64_t ttl_of(const struct sc_ref *ref)
{
	return sc_object_ttl(ref, sc_now(ref->segment));
}

int shmcoord_object_ttl(struct shmcoord *segment, const char *name, int64_t *out)
{
	return measure(segment, name, ttl_of, out);
}

static int touch(struct shmcoord *segment, const char *name, uint64_t gate_flags)
{
	struct sc_ref ref;
	int result = find_pinned(segment, name, &ref);
	if (result != 0)
		return result;
	atomic_store(&ref.object->touched_at, sc_now(segment));
	atomic_fetch_or(&sc_object_queue(&ref)->gate, gate_flags);
	sc_object_put(&ref, NULL);
	return 0;
}

int shmcoord_object_touch(struct shmcoord *segment, const char *name)
{
	return touch(segment, name, 0);
}

// Negative if the last grant was not timed.
static int64_t idle_time_of(const struct sc_ref *ref)
{
	const struct sc_transfer *transfer = sc_transfer_of(ref);
	int64_t used_at = transfer ? transfer->used_at(ref) : 0;
	if (used_at == SC_NEVER)
		return -1;
	return sc_since(SC_MAX(used_at, sc_peek(&ref->object->touched_at)), sc_now(ref->segment));
}

int shmcoord_object_idle_time(struct shmcoord *segment, const char *name, int64_t *out)
{
	int result = measure(segment, name, idle_time_of, out);
	if (result != 0 || *out >= 0)
		return result;
	// It may be in use this instant. Count from now, and have grants timed again.
	*out = 0;
	return sc_read_only(segment) ? 0 : touch(segment, name, SC_GATE_TIMED);
}

static bool conditions_hold(int64_t old, int64_t expires_at, unsigned flags)
{
	return !((flags & SHMCOORD_IF_SET) && old == SC_NEVER) &&
	       !((flags & SHMCOORD_IF_UNSET) && old != SC_NEVER) &&
	       !((flags & SHMCOORD_IF_LATER) && expires_at <= old) &&
	       !((flags & SHMCOORD_IF_EARLIER) && expires_at >= old);
}

// Under the structure latch, so that it cannot race with the deletion of one that has expired.
static int expire(struct shmcoord *segment, const char *name, int64_t ttl, unsigned flags)
{
	int result = sc_structure_enter(segment, flags, CONDITIONS);
	if (result != 0)
		return result;
	struct sc_ref ref;
	int64_t expires_at = sc_after(sc_now(segment), ttl);
	result = sc_object_find(segment, name, &ref);
	if (result == 0)
		result = conditions_hold(atomic_load(&ref.object->expires_at), expires_at, flags);
	if (result > 0 && ttl <= 0)
		sc_object_delete(&ref);
	else if (result > 0)
		sc_object_set_expiry(&ref, expires_at);
	sc_structure_unlock(segment);
	return result;
}

int shmcoord_object_expire(struct shmcoord *segment, const char *name, int64_t ttl, unsigned flags)
{
	if (ttl <= 0)
		return sc_fail_ttl();
	return expire(segment, name, ttl, flags);
}

int shmcoord_object_expire_at(struct shmcoord *segment, const char *name, int64_t time,
			      unsigned flags)
{
	int64_t ttl =
		time == SHMCOORD_FOREVER ? time : sc_since(sc_clock_read(CLOCK_REALTIME), time);
	return expire(segment, name, ttl, flags);
}
