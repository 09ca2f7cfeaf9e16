// SPDX-License-Identifier: MIT
// A keeper's part in advancing the lease wheel.
#ifndef SC_SERVICES_TICKER_H
#define SC_SERVICES_TICKER_H

#include "participants/seats.h"

struct sc_ticker {
	struct shmcoord *segment;
	uint64_t summonses; // at the last round
	int64_t paid_until; // see services/ticker.c
	// How the keeper is to sleep.
	int64_t due;
	uint32_t classes;
};

void sc_ticker_init(struct sc_ticker *ticker, struct shmcoord *segment);

// Takes a seat if one is to be had, advances the wheel if it has one, and plans the next sleep.
void sc_ticker_round(struct sc_ticker *ticker, bool slept);

// Ask this last thing before sleeping.
static inline bool sc_ticker_summoned(const struct sc_ticker *ticker)
{
	return atomic_load(&sc_seats(ticker->segment)->summonses) != ticker->summonses;
}

#endif
