// SPDX-License-Identifier: MIT
// Waking a ring's readers, of whom the read-only cannot say that they sleep.
//
// The first few appends in each tick of the coarse clock ring the bell unasked, which costs
// a busy writer next to nothing. A reader that can write also asks for the next append to.
// So a reader naps briefly only if it is read-only and this tick's rings are spent, or if a
// writer is at work, which may have looked at the bell already. A writer that is killed or
// stopped before it rings is made up for by a look once a period.
#ifndef SC_RING_BELL_H
#define SC_RING_BELL_H

#include "waiting/request.h"

// All zeroes is ready for use.
struct sc_bell {
	struct sc_queue queue;   // asynchronous readers, all set aside
	_Atomic int64_t tick;    // the time of the last append that rang
	_Atomic int64_t used_at; // that tick, as segment time
	_Atomic uint32_t owed;   // how many more appends must ring, and flags
	_Atomic uint32_t rung;   // a futex
};

static_assert(sizeof(struct sc_bell) == 128, "the layout is the format");

// Writers read this after taking their lock, which must be a full barrier.
SC_INLINE int64_t sc_bell_time(void)
{
	return sc_clock_read(CLOCK_REALTIME_COARSE);
}

void sc_bell_pay(struct shmcoord *segment, struct sc_bell *bell, int64_t time);

// Writers call this after the commit, and best after dropping their lock. These loads follow the
// taking of that lock, and so the request of any reader that saw it free.
SC_INLINE void sc_bell_after_append(struct shmcoord *segment, struct sc_bell *bell, int64_t time)
{
	if (sc_unlikely(atomic_load(&bell->tick) != time || atomic_load(&bell->owed) != 0))
		sc_bell_pay(segment, bell, time);
}

// Every reader looks again.
void sc_bell_ring(struct shmcoord *segment, struct sc_bell *bell);

// When sleeping readers next look for themselves.
int64_t sc_bell_next_period(int64_t now);

// One wait of a reader's. It embeds this, and fills in the first part.
struct sc_vigil {
	struct shmcoord *segment;
	struct sc_bell *bell;
	// Reads what there is. Returns SC_BUSY, or the result of the wait.
	int (*poll)(struct sc_vigil *vigil);
	// Whether any writer has its lock.
	bool (*writing)(struct sc_vigil *vigil);

	uint32_t rung; // the futex at the last look
	int64_t nap;   // the last one's length
	int64_t due;   // when to look next
};

// Polls, spins a little and sleeps, until the result or for `wait`: then it returns SC_BUSY.
int sc_vigil_keep(struct sc_vigil *vigil, int64_t wait);

// The asynchronous form. Begin a request in the bell's queue with SC_WAITER_ASIDE, and call
// this in place of sc_request_look(). It returns -ETIMEDOUT with no sentence.
int sc_vigil_look(struct sc_vigil *vigil, struct sc_request *request);

#endif
