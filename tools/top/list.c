// SPDX-License-Identifier: MIT
/* The summary, and a line for each object. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "view.h"

#define KIND_WIDTH 9
#define BAR_WIDTH 12 /* with its brackets */
#define USED_WIDTH 9
#define WAIT_WIDTH 5
#define RATE_WIDTH 6
#define FIXED_WIDTH (KIND_WIDTH + BAR_WIDTH + USED_WIDTH + WAIT_WIDTH + RATE_WIDTH + 6)
#define NAME_WIDTH_MIN 10
#define NAME_WIDTH_MAX 48
#define LEVELS 7 /* full blocks would run into the line above */

/* Where the columns start. The name and the history share what the others leave. */
struct layout {
	int kind, bar, used, wait, rate, history;
};

static struct layout layout(void)
{
	struct layout at;

	at.kind = MIN(MAX((COLS - FIXED_WIDTH) * 11 / 20, NAME_WIDTH_MIN), NAME_WIDTH_MAX) + 1;
	at.bar = at.kind + KIND_WIDTH + 1;
	at.used = at.bar + BAR_WIDTH + 1;
	at.wait = at.used + USED_WIDTH + 1;
	at.rate = at.wait + WAIT_WIDTH + 1;
	at.history = at.rate + RATE_WIDTH + 1;
	return at;
}

void draw_text(int y, int x, int width, const char *format, ...)
{
	va_list values;

	width = MIN(width, COLS - x);
	if (width < (int)sizeof("..."))
		return;
	va_start(values, format);
	char *safe = safe_text_v(format, values);
	va_end(values);
	text_fit(safe, (size_t)width);
	mvaddstr(y, x, safe);
	free(safe);
}

/* At most four characters: "0.5", "120", "1.2k", "35M". */
static struct short_text amount_text(double amount)
{
	static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
	size_t unit = 0;

	for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		amount /= 1000;
	bool has_tenths = amount < 9.95 && (int)(amount * 10 + 0.5) % 10 != 0;
	return short_text("%.*f%s", has_tenths, amount, units[unit]);
}

static struct short_text used_text(const struct row *row)
{
	struct short_text used = amount_text((double)row->usage.used);

	if (row->object->journal)
		return size_text(row->usage.used);
	if (row->object->wheel && row->usage.capacity == 0)
		return used;
	return short_text("%s/%s", used.text, amount_text((double)row->usage.capacity).text);
}

void draw_summary(const struct view *view)
{
	const struct board *board = view->board;
	const struct shmcoord_snapshot *snapshot = board->snapshot;
	uint64_t waiting = 0;

	for (size_t i = 0; i < board->row_count; i++)
		waiting += board->rows[i].usage.waiting;
	attrset(A_BOLD);
	draw_text(0, 0, COLS, "%s", snapshot->path);
	attrset(view->trouble ? COLOR_PAIR(COLOUR_WARNING) : A_NORMAL);
	if (view->trouble)
		draw_text(1, 0, COLS, "%s", view->trouble);
	else
		draw_text(1, 0, COLS,
			  "%zu object%s, %zu attached, %" PRIu64 " waiting; %s used of %s%s",
			  board->row_count, board->row_count == 1 ? "" : "s",
			  snapshot->process_count, waiting, size_text(snapshot->memory).text,
			  size_text(snapshot->max_size).text,
			  snapshot->orphaned ? "; file removed" : "");
	attrset(A_NORMAL);
}

void draw_headings(const struct view *view)
{
	struct layout at = layout();
	const struct {
		const char *text;
		int x, width; /* aligned to the right in a width above 0 */
		enum sort_key key;
	} headings[] = {
		{"NAME", 0, 0, SORT_NAME},
		{"KIND", at.kind, 0, SORT_KIND},
		{"USAGE", at.bar, 0, SORT_USAGE},
		{"USED", at.used, USED_WIDTH, SORT_KEY_COUNT},
		{"WAIT", at.wait, WAIT_WIDTH, SORT_WAITING},
		{"RATE/s", at.rate, RATE_WIDTH, SORT_RATE},
		{"HISTORY", at.history, 0, SORT_KEY_COUNT},
	};

	for (size_t i = 0; i < COUNT_OF(headings); i++) {
		attrset(headings[i].key == view->board->sort ? A_BOLD | A_UNDERLINE : A_DIM);
		draw_text(BODY_TOP - 1, headings[i].x, COLS, "%*s", headings[i].width,
			  headings[i].text);
	}
	attrset(A_NORMAL);
}

/* Rounds a share of `steps` so that only nothing looks empty, and only all looks full. */
static int steps_of(double share, int steps)
{
	if (share <= 0 || share >= 1)
		return share <= 0 ? 0 : steps;
	return MIN(MAX((int)(share * steps + 0.5), 1), steps - 1);
}

static void draw_cell(int y, int x, wchar_t glyph, bool contended)
{
	attrset(COLOR_PAIR(contended ? COLOUR_WARNING : COLOUR_CALM));
	mvaddnwstr(y, x, &glyph, 1);
}

static void draw_bar(const struct view *view, const struct row *row, int y, int x)
{
	int filled = steps_of(row_fullness(row), BAR_WIDTH - 2);

	attrset(A_DIM);
	mvaddch(y, x, '[');
	mvaddch(y, x + BAR_WIDTH - 1, ']');
	for (int i = 0; i < filled; i++)
		draw_cell(y, x + 1 + i, view->unicode ? L'■' : L'#', row->usage.waiting > 0);
}

/* The newest sample is on the right. Holds too short for a sample to catch leave the lowest mark.
 */
static void draw_history(const struct view *view, const struct row *row, int y, int x)
{
	const wchar_t *glyphs = view->unicode ? L" ▁▂▃▄▅▆▇" : L" _.:-=+#";
	int width = MIN(COLS - x, HISTORY_MAX);
	double scale = row_scale(row);

	for (int age = 0; age < width && (size_t)age < row->samples; age++) {
		int level = steps_of((double)row->history[age] / scale, LEVELS);

		draw_cell(y, x + width - 1 - age, glyphs[MAX(level, (int)(row->active >> age & 1))],
			  row->contended >> age & 1);
	}
}

void draw_row(const struct view *view, const struct row *row, int y, bool chosen)
{
	struct layout at = layout();

	draw_text(y, 0, at.kind - 1, "%s", row->object->name);
	/* Outside a UTF-8 locale, ncurses spells a name out at greater length. */
	mvhline(y, at.kind - 1, ' ', COLS);
	draw_text(y, at.kind, KIND_WIDTH, "%s", shmcoord_kind_name(row->object->kind));
	draw_text(y, at.used, USED_WIDTH, "%*s", USED_WIDTH, used_text(row).text);
	if (row->rate > 0)
		draw_text(y, at.rate, RATE_WIDTH, "%*s", RATE_WIDTH, amount_text(row->rate).text);
	attrset(COLOR_PAIR(COLOUR_WARNING));
	if (row->usage.waiting)
		draw_text(y, at.wait, WAIT_WIDTH, "%*" PRIu64, WAIT_WIDTH, row->usage.waiting);
	draw_bar(view, row, y, at.bar);
	draw_history(view, row, y, at.history);
	attrset(A_NORMAL);
	if (chosen)
		mvchgat(y, 0, at.bar - 1, A_REVERSE, COLOUR_NONE, NULL);
}

void draw_list(struct view *view)
{
	const struct board *board = view->board;
	size_t lines = (size_t)body_lines();

	view->first = MIN(view->first, board->shown_count - MIN(lines, board->shown_count));
	view->first = MIN(view->first, view->cursor);
	if (view->cursor >= view->first + lines)
		view->first = view->cursor + 1 - lines;
	for (size_t i = view->first; i < board->shown_count && i < view->first + lines; i++)
		draw_row(view, board->shown[i], BODY_TOP + (int)(i - view->first),
			 i == view->cursor);
	if (board->shown_count == 0)
		draw_text(BODY_TOP, 0, COLS, "%s",
			  board->row_count ? "No name matches." : "There are no objects yet.");
}
