// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "cli.h"
#include "measure.h"

int parse_duration(const char *what, const char *text, int64_t *nanoseconds)
{
	const char *fault = read_duration(text, nanoseconds);

	if (fault)
		return usage_error("%s: '%s' is not a duration like 500ms, 1.5s or 1h30m: %s", what,
				   text, fault);
	return STATUS_DONE;
}

int parse_size(const char *what, const char *text, int64_t *bytes)
{
	const char *fault = read_size(text, bytes);

	if (fault)
		return usage_error("%s: '%s' is not a size like 64K or 4MiB: %s", what, text,
				   fault);
	return STATUS_DONE;
}

int parse_number(const char *what, const char *text, int64_t min, int64_t max, int64_t *out)
{
	const char *fault = read_number(text, out);

	if (fault)
		return usage_error("%s: '%s' is not a whole number: %s", what, text, fault);
	if (*out < min || *out > max)
		return usage_error("%s: %" PRId64 " is not between %" PRId64 " and %" PRId64, what,
				   *out, min, max);
	return STATUS_DONE;
}
