/* SPDX-License-Identifier: MIT */
#include "report/report.h"

#include <sched.h>
#include <sys/utsname.h>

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
