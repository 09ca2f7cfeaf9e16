// SPDX-License-Identifier: MIT
#include "os/flag.h"

#include "os/error.h"

#include <sys/eventfd.h>
#include <unistd.h>

int sc_flag_open(void)
{
	int flag = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return flag >= 0 ? flag : sc_fail_errno("cannot make a descriptor for completions");
}

void sc_flag_close(int flag)
{
	if (flag >= 0)
		(void)close(flag);
}

void sc_flag_raise(int flag)
{
	(void)eventfd_write(flag, 1);
}

bool sc_flag_lower(int flag)
{
	eventfd_t count = 0;
	return eventfd_read(flag, &count) == 0;
}
