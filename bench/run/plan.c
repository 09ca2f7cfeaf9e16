/* SPDX-License-Identifier: MIT */
#include "run/plan.h"

#include "rows/catalog.h"

#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* For a row that does not take the parameter. */
static const struct bench_values fallbacks[BENCH_PARAMS] = {
	[BENCH_PROCESSES] = BENCH_VALUES(1), [BENCH_THREADS] = BENCH_VALUES(1),
	[BENCH_PERMITS] = BENCH_VALUES(1),   [BENCH_RECORD_SIZE] = BENCH_VALUES(64),
	[BENCH_HOLD] = BENCH_VALUES(0),      [BENCH_WORK] = BENCH_VALUES(0),
};

static bool matches(const char *pattern, const struct bench_row *row)
{
	return fnmatch(pattern, row->name, FNM_CASEFOLD | FNM_LEADING_DIR) == 0 ||
	       fnmatch(pattern, basename(row->name), FNM_CASEFOLD) == 0;
}

bool bench_pattern_is_known(const char *pattern)
{
	for (const struct bench_row *const *list = bench_catalog; *list; list++)
		for (const struct bench_row *row = *list; row->name; row++)
			if (matches(pattern, row))
				return true;
	return false;
}

static bool is_chosen(char *const patterns[], const struct bench_row *row)
{
	for (char *const *pattern = patterns; *pattern; pattern++)
		if (matches(*pattern, row))
			return true;
	return !*patterns;
}

static bool contains(const struct bench_values *values, int64_t value)
{
	for (size_t i = 0; i < values->count; i++)
		if (values->value[i] == value)
			return true;
	return false;
}

/* Fills in the row's case of that number, the first parameter varying fastest, if it has one. */
static bool make_case(struct bench_case *subject, const struct bench_row *row, size_t number,
		      const struct bench_values given[BENCH_PARAMS])
{
	*subject = (struct bench_case){.row = row, .standard = true};
	while (subject->side_count < BENCH_SIDES_MAX && row->sides[subject->side_count].name)
		subject->side_count++;
	for (size_t i = 0; i < BENCH_PARAMS; i++) {
		const struct bench_values *own =
			row->params[i].count ? &row->params[i] : &fallbacks[i];
		const struct bench_values *used =
			row->params[i].count && given[i].count ? &given[i] : own;

		subject->param[i] = used->value[number % used->count];
		subject->varied[i] = used != own || used->count > 1;
		subject->standard &= contains(own, subject->param[i]);
		number /= used->count;
	}
	return number == 0;
}

static void add_cases(struct bench_plan *plan, const struct bench_row *row,
		      const struct bench_values given[BENCH_PARAMS])
{
	struct bench_case next;

	for (size_t number = 0; make_case(&next, row, number, given); number++) {
		struct bench_case *cases = reallocarray(plan->cases, plan->count + 1, sizeof(next));

		if (!cases)
			err(1, "too many cases");
		cases[plan->count++] = next;
		plan->cases = cases;
	}
}

struct bench_plan bench_plan(char *const patterns[], const struct bench_values given[BENCH_PARAMS])
{
	struct bench_plan plan = {0};

	for (const struct bench_row *const *list = bench_catalog; *list; list++)
		for (const struct bench_row *row = *list; row->name; row++)
			if (is_chosen(patterns, row))
				add_cases(&plan, row, given);
	return plan;
}

struct bench_tally bench_tally(const struct bench_plan *plan)
{
	struct bench_tally tally = {0};

	for (size_t i = 0; i < plan->count; i++) {
		const struct bench_case *subject = &plan->cases[i];

		tally.failed += *subject->failure != '\0';
		for (size_t side = 0; side < subject->side_count; side++) {
			enum bench_verdict verdict = subject->results[side].verdict;

			tally.met += verdict == BENCH_MET;
			tally.missed += verdict == BENCH_MISSED;
			tally.unmeasured +=
				verdict == BENCH_UNJUDGED && bench_target_of(subject, side);
		}
	}
	return tally;
}
