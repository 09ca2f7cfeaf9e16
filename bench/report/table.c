/* SPDX-License-Identifier: MIT */
#include "report/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define LOAD_QUIET 0.2 /* cores */

enum column {
	ROW,
	SIDE,
	MEDIAN,
	SPREAD,
	P50,
	P99,
	P999,
	RATIO,
	TARGET,
	MET,
	COLUMNS
};

static struct {
	const char *heading;
	int width;
} columns[COLUMNS] = {
	{"row", 3}, {"side", 4},  {"median", 8},   {"spread", 6},  {"p50", 7},
	{"p99", 7}, {"p99.9", 7}, {"ours is", 13}, {"target", 15}, {"met", 7},
};

static bool is_numeric(enum column column)
{
	return column >= MEDIAN && column <= RATIO;
}

static void print_line(const struct bench_text cells[COLUMNS])
{
	for (enum column i = 0; i < COLUMNS; i++)
		printf("| %*s ", is_numeric(i) ? columns[i].width : -columns[i].width,
		       cells[i].text);
	puts("|");
}

static void widen(enum column column, const char *text)
{
	columns[column].width = MAX(columns[column].width, (int)strlen(text));
}

void bench_table_begin(const struct bench_plan *plan, int64_t rounds, int64_t duration)
{
	struct bench_machine machine = bench_machine();
	struct bench_text headings[COLUMNS];

	for (size_t i = 0; i < plan->count; i++) {
		widen(ROW, bench_case_text(&plan->cases[i]).text);
		for (size_t side = 0; side < plan->cases[i].side_count; side++)
			widen(SIDE, plan->cases[i].row->sides[side].name);
	}
	printf("shmcoord %s on %s, %s; cores: %d; rounds: %" PRId64 " of %s.\n\n",
	       shmcoord_version(), machine.processor.text, machine.kernel.text, machine.cores,
	       rounds, bench_figure_text((double)duration, BENCH_NANOSECONDS).text);
	for (enum column i = 0; i < COLUMNS; i++)
		headings[i] = bench_text("%s", columns[i].heading);
	print_line(headings);
	for (enum column i = 0; i < COLUMNS; i++) {
		putchar('|');
		for (int dash = 0; dash <= columns[i].width; dash++)
			putchar('-');
		putchar(is_numeric(i) ? ':' : '-');
	}
	puts("|");
	fflush(stdout);
}

/* In the terms of the side's target. */
static struct bench_text ratio_text(const struct bench_case *subject, size_t side)
{
	const struct bench_result *peer = &subject->results[side];
	double longer = subject->results[0].median - peer->median;

	switch (subject->row->sides[side].target.kind) {
	case BENCH_TIMES_SLOWER:
		return bench_text("%sx time", bench_number_text(1 / peer->speedup).text);
	case BENCH_LONGER_BY:
		return bench_text("%s %s", bench_figure_text(fabs(longer), BENCH_NANOSECONDS).text,
				  longer < 0 ? "less" : "more");
	default:
		return bench_text("%sx speed", bench_number_text(peer->speedup).text);
	}
}

static struct bench_text target_text(const struct bench_target *target, enum bench_unit unit)
{
	switch (target->kind) {
	case BENCH_TIMES_FASTER:
		return bench_text(">= %gx speed", target->bound);
	case BENCH_TIMES_SLOWER:
		return bench_text("<= %gx time", target->bound);
	case BENCH_LONGER_BY:
		return bench_text("<= %s more", bench_figure_text(target->bound, unit).text);
	default:
		return bench_text("<= %s", bench_figure_text(target->bound, unit).text);
	}
}

static void print_side(const struct bench_case *subject, size_t side)
{
	static const char *const verdicts[] = {
		[BENCH_UNJUDGED] = "", [BENCH_MET] = "yes", [BENCH_MISSED] = "NO"};
	const struct bench_target *target = bench_target_of(subject, side);
	const struct bench_result *result = &subject->results[side];
	enum bench_unit unit = subject->row->unit;
	struct bench_text cells[COLUMNS] = {
		[SIDE] = bench_text("%s", subject->row->sides[side].name),
		[MEDIAN] = bench_figure_text(result->median, unit),
		[P50] = bench_figure_text(result->latency[BENCH_P50], BENCH_NANOSECONDS),
		[P99] = bench_figure_text(result->latency[BENCH_P99], BENCH_NANOSECONDS),
		[P999] = bench_figure_text(result->latency[BENCH_P999], BENCH_NANOSECONDS),
		[MET] = bench_text("%s", *subject->failure ? "FAILED"
					 : result->missing ? "skipped"
							   : verdicts[result->verdict]),
	};

	if (side == 0)
		cells[ROW] = bench_case_text(subject);
	if (result->rounds > 1 && result->median > 0)
		cells[SPREAD] =
			bench_text("%.0f%%", 100 * (result->most - result->least) / result->median);
	if (!isnan(result->speedup))
		cells[RATIO] = ratio_text(subject, side);
	if (target)
		cells[TARGET] = target_text(target, unit);
	print_line(cells);
}

void bench_table_add(const struct bench_case *subject)
{
	for (size_t side = 0; side < subject->side_count; side++)
		print_side(subject, side);
	fflush(stdout);
}

static bool begins_row(const struct bench_plan *plan, size_t index)
{
	return index == 0 || plan->cases[index].row != plan->cases[index - 1].row;
}

void bench_table_end(const struct bench_plan *plan, const struct bench_tally *tally)
{
	double load = bench_other_load();

	printf("\nTargets met: %zu of %zu.\n", tally->met,
	       tally->met + tally->missed + tally->unmeasured);
	if (!isnan(load))
		printf("Other programs used %.2f cores meanwhile%s.\n", load,
		       load > LOAD_QUIET ? ", so these figures are disturbed" : "");
	for (size_t i = 0; i < plan->count; i++) {
		const struct bench_case *subject = &plan->cases[i];

		for (size_t side = 0; side < subject->side_count; side++)
			if (begins_row(plan, i) && subject->results[side].missing)
				printf("Skipped %s in %s: %s.\n", subject->row->sides[side].name,
				       subject->row->name, subject->results[side].missing);
	}
}

static void print_params(const struct bench_row *row)
{
	bool any = false;

	for (enum bench_param param = 0; param < BENCH_PARAMS; param++) {
		const struct bench_values *values = &row->params[param];

		if (!values->count)
			continue;
		printf("%*s --%s", any ? 0 : columns[ROW].width + 1, "", bench_param_names[param]);
		for (size_t i = 0; i < values->count; i++)
			printf("%c%s", i ? ',' : ' ',
			       bench_value_text(param, values->value[i]).text);
		any = true;
	}
	if (any)
		putchar('\n');
}

void bench_list_print(const struct bench_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		widen(ROW, plan->cases[i].row->name);
	for (size_t i = 0; i < plan->count; i++) {
		const struct bench_row *row = plan->cases[i].row;

		if (!begins_row(plan, i))
			continue;
		printf("%-*s  %s\n", columns[ROW].width, row->name, row->what);
		print_params(row);
	}
}
