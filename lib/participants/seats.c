// SPDX-License-Identifier: MIT
#include "participants/seats.h"

#include "os/process.h"

// The bell's value never changes, so a keeper on its way to sleep misses a wake-up, and is
// tried again. One that misses all of these tries is taken to be stopped.
#define TRIES 16
#define OWN_TRIES 512
#define PAUSE SC_US(20)

#define WHO (SC_SEAT_CHANGE - 1)
#define CHANGES ((UINT64_C(1) << SC_SEAT_TIME_SHIFT) - SC_SEAT_CHANGE)

static uint64_t time_bits(int64_t time)
{
	int64_t rounded = sc_after(SC_MAX(time, 0), SC_LEASE_TICK - 1);
	return (uint64_t)rounded >> SC_LEASE_TICK_SHIFT << SC_SEAT_TIME_SHIFT;
}

bool sc_seat_swap(struct shmcoord *segment, enum sc_seat seat, uint64_t word, uint64_t who,
		  int64_t time)
{
	return sc_swap64(&sc_seats(segment)->seats[seat], word,
			 time_bits(time) | ((word + SC_SEAT_CHANGE) & CHANGES) | who);
}

static bool in_time(uint64_t word, int64_t time, int64_t now)
{
	return !sc_seat_stalled(word, now) &&
	       sc_seat_time(word) <= sc_seat_time(time_bits(SC_MAX(time, now)));
}

static bool napping(uint64_t word, int64_t now)
{
	return (word & SC_SEAT_NAPPING) && !sc_seat_stalled(word, now);
}

static void pause_after(int tries)
{
	if (tries == 0)
		sc_thread_yield();
	else
		sc_clock_sleep(PAUSE);
}

// Returns false if the seat has no keeper that answers.
static bool wake_seated(struct shmcoord *segment, enum sc_seat seat, uint64_t word, int64_t now)
{
	if (sc_seat_keeper(word) == 0 || sc_seat_stalled(word, now))
		return false;
	bool own = sc_seat_keeper(word) == sc_self(segment);
	for (int tries = 0; tries < (own ? OWN_TRIES : TRIES); tries++) {
		if (own && atomic_load(&segment->attachment->keeper_classes) == 0)
			return true;
		if (sc_futex_wake(&segment->header->bell, INT32_MAX, SC_CLASS_SEAT(seat)) > 0) {
			(void)sc_seat_swap(segment, seat, word, word & WHO, now);
			return true;
		}
		pause_after(tries);
		// Whoever changed it has yet to read the count of summonses, or to wake one who
		// will.
		if (atomic_load(&sc_seats(segment)->seats[seat]) != word)
			return true;
	}
	return false;
}

// Empties the seat, and wakes one keeper that has none. If all nap, one will find it empty.
static bool wake_standing(struct shmcoord *segment, enum sc_seat seat, uint64_t word, int64_t now)
{
	if (sc_seat_keeper(word) != 0) {
		if (!sc_seat_swap(segment, seat, word, 0, 0))
			return true;
		word = (word + SC_SEAT_CHANGE) & CHANGES;
	}
	if (sc_futex_wake(&segment->header->bell, 1, (1U << SC_STANDING_CLASSES) - 1) == 0)
		return false;
	(void)sc_seat_swap(segment, seat, word, 0, now);
	return true;
}

// This wakes the others of its class too.
static void seat_own_keeper(struct shmcoord *segment, int64_t now)
{
	uint64_t word = atomic_load(&sc_seats(segment)->seats[SC_TICKER]);
	(void)sc_seat_swap(segment, SC_TICKER, word, sc_self(segment) | SC_SEAT_EAGER, now);
	for (int tries = 0; tries < OWN_TRIES; tries++) {
		uint32_t classes = atomic_load(&segment->attachment->keeper_classes);
		if (classes == 0 || sc_futex_wake(&segment->header->bell, INT32_MAX, classes) > 0)
			return;
		pause_after(tries);
	}
}

// A process that uses leases had best keep their time itself, and leave the idle alone.
// In a crowd that wakes many, so there it does so only once the ticker has had enough.
static void summon_ticker(struct shmcoord *segment, int64_t deadline, int64_t now)
{
	uint64_t word = atomic_load(&sc_seats(segment)->seats[SC_TICKER]);
	if (in_time(word, deadline, now))
		return;
	bool keeper = atomic_load(&segment->attachment->has_keeper);
	bool crowd = sc_participant_count(segment) > SC_STANDING_CLASSES;
	bool willing = (word & SC_SEAT_EAGER) || sc_seat_keeper(word) == sc_self(segment);
	if (!napping(word, now)) {
		if ((willing || crowd || !keeper) && wake_seated(segment, SC_TICKER, word, now))
			return;
		if ((crowd || !keeper) && wake_standing(segment, SC_TICKER, word, now))
			return;
	}
	if (keeper)
		seat_own_keeper(segment, now);
}

void sc_summon_deputy(struct shmcoord *segment, int64_t deadline)
{
	int64_t now = sc_now(segment);
	uint64_t word = atomic_load(&sc_seats(segment)->seats[SC_DEPUTY]);
	if (!in_time(word, sc_seat_look(SC_DEPUTY, SC_MAX(deadline, now)), now) &&
	    !napping(word, now) && !wake_seated(segment, SC_DEPUTY, word, now) &&
	    sc_participant_count(segment) > 1)
		(void)wake_standing(segment, SC_DEPUTY, word, now);
}

void sc_summon(struct shmcoord *segment, int64_t deadline)
{
	atomic_fetch_add(&sc_seats(segment)->summonses, 1);
	summon_ticker(segment, deadline, sc_now(segment));
	sc_summon_deputy(segment, deadline);
}

bool sc_seats_sweep(struct shmcoord *segment, const struct sc_death *death)
{
	bool emptied = false;
	for (enum sc_seat seat = SC_TICKER; seat < SC_SEATS; seat++) {
		for (bool done = false; !done;) {
			uint64_t word = atomic_load(&sc_seats(segment)->seats[seat]);
			if (death && (sc_seat_keeper(word) != death->participant ||
				      !sc_unburied(segment, death)))
				break;
			done = sc_seat_swap(segment, seat, word, 0, 0);
			emptied = true;
		}
	}
	return emptied;
}
