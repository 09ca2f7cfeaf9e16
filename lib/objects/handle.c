// SPDX-License-Identifier: MIT
#include "objects/handle.h"

#include "objects/directory.h"
#include "objects/pins.h"

#include <stdlib.h>
#include <string.h>

// No attachment has this tag, not even a missing one.
#define UNPINNED UINT64_MAX

const char *shmcoord_kind_name(enum shmcoord_kind kind)
{
	static const char *const names[] = {"unknown", "semaphore", "mutex",
					    "lock",    "journal",   "wheel"};
	return names[(size_t)kind < SC_COUNT(names) ? kind : 0];
}

int sc_object_find(struct shmcoord *segment, const char *name, struct sc_ref *out)
{
	int result = sc_name_validate(name);
	if (result < 0)
		return result;
	if (sc_destroyed(segment))
		return sc_fail_destroyed();
	result = sc_directory_find(segment, name, out);
	// One whose time is up is gone, whether or not anyone has deleted it yet.
	int64_t expires_at = result == 0 ? atomic_load(&out->object->expires_at) : SC_NEVER;
	if (result == -ENOENT || (expires_at != SC_NEVER && expires_at <= sc_now(segment)))
		return sc_fail(ENOENT, "there is no object named \"%s\" in %s", name,
			       segment->path);
	return result;
}

// Returns -EAGAIN if what it found was deleted before it could be pinned.
static int find_and_pin(struct shmcoord *segment, const char *name, enum shmcoord_kind kind,
			struct sc_ref *out)
{
	int result = sc_object_find(segment, name, out);
	if (result < 0)
		return result;
	if (sc_object_kind(out->state) != (uint32_t)kind)
		return sc_fail(EEXIST, "\"%s\" is a %s, not a %s; use another name", name,
			       shmcoord_kind_name((enum shmcoord_kind)sc_object_kind(out->state)),
			       shmcoord_kind_name(kind));
	if (sc_queue_deleted(sc_object_queue(out)) && sc_ref_current(out))
		return sc_destroyed(segment) ? sc_fail_destroyed() : sc_fail_moving(name);
	result = sc_read_only(segment) ? 0 : sc_pin(out);
	return result == -EIDRM ? -EAGAIN : result;
}

static int create(struct shmcoord *segment, const char *name, const struct sc_recipe *recipe,
		  struct sc_ref *out)
{
	int result = sc_structure_lock(segment);
	if (result < 0)
		return result;
	result = find_and_pin(segment, name, recipe->kind, out);
	if (result == -ENOENT)
		result = sc_object_create(segment, name, recipe, out);
	sc_structure_unlock(segment);
	return result;
}

static int obtain(struct shmcoord *segment, const char *name, unsigned flags,
		  const struct sc_recipe *recipe, struct sc_ref *out)
{
	if (flags & ~SHMCOORD_EXISTING)
		return sc_fail(EINVAL, "opening an object takes no flag but SHMCOORD_EXISTING");
	int result = sc_read_only(segment) ? 0 : sc_attach(segment);
	if (result < 0)
		return result;
	do
		result = find_and_pin(segment, name, recipe->kind, out);
	while (result == -EAGAIN);
	if (result == -ENOENT && !(flags & SHMCOORD_EXISTING) && !sc_read_only(segment))
		result = create(segment, name, recipe, out);
	return result;
}

int sc_handle_open(struct shmcoord *segment, const char *name, unsigned flags,
		   const struct sc_recipe *recipe, size_t size, void **out)
{
	if (!segment || !out)
		return sc_null_argument();
	// Whole cache lines, as fast paths read it from every thread.
	size = (size + SC_CACHE_LINE - 1) / SC_CACHE_LINE * SC_CACHE_LINE;
	struct sc_handle *handle = aligned_alloc(SC_CACHE_LINE, size);
	if (!handle)
		return sc_no_memory();
	memset(handle, 0, size);
	int result = obtain(segment, name, flags, recipe, &handle->ref);
	if (result < 0) {
		free(handle);
		return result;
	}
	handle->attachment_tag = &segment->attachment->tag;
	sc_poke(&handle->tag, sc_read_only(segment) ? UNPINNED : sc_peek(handle->attachment_tag));
	atomic_fetch_add(&segment->references, 1);
	*out = handle;
	return 0;
}

void sc_handle_close(struct sc_handle *handle)
{
	if (!handle || atomic_fetch_sub(&handle->borrowers, 1) != 0)
		return;
	const struct sc_kind *kind = sc_kind_of(&handle->ref);
	if (kind && kind->close)
		kind->close(handle);
	if (sc_handle_self(handle) != 0)
		sc_object_put(&handle->ref, NULL);
	sc_segment_put(handle->ref.segment);
	free(handle);
}

static int refuse_if_gone(const struct sc_handle *handle)
{
	if (!handle)
		return sc_null_argument();
	const struct sc_ref *ref = &handle->ref;
	if (!ref->segment->header)
		return sc_fail_static(EBADF, "this object's segment has been closed");
	if (!sc_ref_current(ref) || sc_queue_deleted(sc_object_queue(ref)) ||
	    sc_destroyed(ref->segment))
		return sc_fail_deleted();
	return 0;
}

int sc_handle_rejoin(struct sc_handle *handle)
{
	int result = refuse_if_gone(handle);
	if (result == 0)
		result = sc_attach(handle->ref.segment);
	if (result < 0)
		return result;
	uint64_t old_tag = atomic_load(&handle->tag);
	uint64_t tag = sc_peek(handle->attachment_tag);
	if (old_tag == tag)
		return 0;
	result = sc_pin(&handle->ref);
	if (result < 0)
		return result == -EIDRM ? sc_fail_deleted() : result;
	// The handle counts once, however many of the child's threads come here.
	if (!sc_swap64(&handle->tag, old_tag, tag))
		(void)sc_unpin(&handle->ref);
	return 0;
}

int sc_handle_look(struct sc_handle *handle)
{
	if (!handle || !sc_read_only(handle->ref.segment))
		return sc_handle_enter(handle);
	// What the caller has read comes before this second look.
	atomic_thread_fence(memory_order_acquire);
	return refuse_if_gone(handle);
}

int sc_handle_wake(const struct sc_handle *handle)
{
	sc_queue_wake(handle->ref.segment, sc_object_queue(&handle->ref));
	return 0;
}
