// SPDX-License-Identifier: MIT
// Which keepers keep time, and how to wake just those.
//
// The ticker wakes for each deadline. The deputy wakes a little later, to take over from a
// ticker that is stopped. Each writes in its seat when it will look next, and whoever needs
// a look before that summons it. Seats are hints: two tickers at once only waste a wake-up.
#ifndef SC_PARTICIPANTS_SEATS_H
#define SC_PARTICIPANTS_SEATS_H

#include "participants/participant.h"

enum sc_seat {
	SC_TICKER,
	SC_DEPUTY,
	SC_SEATS
};

// All keepers sleep on the bell. These are the futex classes in which they do.
#define SC_CLASS_SEAT(seat) (1U << (30 + (seat)))
#define SC_CLASS_NAPPING (1U << 29)
#define SC_STANDING_CLASSES 29U
#define SC_CLASS_STANDING(participant) (1U << (participant) % SC_STANDING_CLASSES)

// A seat's word: a participant, flags, a count of changes, and the time of its next look.
// With no participant, a keeper that has been woken is on its way to it.
#define SC_SEAT_EAGER (UINT64_C(1) << 13)   // its process uses leases, and may be woken freely
#define SC_SEAT_NAPPING (UINT64_C(1) << 14) // it is not to be woken
#define SC_SEAT_CHANGE (UINT64_C(1) << 15)
#define SC_SEAT_TIME_SHIFT 20

// Seats and the lease wheel count time in the same ticks, of about half a millisecond.
#define SC_LEASE_TICK_SHIFT 19U
#define SC_LEASE_TICK (INT64_C(1) << SC_LEASE_TICK_SHIFT)

// A keeper that is this late loses its seat.
#define SC_SEAT_GRACE SC_MS(50)

// A process that keeps using leases says so to its keeper this often.
#define SC_LEASING_PERIOD SC_SECOND

struct sc_seats {
	alignas(SC_CACHE_LINE) _Atomic uint64_t seats[SC_SEATS];
	// Counts summonses. A keeper reads it before it looks, and again once its seat says
	// when it will next; a summoner raises it and then reads the seats.
	_Atomic uint64_t summonses;
};

static inline struct sc_seats *sc_seats(const struct shmcoord *segment)
{
	return (struct sc_seats *)(void *)segment->header->leases_room;
}

static inline uint32_t sc_seat_keeper(uint64_t word)
{
	return (uint32_t)word & SC_PARTICIPANT_MASK;
}

static inline int64_t sc_seat_time(uint64_t word)
{
	return (int64_t)(word >> SC_SEAT_TIME_SHIFT << SC_LEASE_TICK_SHIFT);
}

static inline bool sc_seat_stalled(uint64_t word, int64_t now)
{
	return sc_seat_time(word) < now - SC_SEAT_GRACE;
}

// When a seat's keeper is to look, for a deadline.
static inline int64_t sc_seat_look(enum sc_seat seat, int64_t deadline)
{
	return seat == SC_TICKER ? deadline : sc_after(deadline, SC_SEAT_GRACE + 4 * SC_LEASE_TICK);
}

// Replaces `word` in a seat. `who` is a participant and flags.
bool sc_seat_swap(struct shmcoord *segment, enum sc_seat seat, uint64_t word, uint64_t who,
		  int64_t time);

// Sees to it that the deputy, or both, will look in time for a deadline. Neither takes a lock.
void sc_summon_deputy(struct shmcoord *segment, int64_t deadline);
void sc_summon(struct shmcoord *segment, int64_t deadline);

// Empties the seats of the dead, or after a reboot (NULL) of everyone. Returns whether it did.
bool sc_seats_sweep(struct shmcoord *segment, const struct sc_death *death);

#endif
