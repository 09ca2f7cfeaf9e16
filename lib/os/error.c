// SPDX-License-Identifier: MIT
#include "os/error.h"

#include <shmcoord.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char buffer[1024];
static _Thread_local const char *sentence;

void sc_explain(int cause, const char *format, ...)
{
	int saved = errno;
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(buffer, sizeof(buffer), format, arguments);
	va_end(arguments);
	if (cause != 0 && length >= 0 && (size_t)length < sizeof(buffer)) {
		errno = cause;
		(void)snprintf(buffer + length, sizeof(buffer) - (size_t)length, ": %m");
	}
	sentence = buffer;
	errno = saved;
}

void sc_explain_static(const char *text)
{
	sentence = text;
}

const char *shmcoord_last_error(void)
{
	return sentence ? sentence : "";
}
