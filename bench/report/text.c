/* SPDX-License-Identifier: MIT */
#include "report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

const char *const bench_param_names[BENCH_PARAMS] = {
	[BENCH_PROCESSES] = "processes", [BENCH_THREADS] = "threads",
	[BENCH_PERMITS] = "permits",     [BENCH_RECORD_SIZE] = "record-size",
	[BENCH_HOLD] = "hold",           [BENCH_WORK] = "work",
};

/* Each unit in steps of a thousand. */
#define SCALES 4
static const char *const scales[][SCALES] = {
	[BENCH_NANOSECONDS] = {" ns", " us", " ms", " s"},
	[BENCH_PER_SECOND] = {"/s", " k/s", " M/s", " G/s"},
	[BENCH_PERCENT_OF_CORE] = {"%"},
	[BENCH_WAKEUPS_PER_SECOND] = {"/s", " k/s"},
};

struct bench_text bench_text(const char *format, ...)
{
	struct bench_text result;
	va_list values;

	va_start(values, format);
	vsnprintf(result.text, sizeof(result.text), format, values);
	va_end(values);
	return result;
}

struct bench_text bench_number_text(double number)
{
	double size = fabs(number);

	return bench_text("%.*f", (size < 9.995) + (size < 99.95), number);
}

struct bench_text bench_figure_text(double figure, enum bench_unit unit)
{
	size_t scale = 0;

	if (isnan(figure))
		return (struct bench_text){""};
	for (; fabs(figure) >= 999.5 && scale + 1 < SCALES && scales[unit][scale + 1]; scale++)
		figure /= 1000;
	return bench_text("%s%s", bench_number_text(figure).text, scales[unit][scale]);
}

struct bench_text bench_value_text(enum bench_param param, int64_t value)
{
	size_t scale = 0;

	if (param == BENCH_RECORD_SIZE && value % 1024 == 0)
		return bench_text("%" PRId64 "K", value / 1024);
	if ((param != BENCH_HOLD && param != BENCH_WORK) || value == 0)
		return bench_text("%" PRId64, value);
	for (; value % 1000 == 0 && scale + 1 < SCALES; scale++)
		value /= 1000;
	return bench_text("%" PRId64 "%s", value, scales[BENCH_NANOSECONDS][scale] + 1);
}

struct bench_text bench_params_text(const struct bench_case *subject, enum bench_param except)
{
	struct bench_text all = {""};

	for (enum bench_param param = 0; param < BENCH_PARAMS; param++)
		if (subject->varied[param] && param != except)
			all = bench_text("%s %s=%s", all.text, bench_param_names[param],
					 bench_value_text(param, subject->param[param]).text);
	return all;
}

struct bench_text bench_case_text(const struct bench_case *subject)
{
	return bench_text("%s%s", subject->row->name,
			  bench_params_text(subject, BENCH_PARAMS).text);
}
