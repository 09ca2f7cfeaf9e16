// SPDX-License-Identifier: MIT
// The order in which sleepers are served.
//
// A queue never owns anything: holds alone decide who has what, so a fault here
// could only delay someone. The oldest waiter that is ready is the front, and only
// it tries to acquire. Running processes may overtake it until it closes the gate,
// a millisecond after it came to the front. That keeps short sections fast, while
// long jobs see strict order.
//
// A release wakes the front. As that may be stopped, a deputy from another process
// is kept alert whenever the front is needed, and passes it over after SC_GRACE.
// Should everything else fail, every waiter looks for itself once a period.
#ifndef SC_WAITING_QUEUE_H
#define SC_WAITING_QUEUE_H

#include "waiting/hold.h"
#include "waiting/waiter.h"

// The gate word has these flags, then the front's index and the low bits of its ticket.
#define SC_GATE_CLOSED 0x01U  // newcomers must queue
#define SC_GATE_ARMED 0x02U   // the front wants waking after a release
#define SC_GATE_DOZING 0x04U  // and before it too: it will not look again soon
#define SC_GATE_TIMED 0x08U   // grants are rare enough to read the clock for each
#define SC_GATE_TRACED 0x10U  // grants and releases are recorded as events
#define SC_GATE_DELETED 0x20U // for good

// With none of these, an acquire or a release needs nothing but its swap.
#define SC_GATE_SLOW_ACQUIRE (SC_GATE_CLOSED | SC_GATE_TIMED | SC_GATE_TRACED | SC_GATE_DELETED)
#define SC_GATE_SLOW_RELEASE (SC_GATE_DOZING | SC_GATE_TRACED | SC_GATE_DELETED)

#define SC_GATE_FRONT_SHIFT 16
#define SC_GATE_TICKET_SHIFT (SC_GATE_FRONT_SHIFT + SC_WAITER_BITS)

// An alert waiter looks again within this time.
#define SC_ALERT SC_MS(45)

struct sc_queue {
	alignas(SC_CACHE_LINE) _Atomic uint64_t gate;
	_Atomic uint64_t tickets;
	// No lease ends before this. It may be early, never late.
	_Atomic int64_t deadline;
	_Atomic int64_t timed_at; // the last grant that read the clock
	_Atomic uint32_t streak;  // timed grants in quick succession
	_Atomic uint32_t deputy;  // hint: a waiter outside the front's process
	_Atomic uint32_t last;    // hint: the newest waiter
	_Atomic uint32_t probed;  // hint: the last period in which a newcomer probed every holder
	// The chunks of the waiters' table that may have its waiters, modulo 48, under a count of
	// joins. A waiter sets its bit before its first look.
	_Atomic uint64_t chunks;
};

static_assert(sizeof(struct sc_queue) == 64, "the layout is the format");

// A waiter, with its place in the table.
struct sc_member {
	struct sc_waiter *waiter; // NULL for none
	uint32_t index;
};

static inline uint32_t sc_queue_id(const struct shmcoord *segment, const struct sc_queue *queue)
{
	return (uint32_t)(((uintptr_t)queue - (uintptr_t)segment->header) / sizeof(*queue));
}

static inline uint32_t sc_gate_front(uint64_t gate)
{
	return (uint32_t)(gate >> SC_GATE_FRONT_SHIFT) & ((1U << SC_WAITER_BITS) - 1);
}

static inline bool sc_queue_deleted(const struct sc_queue *queue)
{
	return (atomic_load(&queue->gate) & SC_GATE_DELETED) != 0;
}

// Prepares zeroed memory.
void sc_queue_init(struct sc_queue *queue);

// Gives a claimed record a ticket, and publishes it.
void sc_queue_join(struct shmcoord *segment, struct sc_queue *queue, struct sc_member member);

// Frees the record and appoints its successors. If `strict`, a closed gate stays closed.
void sc_queue_leave(struct shmcoord *segment, struct sc_queue *queue, struct sc_member member,
		    bool strict);

// Returns the front, after replacing one that is gone, stalled, or younger than
// `caller`, which may be none.
struct sc_member sc_queue_settle(struct shmcoord *segment, struct sc_queue *queue,
				 struct sc_member caller, int64_t now);

// Makes a waiter that is not the front the deputy, if there is none. Returns whether it is.
bool sc_queue_volunteer(struct shmcoord *segment, struct sc_queue *queue, struct sc_member front,
			struct sc_member caller, int64_t now);

// What all the ready waiters ask for.
uint64_t sc_queue_demand(struct shmcoord *segment, const struct sc_queue *queue, int64_t now);

// Sees to it that the front and the deputy look within SC_ALERT.
void sc_queue_rouse(struct shmcoord *segment, struct sc_queue *queue);
// The same, but the front looks now.
void sc_queue_wake(struct shmcoord *segment, struct sc_queue *queue);
// Every waiter looks now.
void sc_queue_wake_all(struct shmcoord *segment, struct sc_queue *queue);

// After a sweep. The dead may have been the front, or have been about to wake it.
static inline void sc_queue_mend(struct shmcoord *segment, struct sc_queue *queue,
				 const struct sc_death *death, bool freed)
{
	if (freed || !death || !death->orderly)
		sc_queue_wake(segment, queue);
}

// Ends every wait, now and later, with -EIDRM.
void sc_queue_condemn(struct shmcoord *segment, struct sc_queue *queue);

// Call these two around whatever frees a hold. The first covers a releaser that is
// stopped before it gets to the second.
SC_INLINE void sc_queue_before_release(struct shmcoord *segment, struct sc_queue *queue)
{
	if (sc_unlikely(sc_peek(&queue->gate) & SC_GATE_DOZING))
		sc_queue_rouse(segment, queue);
}

// The load pairs with the front's arming: it sees the release, or we see it armed.
SC_INLINE void sc_queue_after_release(struct shmcoord *segment, struct sc_queue *queue)
{
	if (sc_unlikely(atomic_load(&queue->gate) & SC_GATE_ARMED))
		sc_queue_wake(segment, queue);
}

// Whether a grant with no lease should read the clock, for sc_queue_time_grant().
SC_INLINE bool sc_queue_times(const struct sc_queue *queue, struct sc_state granted)
{
	return (sc_peek(&queue->gate) & (SC_GATE_TIMED | SC_GATE_CLOSED | SC_GATE_TRACED)) ||
	       !(granted.low & SC_HOLD_CHECKPOINT);
}

// When a hold was last granted; SC_NEVER if that was not timed, and grants still are not.
static inline int64_t sc_queue_last_grant(const struct sc_queue *queue, const struct sc_hold *hold)
{
	bool exact = false;
	int64_t granted_at = sc_hold_granted_at(hold, sc_hold_read(hold), &exact);
	return exact || (sc_peek(&queue->gate) & SC_GATE_TIMED) ? granted_at : SC_NEVER;
}

// Stamps a grant, and decides whether grants are frequent enough to do without that.
void sc_queue_time_grant(struct sc_queue *queue, struct sc_hold *hold, struct sc_state granted,
			 int64_t now);

#endif
