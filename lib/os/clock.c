// SPDX-License-Identifier: MIT
#include "os/clock.h"

#include "os/error.h"
#include "os/process.h"

#include <stdlib.h>
#include <string.h>

// PROC_TIME_INIT_INO: the kernel fixes the inode of the initial time namespace.
#define HOST_TIME_NAMESPACE UINT64_C(0xeffffffa)

int sc_clock_namespace_offset(int64_t *out)
{
	*out = 0;
	uint64_t own = sc_process_namespace("time");
	if (own == 0 || own == HOST_TIME_NAMESPACE)
		return 0;
	// The file describes the namespace of this process's future children.
	if (own != sc_process_namespace("time_for_children"))
		return sc_fail(ENOTSUP, "cannot relate this process's clock to the host's after "
					"unshare(CLONE_NEWTIME); attach before it, or in a child");

	char text[256];
	if (sc_read_text("/proc/self/timens_offsets", text, sizeof(text)) < 0)
		return sc_fail_errno("cannot read /proc/self/timens_offsets");
	char *field = strstr(text, "monotonic");
	if (!field)
		return sc_fail(ENOTSUP, "/proc/self/timens_offsets has no monotonic offset");
	int64_t seconds = strtoll(field + strlen("monotonic"), &field, 10);
	*out = seconds * SC_SECOND + strtoll(field, NULL, 10);
	return 0;
}

void sc_clock_sleep(int64_t duration)
{
	struct timespec time = sc_timespec(duration);
	(void)clock_nanosleep(CLOCK_MONOTONIC, 0, &time, NULL);
}
