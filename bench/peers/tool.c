/* SPDX-License-Identifier: MIT */
#include "peers/tool.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

char *bench_tool_path;

static char *beside_this_program(void)
{
	char self[PATH_MAX], path[PATH_MAX];

	if (!realpath("/proc/self/exe", self))
		return NULL;
	snprintf(path, sizeof(path), "%s/shmcoord", dirname(self));
	return realpath(path, NULL);
}

static const char *find_tool(void)
{
	if (!bench_tool_path)
		bench_tool_path = beside_this_program();
	if (!bench_tool_path)
		bench_tool_path = bench_find_program("shmcoord");
	return bench_tool_path ? NULL : "the shmcoord command was not found: give --tool";
}

const struct bench_facility bench_tool = {.start = find_tool};
