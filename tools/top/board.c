// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "board.h"
#include "cli/deadline.h"
#include "jobs/ledger.h"

const char *const sort_key_names[SORT_KEY_COUNT] = {"waiting", "usage", "rate", "name", "kind"};

static bool is_bookkeeping(const struct shmcoord_object_info *object)
{
	return is_ledger(object) || (is_companion(object->name) && !object->waiter_count);
}

/* Continues the history of `past`, unless the name has since gone to another object. */
static void fill_row(struct row *row, const struct row *past, int64_t elapsed)
{
	const struct shmcoord_object_info *object = row->object;

	row->usage = usage_of(object);
	row->rate = -1;
	if (past && past->object->kind == object->kind && past->object->age <= object->age &&
	    past->usage.total <= row->usage.total) {
		row->rate = (double)(row->usage.total - past->usage.total) *
			    (double)SHMCOORD_SEC(1) / (double)MAX(elapsed, 1);
		row->samples = MIN(past->samples, HISTORY_MAX - 1);
		memcpy(row->history + 1, past->history, row->samples * sizeof(*row->history));
		row->contended = past->contended << 1;
		row->active = past->active << 1;
	}
	row->samples++;
	row->history[0] = object->journal ? (float)MAX(row->rate, 0) : (float)row->usage.used;
	row->contended |= row->usage.waiting > 0;
	row->active |= row->rate > 0;
}

int board_sample(struct board *board, struct shmcoord *segment)
{
	struct shmcoord_snapshot *snapshot = NULL;
	int64_t now = deadline_after(0);
	int result = shmcoord_inspect(segment, NULL, &snapshot);
	size_t count = 0;
	size_t old = 0;

	if (result < 0)
		return result;
	struct row *rows = allocated(calloc(snapshot->object_count + 1, sizeof(*rows)));
	for (size_t i = 0; i < snapshot->object_count; i++) {
		const struct shmcoord_object_info *object = snapshot->objects[i];
		int order = 1;

		if (is_bookkeeping(object))
			continue;
		while (old < board->row_count &&
		       (order = strcmp(board->rows[old].object->name, object->name)) < 0)
			old++;
		rows[count].object = object;
		fill_row(&rows[count++], order == 0 ? &board->rows[old] : NULL,
			 now - board->sampled_at);
	}
	board_free(board);
	board->snapshot = snapshot;
	board->sampled_at = now;
	board->rows = rows;
	board->row_count = count;
	board->shown = allocated(calloc(count + 1, sizeof(void *)));
	board_arrange(board);
	return 0;
}

double row_scale(const struct row *row)
{
	double peak = row->object->journal || row->object->wheel ? 0 : (double)row->usage.capacity;

	for (size_t i = 0; i < row->samples; i++)
		peak = MAX(peak, (double)row->history[i]);
	return peak > 0 ? peak : 1;
}

double row_fullness(const struct row *row)
{
	if (row->usage.used == 0)
		return 0;
	double capacity = row->usage.capacity > 0 ? (double)row->usage.capacity : row_scale(row);
	return MIN((double)row->usage.used / capacity, 1);
}

static int larger_first(double a, double b)
{
	return (a < b) - (a > b);
}

static int compare_by(enum sort_key key, const struct row *a, const struct row *b)
{
	int order = 0;

	if (key == SORT_KIND)
		order = (int)a->object->kind - (int)b->object->kind;
	if (key == SORT_RATE)
		order = larger_first(a->rate, b->rate);
	if (key == SORT_WAITING)
		order = larger_first((double)a->usage.waiting, (double)b->usage.waiting);
	if (key == SORT_USAGE || (key == SORT_WAITING && order == 0))
		order = larger_first(row_fullness(a), row_fullness(b));
	/* The rows lie in the order of their names. */
	return order ? order : (a > b) - (a < b);
}

static int compare(const void *left, const void *right, void *context)
{
	const struct board *board = context;
	int order = compare_by(board->sort, *(const struct row *const *)left,
			       *(const struct row *const *)right);

	return board->reversed ? -order : order;
}

void board_arrange(struct board *board)
{
	board->shown_count = 0;
	for (size_t i = 0; i < board->row_count; i++)
		if (strcasestr(board->rows[i].object->name, board->filter))
			board->shown[board->shown_count++] = &board->rows[i];
	qsort_r(board->shown, board->shown_count, sizeof(void *), compare, board);
}

void board_free(struct board *board)
{
	shmcoord_snapshot_free(board->snapshot);
	free(board->rows);
	free(board->shown);
}
