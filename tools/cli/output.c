// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"

#define DEFAULT_COLUMNS 80

bool output_is_terminal(void)
{
	static int known = -1;

	if (known < 0)
		known = isatty(STDOUT_FILENO);
	return known;
}

bool terminal_is_dumb(void)
{
	const char *terminal = getenv("TERM");

	return terminal && strcmp(terminal, "dumb") == 0;
}

const char *style(enum style which)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m",
		[STYLE_BOLD] = "\033[1m",
		[STYLE_DIM] = "\033[2m",
		[STYLE_WARNING] = "\033[33m",
	};

	if (!output_is_terminal() || terminal_is_dumb())
		return "";
	const char *no_color = getenv("NO_COLOR");
	return no_color && *no_color ? "" : sequences[which];
}

size_t terminal_columns(int fd)
{
	struct winsize window;

	if (ioctl(fd, TIOCGWINSZ, &window) != 0)
		return SIZE_MAX;
	return window.ws_col ? window.ws_col : DEFAULT_COLUMNS;
}

int output_flush(void)
{
	static int status = STATUS_DONE;

	/* After a failure inside printf(), the cause is still in errno. */
	if (status != STATUS_DONE || (fflush(stdout) == 0 && !ferror(stdout)))
		return status;
	if (errno == EPIPE)
		status = STATUS_SIGNALLED + SIGPIPE;
	else
		status = fail("cannot write to standard output: %s", strerror(errno));
	return status;
}
