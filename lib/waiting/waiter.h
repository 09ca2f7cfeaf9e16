// SPDX-License-Identifier: MIT
// The segment's table of who waits for what.
#ifndef SC_WAITING_WAITER_H
#define SC_WAITING_WAITER_H

#include "participants/participant.h"

// Waiters count from 1, so that 0 can mean none.
#define SC_WAITER_BITS 17

// A waiter that has not looked this long after it was due is passed over. It keeps
// its ticket, and takes its place again when it runs.
#define SC_GRACE SC_MS(40)

#define SC_WAITER_ASIDE 0x1U // it cannot be served yet, and holds nobody up
#define SC_WAITER_ASYNC 0x2U // it is woken through its participant's futex

// One thread waits for all of a participant's asynchronous waiters. A signal sets the waiter's
// bit in SC_TABLE_SIGNALS, then its group's bit in the participant's `woken`, then bumps `wake`.
#define SC_SIGNAL_WORDS (SHMCOORD_WAITERS_MAX / 64)
#define SC_SIGNAL_GROUP (SC_SIGNAL_WORDS / 64) // words

struct sc_waiter {
	// Owner (13 bits), queue (28 bits) and a count of uses. Setting the queue
	// publishes the record, and one swap frees it, for its owner or a burier.
	alignas(SC_CACHE_LINE) _Atomic uint64_t word;
	_Atomic uint64_t ticket; // arrival order in its queue
	// It will look by then. Whoever wakes it brings this forward, so a time in
	// the past means that it is, or ought to be, running.
	_Atomic int64_t due;
	_Atomic int64_t since;
	_Atomic uint32_t wake;  // a futex: counts the times it was woken
	_Atomic uint32_t count; // how much it asks for
	_Atomic uint32_t flags;
	// Hints that spare a search. No waiter has a ticket between this one's and `next_ticket`.
	_Atomic uint32_t next;
	_Atomic uint64_t next_ticket;
	_Atomic uint32_t previous;
};

static_assert(sizeof(struct sc_waiter) == 64, "the layout is the format");

#define SC_WAITER_QUEUE_BITS 28

static inline uint32_t sc_waiter_owner(uint64_t word)
{
	return (uint32_t)word & SC_PARTICIPANT_MASK;
}

// The queue's id, or 0 if the record is in none.
static inline uint32_t sc_waiter_queue(uint64_t word)
{
	return (uint32_t)(word >> SC_PARTICIPANT_BITS) & ((1U << SC_WAITER_QUEUE_BITS) - 1);
}

static inline struct sc_waiter *sc_waiter_at(struct shmcoord *segment, uint32_t index)
{
	return sc_table_at(segment, SC_TABLE_WAITERS, index - 1);
}

static inline uint32_t sc_waiter_count(const struct shmcoord *segment)
{
	uint32_t count = atomic_load(&segment->header->waiter_count);
	return SC_MIN(count, SHMCOORD_WAITERS_MAX);
}

// Steps through the waiters of one queue, or of all if `queue` is 0. Start with
// *index 0. Returns NULL after the last.
struct sc_waiter *sc_waiter_next(struct shmcoord *segment, uint32_t queue, uint32_t *index);

// The same within one chunk of the table.
#define SC_WAITERS_PER_CHUNK (SC_CHUNK_SIZE / (uint32_t)sizeof(struct sc_waiter))
struct sc_waiter *sc_waiter_next_in(struct shmcoord *segment, uint32_t queue, uint32_t chunk,
				    uint32_t *index);

static inline bool sc_waiter_aside(const struct sc_waiter *waiter)
{
	return (atomic_load(&waiter->flags) & SC_WAITER_ASIDE) != 0;
}

// Whether it can be served, and has not stalled.
static inline bool sc_waiter_ready(const struct sc_waiter *waiter, int64_t now)
{
	return !sc_waiter_aside(waiter) && atomic_load(&waiter->due) >= now - SC_GRACE;
}

// Takes a record, unpublished, for the caller. It takes no lock.
int sc_waiter_claim(struct shmcoord *segment, uint32_t *index, struct sc_waiter **out);
void sc_waiter_publish(struct sc_waiter *waiter, uint32_t queue);
void sc_waiter_free(struct shmcoord *segment, uint32_t index, struct sc_waiter *waiter);

// Frees the records of the dead.
void sc_waiter_sweep(struct shmcoord *segment, const struct sc_death *death);

// Makes a waiter look again. Returns whether it was asleep, as a stopped one is not.
bool sc_waiter_signal(struct shmcoord *segment, uint32_t index, struct sc_waiter *waiter,
		      int64_t now);

#endif
