/* SPDX-License-Identifier: MIT */
/* The ways in which results are shown. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "run/plan.h"

#include <stdio.h>

/* text.c */

/* Returned whole, so that it can be an argument. */
struct bench_text {
	char text[160];
};

extern const char *const bench_param_names[BENCH_PARAMS]; /* as their options are spelled */

struct bench_text bench_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* To three digits: "12.3 ns", "5.90 M/s", or "" for NAN. */
struct bench_text bench_figure_text(double figure, enum bench_unit unit);
struct bench_text bench_number_text(double number);
struct bench_text bench_value_text(enum bench_param param, int64_t value);
/* " processes=8 hold=1us": the parameters that vary, but for `except`, which may be BENCH_PARAMS.
 */
struct bench_text bench_params_text(const struct bench_case *subject, enum bench_param except);
struct bench_text bench_case_text(const struct bench_case *subject);

/* machine.c */

struct bench_machine {
	struct bench_text processor, kernel;
	int cores; /* that this process may use */
};

struct bench_machine bench_machine(void);

/* Call it before the trials, and again once all their processes are reaped. */
void bench_mark_load(void);
/* The cores that other programs used between those calls, on average, or NAN if unknown. */
double bench_other_load(void);

/* progress.c: a line on standard error, if that is a terminal. */

void bench_progress_set(size_t done, size_t cases);
void bench_progress_show(const struct bench_case *subject, size_t side);
void bench_progress_clear(void);

/* table.c: aligned Markdown, printed as the cases end. */

void bench_table_begin(const struct bench_plan *plan, int64_t rounds, int64_t duration);
void bench_table_add(const struct bench_case *subject);
void bench_table_end(const struct bench_plan *plan, const struct bench_tally *tally);
void bench_list_print(const struct bench_plan *plan);

/* json.c */

void bench_json_print(const struct bench_plan *plan, int64_t rounds, int64_t duration);

/* plot.c */

/* Exits at once, rather than after the run, if gnuplot or the directory is not to be had. */
void bench_plot_prepare(const char *directory);
bool bench_plot(const struct bench_plan *plan);

#endif
