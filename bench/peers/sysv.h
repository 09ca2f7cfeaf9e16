/* SPDX-License-Identifier: MIT */
/* One private System V semaphore. It is the run's, because a killed trial could not remove it. */
#ifndef BENCH_SYSV_H
#define BENCH_SYSV_H

#include "trial/row.h"

extern const struct bench_facility bench_sysv;

/* Sets its value, and returns its id. */
int bench_sysv_sem(int64_t permits);

#endif
