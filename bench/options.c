/* SPDX-License-Identifier: MIT */
#include "options.h"

#include "cli/measure.h"
#include "peers/tool.h"
#include "run/plan.h"

#include <argp.h>
#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct range {
	const char *(*read)(const char *text, int64_t *out);
	int64_t least, most;
	const char *in_words;
};

static const struct range param_ranges[BENCH_PARAMS] = {
	[BENCH_PROCESSES] = {read_number, 1, 4000, "1 to 4000"},
	[BENCH_THREADS] = {read_number, 1, 256, "1 to 256"},
	[BENCH_PERMITS] = {read_number, 1, SHMCOORD_PERMITS_MAX, "1 to 1048576"},
	[BENCH_RECORD_SIZE] = {read_size, 8, 1 << 20, "8 bytes to 1 MiB"},
	[BENCH_HOLD] = {read_duration, 0, SHMCOORD_MS(100),
			"0 to 100ms (a bare number is seconds)"},
	[BENCH_WORK] = {read_duration, 0, SHMCOORD_MS(100),
			"0 to 100ms (a bare number is seconds)"},
};
static const struct range duration_range = {read_duration, SHMCOORD_MS(1), SHMCOORD_SEC(3600),
					    "1ms to 1h"};
static const struct range rounds_range = {read_number, 1, BENCH_ROUNDS_MAX, "1 to 100"};

enum key {
	KEY_PARAM = 256, /* plus the parameter */
	KEY_JSON = KEY_PARAM + BENCH_PARAMS,
	KEY_PLOT,
	KEY_STRICT,
	KEY_DIR,
	KEY_TOOL
};

const char *argp_program_version = "shmcoord-bench " PACKAGE_VERSION;

/* The parameters come first, in their own order. */
static const struct argp_option table[] = {
	{"processes", KEY_PARAM + BENCH_PROCESSES, "N,...", 0, "processes that contend", 1},
	{"threads", KEY_PARAM + BENCH_THREADS, "N,...", 0, "threads in each of them", 1},
	{"permits", KEY_PARAM + BENCH_PERMITS, "N,...", 0, "the semaphore's limit", 1},
	{"record-size", KEY_PARAM + BENCH_RECORD_SIZE, "SIZE,...", 0, "bytes in a record", 1},
	{"hold", KEY_PARAM + BENCH_HOLD, "TIME,...", 0, "work inside each hold", 1},
	{"work", KEY_PARAM + BENCH_WORK, "TIME,...", 0, "work between two holds", 1},
	{"duration", 'd', "TIME", 0, "how long one trial measures (default 100ms)", 2},
	{"rounds", 'r', "N", 0, "trials of each side (default 5)", 2},
	{"list", 'l', NULL, 0, "list the rows and their parameters, and run nothing", 3},
	{"json", KEY_JSON, NULL, 0, "print JSON rather than a Markdown table", 3},
	{"plot", KEY_PLOT, "DIR", 0, "also draw SVG plots into DIR, with gnuplot", 3},
	{"strict", KEY_STRICT, NULL, 0, "fail if a target is missed or its peer is skipped", 3},
	{"dir", KEY_DIR, "DIR", 0, "where to put the segments (default /dev/shm)", 4},
	{"tool", KEY_TOOL, "PATH", 0, "the shmcoord command to time", 4},
	{0},
};

__attribute__((format(printf, 1, 2))) static _Noreturn void usage_error(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vwarnx(format, values);
	va_end(values);
	fputs("Try 'shmcoord-bench --help'.\n", stderr);
	exit(BENCH_STATUS_USAGE);
}

static int64_t read_value(const char *option, const struct range *range, const char *text)
{
	int64_t value = 0;
	const char *fault = range->read(text, &value);

	if (fault)
		usage_error("--%s: cannot read '%s': %s", option, text, fault);
	if (value < range->least || value > range->most)
		usage_error("--%s: '%s' is not from %s", option, text, range->in_words);
	return value;
}

static void read_list(enum bench_param param, char *list, struct bench_values *values)
{
	const char *option = table[param].name;

	values->count = 0;
	while (list) {
		int64_t value = read_value(option, &param_ranges[param], strsep(&list, ","));

		if (values->count == BENCH_VALUES_MAX)
			usage_error("--%s takes at most %d values", option, BENCH_VALUES_MAX);
		values->value[values->count++] = value;
	}
}

static error_t read_option(int key, char *text, struct argp_state *state)
{
	struct bench_options *options = state->input;

	switch (key) {
	case 'd':
		options->duration = read_value("duration", &duration_range, text);
		break;
	case 'r':
		options->rounds = read_value("rounds", &rounds_range, text);
		break;
	case 'l':
		options->list = true;
		break;
	case KEY_JSON:
		options->json = true;
		break;
	case KEY_PLOT:
		options->plot_directory = text;
		break;
	case KEY_STRICT:
		options->strict = true;
		break;
	case KEY_DIR:
		options->directory = text;
		break;
	case KEY_TOOL:
		free(bench_tool_path);
		bench_tool_path = realpath(text, NULL);
		if (!bench_tool_path)
			usage_error("--tool: %s: %s", text, strerror(errno));
		break;
	default:
		if (key < KEY_PARAM || key >= KEY_PARAM + BENCH_PARAMS)
			return ARGP_ERR_UNKNOWN;
		read_list((enum bench_param)(key - KEY_PARAM), text,
			  &options->given[key - KEY_PARAM]);
	}
	return 0;
}

struct bench_options bench_parse_options(int argc, char **argv)
{
	static const struct argp parser = {
		.options = table,
		.parser = read_option,
		.args_doc = "[ROW]...",
		.doc = "Time shmcoord beside its peers on this machine.\v"
		       "A ROW is a name such as mutex/pair, either half of one, or a glob; with "
		       "none, all "
		       "rows run. A list of values replaces those of each row that has the "
		       "parameter. "
		       "Times read like 200ns or 1.5ms, and sizes like 64K.\n\n"
		       "Exit status: 0 done; 1 a wrong result or another failure; 2 wrong usage.",
	};
	struct bench_options options = {
		.duration = SHMCOORD_MS(100), .rounds = 5, .directory = "/dev/shm"};
	int first_pattern = argc;

	argp_err_exit_status = BENCH_STATUS_USAGE;
	argp_parse(&parser, argc, argv, 0, &first_pattern, &options);
	options.patterns = argv + first_pattern;
	for (char **pattern = options.patterns; *pattern; pattern++)
		if (!bench_pattern_is_known(*pattern))
			usage_error("no row is called '%s'; --list shows them", *pattern);
	return options;
}
