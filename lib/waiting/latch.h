// SPDX-License-Identifier: MIT
// The robust mutex, without a name or a handle. It is the users' mutex, and it
// guards every change to the segment that takes more than one store.
//
// Nobody changes the hold of a live owner, so a plain store releases it. Whoever
// buries a dead owner frees it with SC_LATCH_ABANDONED, which stays until a release.
#ifndef SC_WAITING_LATCH_H
#define SC_WAITING_LATCH_H

#include "waiting/request.h"

#define SC_LATCH_ABANDONED SC_HOLD_FLAG(0)

// All zeroes is a free latch whose grants are not timed.
struct sc_latch {
	struct sc_queue queue;
	struct sc_hold hold;
};

static_assert(sizeof(struct sc_latch) == 128, "the layout is the format");

// The fast path. If it fails, wait with a request.
SC_INLINE bool sc_latch_take_fast(struct sc_latch *latch, uint32_t self)
{
	uint64_t low = sc_peek(&latch->hold.low);
	return sc_likely(!(sc_peek(&latch->queue.gate) & SC_GATE_SLOW_ACQUIRE)) &&
	       sc_low_grantable(low) &&
	       sc_likely(sc_swap64(&latch->hold.low, low, low + SC_HOLD_GENERATION + self));
}

// Frees a latch whose low word is `low`, and returns whether to wake its queue. The store
// is not ordered before the load of the gate; the front's first sleep is short instead.
SC_INLINE bool sc_latch_drop(struct sc_latch *latch, uint64_t low)
{
	atomic_store_explicit(&latch->hold.low, low & ~SC_HOLD_STATE, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
	return sc_unlikely(sc_peek(&latch->queue.gate) & SC_GATE_ARMED);
}

SC_INLINE void sc_latch_release(struct shmcoord *segment, struct sc_latch *latch)
{
	sc_queue_before_release(segment, &latch->queue);
	if (sc_latch_drop(latch, sc_peek(&latch->hold.low)))
		sc_queue_wake(segment, &latch->queue);
}

// Releases it as a death would, for a holder that could not finish its repair.
void sc_latch_abandon(struct shmcoord *segment, struct sc_latch *latch);

// For a request in its queue, whose result is 0 or SHMCOORD_OWNER_DIED.
extern const struct sc_request_ops sc_latch_ops;

// Takes it if it is free, past any queue and without burying anyone; else SC_BUSY.
int sc_latch_take(struct shmcoord *segment, struct sc_latch *latch);

// The same, but it buries a dead holder first.
int sc_latch_seize(struct shmcoord *segment, struct sc_latch *latch);

// For the library's own latches: waits, and on a timeout names the holder and
// `what` it keeps from happening. Returns 0, SHMCOORD_OWNER_DIED or an error.
int sc_latch_acquire(struct shmcoord *segment, struct sc_latch *latch, int64_t wait,
		     const char *what);

// The same for calls that have no `wait`: gives up only if one holder keeps it for
// SC_PATIENCE, however long the queue.
#define SC_PATIENCE (2 * SC_SECOND)
int sc_latch_await(struct shmcoord *segment, struct sc_latch *latch, const char *what);

// Frees it if `death` ends its hold, and mends its queue. Returns whether it did.
bool sc_latch_sweep(struct shmcoord *segment, struct sc_latch *latch, const struct sc_death *death);

#endif
