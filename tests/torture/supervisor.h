/* SPDX-License-Identifier: MIT */
/* The process that starts, resumes and reaps all the others. It never attaches to the segment. */
#ifndef TORTURE_SUPERVISOR_H
#define TORTURE_SUPERVISOR_H

#include "torture.h"

struct tally {
	uint64_t kills;
	/* By where the first thread was. The last activity is attaching and closing. */
	uint64_t landed[ACTIVITIES + 1][WHEREABOUTS];
	uint64_t stops;
	uint64_t rounds;
	int64_t longest_calm; /* from the end of a round until all had finished */
};

/* Each returns false after a fault or an interruption, and then no other process is left. */
bool supervisor_start(uint64_t seed);
/* A storm until either bound is reached, then the calm, then the audit. */
bool supervise_round(struct tally *tally, uint64_t kills, int64_t end);

#endif
