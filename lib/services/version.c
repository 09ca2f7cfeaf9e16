// SPDX-License-Identifier: MIT
#include <shmcoord.h>

const char *shmcoord_version(void)
{
	return PACKAGE_VERSION;
}
