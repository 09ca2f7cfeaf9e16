/* SPDX-License-Identifier: MIT */
/* What the rows that time a deadline share. */
#ifndef BENCH_LATENESS_H
#define BENCH_LATENESS_H

#include "trial/timing.h"

/* The next delay to ask for: 1 to 2 ms, so that deadlines fall all over a wheel's step. */
int64_t bench_next_delay(void);
/* The peer: how late a bare clock_nanosleep() returns. */
void bench_sleep_lateness(struct bench_trial *trial);

#endif
