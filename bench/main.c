/* SPDX-License-Identifier: MIT */
/* shmcoord-bench: times the library beside its peers. */
#include "options.h"
#include "report/report.h"
#include "run/supervisor.h"
#include "trial/crowd.h"

#include <err.h>
#include <stdlib.h>

static void refuse_unused_params(const struct bench_options *options, const struct bench_plan *plan)
{
	for (size_t param = 0; param < BENCH_PARAMS; param++) {
		bool unused = options->given[param].count > 0;

		for (size_t i = 0; i < plan->count; i++)
			unused &= !plan->cases[i].varied[param];
		if (unused)
			errx(BENCH_STATUS_USAGE,
			     "none of these rows takes --%s; --list shows which do",
			     bench_param_names[param]);
	}
}

static void measure(const struct bench_options *options, const struct bench_plan *plan)
{
	bench_supervisor_start(options->directory);
	bench_calibrate();
	bench_mark_load();
	if (!options->json)
		bench_table_begin(plan, options->rounds, options->duration);
	for (size_t i = 0; i < plan->count; i++) {
		struct bench_case *subject = &plan->cases[i];

		bench_progress_set(i, plan->count);
		bench_measure(subject, (unsigned)options->rounds, options->duration,
			      bench_progress_show);
		bench_progress_clear();
		if (bench_interrupted())
			break;
		if (!options->json)
			bench_table_add(subject);
		if (*subject->failure)
			warnx("%s failed: %s", bench_case_text(subject).text, subject->failure);
	}
	bench_supervisor_stop();
	bench_mark_load();
}

static bool report(const struct bench_options *options, const struct bench_plan *plan)
{
	struct bench_tally tally = bench_tally(plan);

	if (options->json)
		bench_json_print(plan, options->rounds, options->duration);
	else
		bench_table_end(plan, &tally);
	if (options->plot_directory && !bench_plot(plan))
		return false;
	if (options->strict && tally.missed + tally.unmeasured) {
		warnx("targets missed: %zu; not measured: %zu", tally.missed, tally.unmeasured);
		return false;
	}
	return !tally.failed;
}

int main(int argc, char **argv)
{
	struct bench_options options = bench_parse_options(argc, argv);
	struct bench_plan plan = bench_plan(options.patterns, options.given);
	bool succeeded = true;

	if (options.list) {
		bench_list_print(&plan);
	} else {
		refuse_unused_params(&options, &plan);
		if (options.plot_directory)
			bench_plot_prepare(options.plot_directory);
		measure(&options, &plan);
		succeeded = report(&options, &plan);
	}
	free(plan.cases);
	if (fflush(stdout) != 0 || ferror(stdout))
		errx(1, "cannot write to standard output");
	return succeeded ? 0 : 1;
}
