/* SPDX-License-Identifier: MIT */
#include "report/report.h"

#include <sys/ioctl.h>
#include <unistd.h>

static size_t cases_done, cases_in_all;

/* Writes over the whole line, which needs no escape sequence. */
static void draw(const char *text)
{
	struct winsize window;
	int width;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0)
		return;
	width = (window.ws_col ? window.ws_col : 80) - 1;
	fprintf(stderr, "\r%-*.*s\r", width, width, text);
}

void bench_progress_set(size_t done, size_t cases)
{
	cases_done = done;
	cases_in_all = cases;
}

void bench_progress_show(const struct bench_case *subject, size_t side)
{
	struct bench_text line =
		bench_text("[%zu/%zu] %s, round %u: %s", cases_done + 1, cases_in_all,
			   bench_case_text(subject).text, subject->results[side].rounds + 1,
			   subject->row->sides[side].name);

	draw(line.text);
}

void bench_progress_clear(void)
{
	draw("");
}
