/* SPDX-License-Identifier: MIT */
/* Two SVG plots for a row: throughput against processes, and latency against percentile. */
#include "report/report.h"

#include "trial/process.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The cases of one row. Processes vary fastest among them. */
struct span {
	const struct bench_case *first, *end;
};

struct chart {
	const char *name;
	const char *axes;
	/* Writes the points of the curve that begins at this case, if there is one. */
	bool (*write_curve)(FILE *script, struct span span, const struct bench_case *from,
			    size_t side);
	enum bench_param across; /* the parameter that a curve spans, or BENCH_PARAMS */
};

static char *gnuplot;
static int plots;

void bench_plot_prepare(const char *directory)
{
	gnuplot = bench_find_program("gnuplot");
	if (!gnuplot)
		errx(1, "--plot needs gnuplot, which is not installed");
	if ((mkdir(directory, 0777) < 0 && errno != EEXIST) || access(directory, W_OK) < 0 ||
	    (plots = open(directory, O_DIRECTORY | O_CLOEXEC)) < 0)
		err(1, "cannot write plots to %s", directory);
}

static bool on_one_curve(const struct bench_case *a, const struct bench_case *b)
{
	for (size_t i = 0; i < BENCH_PARAMS; i++)
		if (i != BENCH_PROCESSES && a->param[i] != b->param[i])
			return false;
	return true;
}

static bool write_throughput(FILE *script, struct span span, const struct bench_case *from,
			     size_t side)
{
	bool any = false;

	if (from->row->unit != BENCH_PER_SECOND || !from->varied[BENCH_PROCESSES] ||
	    (from > span.first && on_one_curve(from - 1, from)))
		return false;
	for (const struct bench_case *at = from; at < span.end && on_one_curve(from, at); at++) {
		if (!at->results[side].rounds)
			continue;
		fprintf(script, "%" PRId64 " %g \"%" PRId64 "\"\n", at->param[BENCH_PROCESSES],
			at->results[side].median, at->param[BENCH_PROCESSES]);
		any = true;
	}
	return any;
}

static bool write_latency(FILE *script, struct span span, const struct bench_case *from,
			  size_t side)
{
	const double *latency = from->results[side].latency;

	(void)span;
	if (isnan(latency[BENCH_P50]))
		return false;
	for (size_t i = 0; i < BENCH_PERCENTILES; i++)
		fprintf(script, "%zu %g \"%s\"\n", i, fmax(latency[i], 1) / 1e9,
			bench_percentile_names[i]);
	return true;
}

static const struct chart charts[] = {
	{"throughput",
	 "set logscale x 2; set xlabel 'processes'\n"
	 "set yrange [0:*]; set ylabel 'operations a second'; set format y '%.1s %c'\n",
	 write_throughput, BENCH_PROCESSES},
	{"latency", "set logscale y; set ylabel 'latency'; set format y '%.0s %cs'\n",
	 write_latency, BENCH_PARAMS},
};

/* Returns how many curves it has. A side keeps its colour, and a case its marker. */
static size_t write_script(FILE *script, const struct chart *chart, struct span span)
{
	const struct bench_row *row = span.first->row;
	size_t curves = 0;

	fprintf(script,
		"set terminal svg size 960,540 noenhanced background 'white'\n"
		"set title \"%s: %s\"; set grid; set key outside right top\n%scurves = ''\n",
		row->name, row->what, chart->axes);
	for (const struct bench_case *at = span.first; at < span.end; at++) {
		for (size_t side = 0; side < at->side_count; side++) {
			bool drawn;

			fprintf(script, "$curve%zu << END\n", curves);
			drawn = chart->write_curve(script, span, at, side);
			fputs("END\n", script);
			if (!drawn)
				continue;
			fprintf(script,
				"curves = curves . '$curve%zu using 1:2:xtic(3) with linespoints "
				"linewidth 2 linecolor %zu pointtype %td title \"%s%s\", '\n",
				curves++, side + 1, 4 + (at - span.first), row->sides[side].name,
				bench_params_text(at, chart->across).text);
		}
	}
	fputs("eval 'plot ' . curves\n", script);
	return curves;
}

static bool run_gnuplot(FILE *script, const char *name)
{
	int status = -1,
	    picture = openat(plots, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	pid_t child;

	if (picture < 0) {
		warn("cannot write %s", name);
		return false;
	}
	if (fseek(script, 0, SEEK_SET) == 0) {
		child = bench_try_spawn(BENCH_ARGV(gnuplot, "--default-settings"), fileno(script),
					picture);
		if (child > 0)
			waitpid(child, &status, 0);
	}
	close(picture);
	if (status != 0)
		warnx("gnuplot could not draw %s", name);
	return status == 0;
}

static bool draw(const struct chart *chart, struct span span)
{
	struct bench_text name = bench_text("%s-%s.svg", span.first->row->name, chart->name);
	FILE *script = tmpfile();
	bool drawn;

	if (!script)
		err(1, "cannot make a temporary file");
	for (char *slash; (slash = strchr(name.text, '/'));)
		*slash = '-';
	drawn = write_script(script, chart, span) == 0 || run_gnuplot(script, name.text);
	fclose(script);
	return drawn;
}

bool bench_plot(const struct bench_plan *plan)
{
	const struct bench_case *end = plan->cases + plan->count;

	for (struct span span = {plan->cases, plan->cases}; span.first < end;
	     span.first = span.end) {
		while (span.end < end && span.end->row == span.first->row)
			span.end++;
		for (size_t i = 0; i < COUNT_OF(charts); i++)
			if (!draw(&charts[i], span))
				return false;
	}
	return true;
}
