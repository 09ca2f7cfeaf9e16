/* SPDX-License-Identifier: MIT */
#include "run/case.h"

#include "run/supervisor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const double bench_percentiles[BENCH_PERCENTILES] = {50, 90, 99, 99.9, 100};
const char *const bench_percentile_names[BENCH_PERCENTILES] = {"p50", "p90", "p99", "p99.9", "max"};

static bool run_trial(struct bench_case *subject, size_t index, int64_t duration,
		      struct bench_histogram *latency)
{
	const struct bench_row *row = subject->row;
	const struct bench_side *side = &row->sides[index];
	struct bench_result *result = &subject->results[index];
	struct bench_trial plan = {.size = side->size, .unit = row->unit, .figure = NAN};
	const struct bench_trial *trial;
	double figure;

	memcpy(plan.param, subject->param, sizeof(plan.param));
	plan.duration =
		row->time_scale > 0 ? llround((double)duration * row->time_scale) : duration;
	trial = bench_supervise(side, &plan);

	figure = trial->figure;
	if (isnan(figure))
		figure = bench_histogram_percentile(&trial->latency,
						    row->percentile > 0 ? row->percentile : 50);
	if (trial->failed || isnan(figure)) {
		snprintf(subject->failure, sizeof(subject->failure), "%s: %s", side->name,
			 trial->failed ? trial->failure : "it measured nothing");
		return false;
	}
	result->figures[result->rounds++] = figure;
	bench_histogram_merge(latency, &trial->latency);
	return true;
}

static int compare_figures(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static void summarize(struct bench_result *result, const struct bench_histogram *latency)
{
	double sorted[BENCH_ROUNDS_MAX];
	unsigned count = result->rounds;

	result->median = result->least = result->most = result->speedup = NAN;
	for (size_t i = 0; i < BENCH_PERCENTILES; i++)
		result->latency[i] =
			count ? bench_histogram_percentile(latency, bench_percentiles[i]) : NAN;
	if (!count)
		return;
	memcpy(sorted, result->figures, sizeof(sorted));
	qsort(sorted, count, sizeof(*sorted), compare_figures);
	result->least = sorted[0];
	result->most = sorted[count - 1];
	result->median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static bool meets(const struct bench_target *target, double ours, const struct bench_result *side)
{
	switch (target->kind) {
	case BENCH_TIMES_FASTER:
		return side->speedup >= target->bound;
	case BENCH_TIMES_SLOWER:
		return 1 / side->speedup <= target->bound;
	case BENCH_LONGER_BY:
		return ours - side->median <= target->bound;
	default:
		return side->median <= target->bound;
	}
}

const struct bench_target *bench_target_of(const struct bench_case *subject, size_t side)
{
	const struct bench_target *target = &subject->row->sides[side].target;

	return subject->standard && target->kind != BENCH_NO_TARGET ? target : NULL;
}

static void judge(struct bench_case *subject, size_t index)
{
	const struct bench_target *target = bench_target_of(subject, index);
	struct bench_result *side = &subject->results[index];
	double ours = subject->results[0].median;

	if (isnan(ours) || isnan(side->median))
		return;
	if (index > 0)
		side->speedup = subject->row->unit == BENCH_PER_SECOND ? ours / side->median
								       : side->median / ours;
	if (target)
		side->verdict = meets(target, ours, side) ? BENCH_MET : BENCH_MISSED;
}

void bench_measure(struct bench_case *subject, unsigned rounds, int64_t duration,
		   void (*progress)(const struct bench_case *subject, size_t side))
{
	struct bench_histogram latency[BENCH_SIDES_MAX] = {0};
	const struct bench_row *row = subject->row;
	size_t sides = subject->side_count;
	bool sound = true;

	if (row->max_rounds && rounds > row->max_rounds)
		rounds = row->max_rounds;
	for (size_t i = 0; i < sides; i++)
		subject->results[i].missing = bench_prepare(&row->sides[i]);

	/* Each round starts with the next side, so that none always goes first. */
	for (unsigned round = 0; round < rounds; round++) {
		for (size_t turn = 0; turn < sides && sound; turn++) {
			size_t side = (round + turn) % sides;

			if (subject->results[side].missing)
				continue;
			progress(subject, side);
			sound = run_trial(subject, side, duration, &latency[side]);
		}
	}

	for (size_t i = 0; i < sides; i++) {
		/* The speed of a wrong result is worth nothing. */
		if (!sound)
			subject->results[i].rounds = 0;
		summarize(&subject->results[i], &latency[i]);
		judge(subject, i);
	}
}
