// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"

void *allocated(void *memory)
{
	if (!memory) {
		(void)fputs("shmcoord: out of memory\n", stderr);
		_exit(STATUS_FAILED);
	}
	return memory;
}

char *format_text_v(const char *format, va_list values)
{
	char *text = NULL;

	return allocated(vasprintf(&text, format, values) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *text = format_text_v(format, values);
	va_end(values);
	return text;
}

void note_v(const char *format, va_list values)
{
	char *safe = safe_text_v(format, values);

	(void)fprintf(stderr, "shmcoord: %s\n", safe);
	free(safe);
}

void note(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	note_v(format, values);
	va_end(values);
}

int fail(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	note_v(format, values);
	va_end(values);
	return STATUS_FAILED;
}
