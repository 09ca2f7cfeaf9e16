/* SPDX-License-Identifier: MIT */
#include "report/report.h"

#include "trial/timing.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The kernel counts in ticks, which say too little about a shorter run. */
#define LOAD_TIME_MIN SHMCOORD_SEC(1)

static struct load_mark {
	int64_t time;
	double busy_ticks; /* of all but this process and its children */
} marks[2];

struct bench_machine bench_machine(void)
{
	FILE *processors = fopen("/proc/cpuinfo", "re");
	struct bench_machine machine;
	struct utsname system;
	cpu_set_t allowed = {0};
	char line[256];

	uname(&system);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	machine.cores = CPU_COUNT(&allowed);
	machine.kernel = bench_text("%s %s", system.sysname, system.release);
	/* AArch64 gives no model name. */
	machine.processor = bench_text("%s", system.machine);
	if (!processors)
		return machine;
	while (fgets(line, sizeof(line), processors))
		if (sscanf(line, "model name : %127[ -~]", machine.processor.text) == 1)
			break;
	fclose(processors);
	return machine;
}

static double busy_ticks(void)
{
	FILE *file = fopen("/proc/stat", "re");
	char line[256], *field = line + strlen("cpu");
	double ticks = NAN;

	if (!file)
		return ticks;
	if (fgets(line, sizeof(line), file)) {
		ticks = 0;
		for (int i = 0; i < 3; i++) /* user, nice and system */
			ticks += strtod(field, &field);
	}
	fclose(file);
	return ticks;
}

void bench_mark_load(void)
{
	struct tms own;

	times(&own);
	marks[0] = marks[1];
	marks[1].time = bench_now();
	marks[1].busy_ticks = busy_ticks() - (double)(own.tms_utime + own.tms_stime +
						      own.tms_cutime + own.tms_cstime);
}

double bench_other_load(void)
{
	int64_t elapsed = marks[1].time - marks[0].time;
	double seconds = (marks[1].busy_ticks - marks[0].busy_ticks) / (double)sysconf(_SC_CLK_TCK);

	if (elapsed < LOAD_TIME_MIN)
		return NAN;
	return seconds < 0 ? 0 : seconds * 1e9 / (double)elapsed;
}
