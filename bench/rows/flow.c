/* SPDX-License-Identifier: MIT */
#include "rows/flow.h"

/* Records between two readings of the clock. */
#define STRIDE 2048

bool bench_flowing_slowly(struct bench_flow *flow)
{
	int64_t now = bench_now();

	if (!flow->began)
		flow->began = now;
	if (now - flow->began >= bench_phase_length(flow->trial, flow->phase)) {
		if (flow->phase == BENCH_COUNTING) {
			bench_report(flow->trial, flow->records, now - flow->began);
			return false;
		}
		flow->phase = BENCH_COUNTING;
		flow->began = now;
		flow->records = 0;
	}
	flow->next_look = flow->records + STRIDE;
	return true;
}
