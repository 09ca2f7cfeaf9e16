/* SPDX-License-Identifier: MIT */
/*
 * Runs trials, and cleans up after them. This process owns all that could outlive the run. It
 * blocks the signals that would end it, and takes them only while it waits for a trial.
 */
#ifndef BENCH_SUPERVISOR_H
#define BENCH_SUPERVISOR_H

#include "trial/trial.h"

/* Makes the run's private directory under `parent`, and enters it. Exits on failure. */
void bench_supervisor_start(const char *parent);
/* Removes all that the run made. If a signal interrupted the run, the process dies of it here. */
void bench_supervisor_stop(void);
bool bench_interrupted(void);

/* Starts what the side needs. Returns NULL, or what is missing. */
const char *bench_prepare(const struct bench_side *side);
/* Runs a trial, and returns it with its results. They are valid until the next. */
const struct bench_trial *bench_supervise(const struct bench_side *side,
					  const struct bench_trial *plan);

#endif
