// SPDX-License-Identifier: MIT
/* One object in detail: its line of the list, above what `status NAME` prints. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "status/cycles.h"
#include "status/status.h"
#include "view.h"

#define DETAIL_TOP (BODY_TOP + 2)
#define SCROLL_MAX 30000 /* ncurses counts a pad's lines in a short */

void detail_refresh(struct view *view)
{
	const struct shmcoord_snapshot *snapshot = view->board->snapshot;
	const struct shmcoord_object_info *object = snapshot_find(snapshot, view->chosen);
	FILE *terminal = stdout;
	size_t size = 0;

	free(view->detail);
	/* glibc allows the assignment, and ncurses keeps a stream of its own. */
	stdout = allocated(open_memstream(&view->detail, &size));
	if (object) {
		struct survey survey = survey_take(view->segment, snapshot, object);

		object_print(object, true);
		cycles_print(survey.cycles);
		survey_free(&survey);
	} else {
		print_safe("'%s' is gone.\n", view->chosen);
	}
	(void)fclose(stdout);
	stdout = terminal;
}

/* Outside text was made safe, so every escape is one of style()'s. Returns its length. */
static size_t apply_style(WINDOW *pad, const char *text)
{
	const attr_t attributes[] = {
		[STYLE_PLAIN] = A_NORMAL,
		[STYLE_BOLD] = A_BOLD,
		[STYLE_DIM] = A_DIM,
		[STYLE_WARNING] = COLOR_PAIR(COLOUR_WARNING),
	};

	for (enum style which = 0; which < COUNT_OF(attributes); which++) {
		size_t length = strlen(style(which));

		if (length && strncmp(text, style(which), length) == 0) {
			wattr_set(pad, attributes[which], (short)PAIR_NUMBER(attributes[which]),
				  NULL);
			return length;
		}
	}
	return 1;
}

/* Writes until the pad is full. Long lines wrap. */
static void fill_pad(WINDOW *pad, const char *text)
{
	for (int line_start = 0; *text && getcury(pad) < getmaxy(pad) - 1;) {
		size_t length = strcspn(text, "\033\n");

		waddnstr(pad, text, (int)length);
		text += length;
		if (*text == '\033') {
			text += apply_style(pad, text);
		} else if (*text == '\n') {
			/* A line that filled its last column has moved on already. */
			if (getcurx(pad) > 0 || getcury(pad) == line_start)
				waddch(pad, '\n');
			line_start = getcury(pad);
			text++;
		}
	}
}

void draw_detail(struct view *view)
{
	const struct board *board = view->board;
	int lines = LINES - 1 - DETAIL_TOP;

	if (view->cursor < board->shown_count &&
	    strcmp(board->shown[view->cursor]->object->name, view->chosen) == 0)
		draw_row(view, board->shown[view->cursor], BODY_TOP, false);
	if (lines <= 0)
		return;
	view->scroll = MIN(MAX(view->scroll, 0), SCROLL_MAX);
	WINDOW *pad = allocated(newpad(view->scroll + lines + 1, COLS));
	fill_pad(pad, view->detail);
	view->scroll = MIN(view->scroll, MAX(getcury(pad) - lines, 0));
	copywin(pad, stdscr, view->scroll, 0, DETAIL_TOP, 0, LINES - 2, COLS - 1, FALSE);
	delwin(pad);
}
