// SPDX-License-Identifier: MIT
// A keeper whose process uses no leases wakes for those of others once a second at most.
// Each such wake-up costs it a second, of which it may save up a few. In debt it naps: nobody
// wakes it, and what falls due meanwhile is recorded late. No grant depends on that.
#include "services/ticker.h"

#include "services/expiry.h"

#define WAKE_COST SC_SECOND
// Enough for the ticker to be told of a deadline and keep it, and for the deputy to be told.
#define TICKER_SAVINGS (2 * WAKE_COST)
#define DEPUTY_SAVINGS WAKE_COST

#define EAGER_FOR (2 * SC_LEASING_PERIOD)

void sc_ticker_init(struct sc_ticker *ticker, struct shmcoord *segment)
{
	*ticker = (struct sc_ticker){
		.segment = segment,
		.summonses = atomic_load(&sc_seats(segment)->summonses),
		.paid_until = -TICKER_SAVINGS,
		.due = SC_NEVER,
	};
}

// Says in the seat, if it is ours, when we will look.
static bool keep_seat(struct shmcoord *segment, enum sc_seat seat, uint64_t who, int64_t time)
{
	for (;;) {
		uint64_t word = atomic_load(&sc_seats(segment)->seats[seat]);
		if (sc_seat_keeper(word) != sc_self(segment))
			return false;
		if (sc_seat_swap(segment, seat, word, who, time))
			return true;
	}
}

static bool take_seat(struct shmcoord *segment, enum sc_seat seat, bool eager, int64_t now)
{
	for (;;) {
		uint64_t word = atomic_load(&sc_seats(segment)->seats[seat]);
		uint32_t keeper = sc_seat_keeper(word);
		if (keeper != sc_self(segment) && sc_participant_attached(segment, keeper) &&
		    !sc_seat_stalled(word, now) && !(eager && (word & SC_SEAT_NAPPING)))
			return false;
		if (sc_seat_swap(segment, seat, word, sc_self(segment), now))
			return true;
	}
}

// Returns SC_SEATS for none.
static enum sc_seat find_seat(struct shmcoord *segment, bool eager, int64_t now)
{
	if (!take_seat(segment, SC_TICKER, eager, now))
		return take_seat(segment, SC_DEPUTY, false, now) ? SC_DEPUTY : SC_SEATS;
	(void)keep_seat(segment, SC_DEPUTY, 0, 0);
	return SC_TICKER;
}

static void pay(struct sc_ticker *ticker, enum sc_seat seat, int64_t now)
{
	int64_t savings = seat == SC_TICKER ? TICKER_SAVINGS : DEPUTY_SAVINGS;
	ticker->paid_until = SC_MIN(SC_MAX(ticker->paid_until, now - savings), now) + WAKE_COST;
}

void sc_ticker_round(struct sc_ticker *ticker, bool slept)
{
	struct shmcoord *segment = ticker->segment;
	uint64_t summonses = atomic_load(&sc_seats(segment)->summonses);
	int64_t now = sc_now(segment);
	int64_t leased_at = sc_peek(&segment->leased_at);
	bool eager = leased_at != 0 && now < leased_at + EAGER_FOR;
	enum sc_seat seat = find_seat(segment, eager, now);
	if (seat == SC_TICKER && eager)
		ticker->paid_until = -TICKER_SAVINGS;
	else if (seat != SC_SEATS && slept &&
		 (summonses != ticker->summonses || now >= ticker->due))
		pay(ticker, seat, now);
	ticker->summonses = summonses;

	int64_t next = seat == SC_SEATS ? SC_NEVER : sc_expiry_advance(segment);
	uint64_t who = sc_self(segment) | (eager ? SC_SEAT_EAGER : 0);
	ticker->due = sc_seat_look(seat, next);
	ticker->classes =
		seat == SC_SEATS ? SC_CLASS_STANDING(sc_self(segment)) : SC_CLASS_SEAT(seat);
	if (ticker->paid_until > now) {
		// After the longer nap it can pay for that wake-up, and be woken again.
		ticker->due = SC_MIN(SC_MAX(ticker->due, ticker->paid_until),
				     ticker->paid_until + WAKE_COST);
		ticker->classes = SC_CLASS_NAPPING;
		who |= SC_SEAT_NAPPING;
	}
	if (seat != SC_SEATS && !keep_seat(segment, seat, who, ticker->due) &&
	    !(who & SC_SEAT_NAPPING))
		ticker->classes = SC_CLASS_STANDING(sc_self(segment));
	if (seat == SC_TICKER && next != SC_NEVER)
		sc_summon_deputy(segment, next);
}
