/* SPDX-License-Identifier: MIT */
#include "require.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local bool runner_thread;
static char context[256];

void set_runner_thread(bool is_runner)
{
	runner_thread = is_runner;
}

void set_context(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(context, sizeof(context), format, arguments);
	va_end(arguments);
}

void fail_at(const char *file, int line, const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	(void)fprintf(stderr, "%s:%d: %s\n  in: process %d %s\n  last error: %s\n", file, line,
		      message, getpid(), context, shmcoord_last_error());
	if (runner_thread)
		_fail(file, line);
	_exit(EXIT_FAILURE);
}

void skip_because(const char *reason)
{
	print_message("skipped: %s\n", reason);
	skip();
	abort();
}

void fail_range_at(const char *file, int line, const char *text, int64_t value, int64_t low,
		   int64_t high)
{
	if (low == high)
		fail_at(file, line, "%s is %" PRId64 ", not %" PRId64, text, value, low);
	fail_at(file, line, "%s is %" PRId64 ", not from %" PRId64 " to %" PRId64, text, value, low,
		high);
}

void require_text_at(const char *file, int line, const char *text, const char *expected)
{
	if (!text || strcmp(text, expected) != 0)
		fail_at(file, line, "got \"%s\", not \"%s\"", text ? text : "(null)", expected);
}

void require_mention_at(const char *file, int line, const char *words)
{
	if (!strcasestr(shmcoord_last_error(), words))
		fail_at(file, line, "the last error does not mention \"%s\"", words);
}
