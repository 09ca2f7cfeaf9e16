// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "companion.h"

struct short_text digest_text(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return short_text("%016" PRIx64, hash);
}

char *companion_name(const char *name, const char *role, const char *number)
{
	bool fits = strlen(name) + strlen(role) + strlen(number) <= SHMCOORD_NAME_MAX;

	return format_text("%s%s%s", fits ? name : digest_text(name).text, role, number);
}

bool has_role(const char *name, const char *role)
{
	const char *colon = strrchr(name, ':');
	size_t length = strlen(role);

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789.")])
		return false;
	return (size_t)(colon - name) >= length && strncmp(colon + 1 - length, role, length) == 0;
}

bool is_companion(const char *name)
{
	return has_role(name, ROLE_LEDGER) || has_role(name, ROLE_LOAN);
}
