/* SPDX-License-Identifier: MIT */
/* What is on the screen, and drawing it. */
#ifndef TOOL_VIEW_H
#define TOOL_VIEW_H

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "board.h"

#define BODY_TOP 3 /* lines above the list; one more is below it */

enum colour {
	COLOUR_NONE,
	COLOUR_CALM,
	COLOUR_WARNING
};

struct view {
	struct board *board;
	struct shmcoord *segment;
	char *trouble; /* why the last sample failed, or NULL */
	size_t cursor; /* in board->shown */
	size_t first;  /* the first of those that is in sight */
	char *chosen;  /* the name that the cursor follows, once it has been moved */
	bool typing;   /* keys go to the filter */
	char *detail;  /* what `status` says of the chosen object; NULL while the list shows */
	int scroll;    /* lines of it that are above the screen */
	bool unicode;
};

/* list.c */
/* Puts text from outside, made safe and cut to `width` columns. */
__attribute__((format(printf, 4, 5))) void draw_text(int y, int x, int width, const char *format,
						     ...);
void draw_summary(const struct view *view);
void draw_headings(const struct view *view);
void draw_row(const struct view *view, const struct row *row, int y, bool chosen);
void draw_list(struct view *view);

/* detail.c */
void detail_refresh(struct view *view);
void draw_detail(struct view *view);

static inline int body_lines(void)
{
	return LINES > BODY_TOP + 1 ? LINES - BODY_TOP - 1 : 1;
}

#endif
