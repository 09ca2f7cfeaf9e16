/* SPDX-License-Identifier: MIT */
/* Running a command under a hold, from the start of the wrapper to its exit. */
#include "peers/tool.h"

#include <stdlib.h>
#include <unistd.h>

static void ours_run(struct bench_trial *trial)
{
	bench_time_command(trial, BENCH_TOOL("run", "x", "--", "true"));
}

static void time_program(struct bench_trial *trial, const char *argv[])
{
	char *path = bench_find_program(argv[0]);

	BENCH_CHECK(path != NULL);
	argv[0] = path;
	bench_time_command(trial, argv);
	free(path);
}

static void flock_run(struct bench_trial *trial)
{
	time_program(trial, (const char *[]){"flock", "x", "true", NULL});
}

static void gnu_sem_run(struct bench_trial *trial)
{
	/* It keeps files in each of these, and reads the user's settings from some. */
	static const char *const places[] = {"HOME", "PARALLEL_HOME", "TMPDIR", "XDG_CACHE_HOME",
					     "XDG_CONFIG_HOME"};
	char *here = get_current_dir_name();

	BENCH_CHECK(here != NULL);
	for (size_t i = 0; i < COUNT_OF(places); i++)
		BENCH_SYS(setenv(places[i], here, 1));
	free(here);
	time_program(trial, (const char *[]){"sem", "--fg", "--id", "x", "true", NULL});
}

const struct bench_row bench_command_rows[] = {
	{
		.name = "command/run",
		.what = "shmcoord run x -- true",
		.time_scale = 2,
		.sides = {{"shmcoord", .run = ours_run, .needs = &bench_tool},
			  {"flock", .run = flock_run, .target = {BENCH_TIMES_SLOWER, 1.25},
			   .program = "flock"},
			  {"GNU sem", .run = gnu_sem_run, .program = "sem"}},
	},
	{0},
};
