// SPDX-License-Identifier: MIT
// What every kind's public handle begins with.
#ifndef SC_OBJECTS_HANDLE_H
#define SC_OBJECTS_HANDLE_H

#include "objects/lifecycle.h"

struct sc_handle {
	// While these two tags are equal, the object is pinned for this very process.
	// A fork zeroes the attachment's, and so does closing the segment.
	const _Atomic uint64_t *attachment_tag;
	_Atomic uint64_t tag;
	struct sc_ref ref;
	_Atomic uint32_t borrowers;
};

// Finds the object, or creates it unless `flags` has SHMCOORD_EXISTING or the segment
// is read-only. Returns a zeroed handle of `size` bytes that begins with a struct sc_handle.
int sc_handle_open(struct shmcoord *segment, const char *name, unsigned flags,
		   const struct sc_recipe *recipe, size_t size, void **out);
void sc_handle_close(struct sc_handle *handle);

// Keeps the handle until one more sc_handle_close(), for work that outlasts the call that began it.
static inline void sc_handle_borrow(struct sc_handle *handle)
{
	atomic_fetch_add(&handle->borrowers, 1);
}

// The fast paths' check: if it fails, sc_handle_enter() is needed. Else `self` is this
// process's participant.
SC_INLINE bool sc_handle_ready(const struct sc_handle *handle, uint32_t *self)
{
	uint64_t tag = atomic_load_explicit(&handle->tag, memory_order_acquire);
	*self = (uint32_t)tag;
	return sc_likely(tag == sc_peek(handle->attachment_tag));
}

// The same, as the participant or 0.
SC_INLINE uint32_t sc_handle_self(const struct sc_handle *handle)
{
	uint32_t self = 0;
	return sc_handle_ready(handle, &self) ? self : 0;
}

// Begins every call that may write: attaches and pins in a forked child, and refuses
// a deleted object or a read-only segment.
int sc_handle_rejoin(struct sc_handle *handle);

SC_INLINE int sc_handle_enter(struct sc_handle *handle)
{
	if (sc_likely(handle && sc_handle_self(handle) != 0 &&
		      !sc_queue_deleted(sc_object_queue(&handle->ref))))
		return 0;
	return sc_handle_rejoin(handle);
}

// Begins a call that only reads, which a read-only segment allows. There the object is
// not pinned, so call it again after reading, and discard what was read if it fails.
int sc_handle_look(struct sc_handle *handle);

// Wakes the object's first queue, and returns 0: a fast path can end with a jump to it.
int sc_handle_wake(const struct sc_handle *handle);

// A request to wait in the object's first queue.
SC_INLINE struct sc_request sc_handle_request(const struct sc_handle *handle,
					      const struct sc_request_ops *ops, uint32_t count)
{
	return (struct sc_request){
		.ops = ops,
		.segment = handle->ref.segment,
		.queue = sc_object_queue(&handle->ref),
		.counters = &handle->ref.object->counters,
		.count = count,
	};
}

#define sc_fail_moving(name)                                                                       \
	sc_fail(EINPROGRESS,                                                                       \
		"\"%s\" is being moved to another segment; if that was interrupted, run the same " \
		"`shmcoord migrate` again to finish it",                                           \
		name)

// Finds an object of any kind without pinning it, and explains a failure.
int sc_object_find(struct shmcoord *segment, const char *name, struct sc_ref *out);

#endif
