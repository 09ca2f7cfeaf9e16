// SPDX-License-Identifier: MIT
/* Loading ncurses would slow the start of every `run`, so the live view is a second program. */
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "board.h"

int top_show(struct board *board, int64_t interval)
{
	char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		return fail("cannot find this program's file: %s", strerror(errno));
	char *program = format_text("%s/shmcoord-top", dirname(self));
	execl(program, program, "--sort", sort_key_names[board->sort], "--interval",
	      short_text("%" PRId64 "ns", interval).text, segment_name ? "--segment" : NULL,
	      segment_name, NULL);
	int status = fail("cannot run %s, which draws the view: %s", program, strerror(errno));
	free(program);
	free(self);
	return status;
}
