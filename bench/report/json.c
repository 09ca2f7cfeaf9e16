/* SPDX-License-Identifier: MIT */
#include "report/report.h"

#include <err.h>
#include <jansson.h>
#include <math.h>

static const char *const unit_names[] = {
	[BENCH_NANOSECONDS] = "ns",
	[BENCH_PER_SECOND] = "per_second",
	[BENCH_PERCENT_OF_CORE] = "percent_of_core",
	[BENCH_WAKEUPS_PER_SECOND] = "wakeups_per_second",
};

static const char *const target_names[] = {
	[BENCH_TIMES_FASTER] = "min_speed_ratio",
	[BENCH_TIMES_SLOWER] = "max_time_ratio",
	[BENCH_LONGER_BY] = "max_extra_ns",
	[BENCH_AT_MOST] = "max_figure",
};

static json_t *figure_json(double figure)
{
	return isfinite(figure) ? json_real(figure) : json_null();
}

static json_t *latency_json(const struct bench_result *result)
{
	json_t *latency;

	if (isnan(result->latency[BENCH_P50]))
		return json_null();
	latency = json_object();
	for (size_t i = 0; i < BENCH_PERCENTILES; i++)
		json_object_set_new(latency, bench_percentile_names[i],
				    json_real(result->latency[i]));
	return latency;
}

static json_t *target_json(const struct bench_target *target, enum bench_verdict verdict)
{
	if (!target)
		return json_null();
	return json_pack(
		"{ss sf so}", "kind", target_names[target->kind], "bound", target->bound, "met",
		verdict == BENCH_UNJUDGED ? json_null() : json_boolean(verdict == BENCH_MET));
}

static json_t *side_json(const struct bench_case *subject, size_t side)
{
	const struct bench_result *result = &subject->results[side];
	json_t *rounds = json_array();

	for (unsigned i = 0; i < result->rounds; i++)
		json_array_append_new(rounds, figure_json(result->figures[i]));
	/* clang-format off */
	return json_pack("{ss ss? so so so so so so so}",
			 "name", subject->row->sides[side].name,
			 "skipped", result->missing,
			 "median", figure_json(result->median),
			 "min", figure_json(result->least),
			 "max", figure_json(result->most),
			 "rounds", rounds,
			 "latency_ns", latency_json(result),
			 "speed_ratio", figure_json(result->speedup),
			 "target", target_json(bench_target_of(subject, side), result->verdict));
	/* clang-format on */
}

static json_t *failure_json(const char *failure)
{
	json_t *text = *failure ? json_string(failure) : json_null();

	/* It may quote a path that is not UTF-8. */
	return text ? text : json_string("see standard error");
}

static json_t *case_json(const struct bench_case *subject)
{
	const struct bench_row *row = subject->row;
	json_t *params = json_object(), *sides = json_array();

	for (size_t i = 0; i < BENCH_PARAMS; i++)
		if (row->params[i].count)
			json_object_set_new(params, bench_param_names[i],
					    json_integer(subject->param[i]));
	for (size_t side = 0; side < subject->side_count; side++)
		json_array_append_new(sides, side_json(subject, side));
	return json_pack("{ss ss ss so so so}", "row", row->name, "what", row->what, "unit",
			 unit_names[row->unit], "params", params, "failure",
			 failure_json(subject->failure), "sides", sides);
}

void bench_json_print(const struct bench_plan *plan, int64_t rounds, int64_t duration)
{
	struct bench_machine machine = bench_machine();
	json_t *cases = json_array(), *run;

	for (size_t i = 0; i < plan->count; i++)
		json_array_append_new(cases, case_json(&plan->cases[i]));
	/* clang-format off */
	run = json_pack("{ss ss ss si so sI sI so}",
			"version", shmcoord_version(),
			"processor", machine.processor.text,
			"kernel", machine.kernel.text,
			"cores", machine.cores,
			"other_load", figure_json(bench_other_load()),
			"rounds", (json_int_t)rounds,
			"duration_ns", (json_int_t)duration,
			"cases", cases);
	/* clang-format on */
	if (json_dumpf(run, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) < 0)
		errx(1, "cannot write the JSON");
	putchar('\n');
	json_decref(run);
}
