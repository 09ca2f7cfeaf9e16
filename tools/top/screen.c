// SPDX-License-Identifier: MIT
/* The live view's loop and keys. */
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "view.h"

#define ESCAPE 27
#define DELETE 127
#define ESCAPE_DELAY_MS 50
#define FAR 1000000   /* lines: past either end */
#define REST_FACTOR 4 /* sampling takes at most a fifth of the time */

static void choose(struct view *view, size_t index)
{
	free(view->chosen);
	view->chosen = allocated(strdup(view->board->shown[index]->object->name));
	view->cursor = index;
}

/* Keeps the cursor on its object when the rows have moved. */
static void follow_chosen(struct view *view)
{
	const struct board *board = view->board;

	for (size_t i = 0; view->chosen && i < board->shown_count; i++)
		if (strcmp(board->shown[i]->object->name, view->chosen) == 0)
			view->cursor = i;
	view->cursor = MIN(view->cursor, MAX(board->shown_count, 1) - 1);
}

static void rearrange(struct view *view)
{
	board_arrange(view->board);
	free(view->chosen);
	view->chosen = NULL;
	view->cursor = 0;
}

/* A segment that was destroyed or removed may come back, so it is then opened anew. */
static void sample(struct view *view)
{
	const struct shmcoord_options options = {.size = sizeof(options),
						 .flags = SHMCOORD_READ_ONLY};

	if (view->trouble || view->board->snapshot->orphaned)
		segment_close();
	int result = segment_try_open(&options, &view->segment);
	if (result == 0)
		result = board_sample(view->board, view->segment);
	free(view->trouble);
	view->trouble = result < 0 ? allocated(strdup(shmcoord_last_error())) : NULL;
	follow_chosen(view);
	if (view->detail)
		detail_refresh(view);
}

static void draw_keys(const struct view *view)
{
	const struct board *board = view->board;
	struct short_text place = short_text("%zu/%zu", MIN(view->cursor + 1, board->shown_count),
					     board->shown_count);
	int room = COLS - (int)strlen(place.text) - 1;

	attrset(A_REVERSE);
	mvhline(LINES - 1, 0, ' ' | A_REVERSE, COLS);
	if (view->typing)
		draw_text(LINES - 1, 0, room, "Enter keep  Esc clear  filter: %s_", board->filter);
	else if (view->detail)
		draw_text(LINES - 1, 0, room, "q quit  Esc back  Up/Down scroll");
	else
		draw_text(LINES - 1, 0, room,
			  "q quit  Enter detail  s sort: %s  r %s  / filter%s%s",
			  sort_key_names[board->sort], board->reversed ? "reversed" : "reverse",
			  board->filter[0] ? ": " : "", board->filter);
	mvaddstr(LINES - 1, room + 1, place.text);
	attrset(A_NORMAL);
}

static void draw(struct view *view)
{
	erase();
	draw_summary(view);
	draw_headings(view);
	if (view->detail)
		draw_detail(view);
	else
		draw_list(view);
	draw_keys(view);
	refresh();
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static bool is_backspace(int key)
{
	return key == KEY_BACKSPACE || key == DELETE || key == '\b';
}

/* The lines by which a key moves. */
static int motion_of(int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -MAX(body_lines() - 2, 1);
	case KEY_NPAGE:
	case ' ':
		return MAX(body_lines() - 2, 1);
	case KEY_HOME:
	case 'g':
		return -FAR;
	case KEY_END:
	case 'G':
		return FAR;
	default:
		return 0;
	}
}

static void press_in_filter(struct view *view, int key)
{
	char *filter = view->board->filter;
	size_t length = strlen(filter);

	if (key == ESCAPE) {
		length = 0;
	} else if (is_backspace(key)) {
		/* A whole character of UTF-8. */
		while (length > 0 && (filter[--length] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UINT8_MAX && length < SHMCOORD_NAME_MAX) {
		filter[length++] = (char)key;
	}
	filter[length] = '\0';
	view->typing = key != ESCAPE && !is_enter(key);
	rearrange(view);
}

static void press_in_detail(struct view *view, int key)
{
	view->scroll += motion_of(key);
	if (key == ESCAPE || key == KEY_LEFT || is_enter(key) || is_backspace(key)) {
		free(view->detail);
		view->detail = NULL;
	}
}

static void press_in_list(struct view *view, int key)
{
	struct board *board = view->board;
	int64_t target = (int64_t)view->cursor + motion_of(key);

	if (motion_of(key) && board->shown_count) {
		choose(view, MIN((size_t)MAX(target, 0), board->shown_count - 1));
	} else if ((is_enter(key) || key == KEY_RIGHT) && board->shown_count) {
		choose(view, view->cursor);
		view->scroll = 0;
		detail_refresh(view);
	} else if (key == 's' || key == 'r') {
		board->sort = (board->sort + (key == 's')) % SORT_KEY_COUNT;
		board->reversed = key == 'r' && !board->reversed;
		rearrange(view);
	} else if (key == '/') {
		view->typing = true;
	} else if (key == ESCAPE && board->filter[0]) {
		press_in_filter(view, key);
	}
}

/* Returns false to quit. */
static bool press(struct view *view, int key)
{
	if (key == KEY_RESIZE || key == ('L' & 0x1f)) {
		clearok(curscr, TRUE);
		if (view->detail)
			detail_refresh(view);
	} else if (view->typing) {
		press_in_filter(view, key);
	} else if (key == 'q' || key == 'Q') {
		return false;
	} else if (view->detail) {
		press_in_detail(view, key);
	} else {
		press_in_list(view, key);
	}
	return true;
}

static void watch(struct view *view, int64_t interval)
{
	int64_t next = deadline_after(interval);

	for (;;) {
		draw(view);
		timeout((int)MIN(deadline_left(next) / SHMCOORD_MS(1) + 1, INT32_MAX));
		int key = getch();
		/* After a hang-up that SIGHUP did not end, every read fails at once. */
		if (key == ERR ? !isatty(STDIN_FILENO) : !press(view, key))
			return;
		if (deadline_left(next) > 0)
			continue;
		int64_t start = deadline_after(0);
		sample(view);
		int64_t took = deadline_after(0) - start;
		next = deadline_after(MAX(interval - took, REST_FACTOR * took));
	}
}

static void prepare_terminal(void)
{
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);
	set_escdelay(ESCAPE_DELAY_MS);
	/* style() is empty under NO_COLOR. */
	if (*style(STYLE_WARNING) && start_color() == OK && use_default_colors() == OK) {
		init_pair(COLOUR_CALM, COLOR_GREEN, -1);
		init_pair(COLOUR_WARNING, COLOR_YELLOW, -1);
	}
}

int top_show(struct board *board, int64_t interval)
{
	struct view view = {.board = board};
	int status = segment_open(SHMCOORD_READ_ONLY, &view.segment);

	if (status == STATUS_DONE)
		status = status_of(board_sample(board, view.segment));
	if (status != STATUS_DONE)
		return status;
	(void)setlocale(LC_CTYPE, "");
	view.unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	SCREEN *screen = terminal_is_dumb() ? NULL : newterm(NULL, stdout, stdin);
	if (!screen)
		return fail("cannot draw on a terminal of type '%s'; set TERM, or use 'status'",
			    getenv("TERM") ? getenv("TERM") : "");
	prepare_terminal();
	watch(&view, interval);
	endwin();
	delscreen(screen);
	free(view.trouble);
	free(view.chosen);
	free(view.detail);
	return STATUS_DONE;
}
