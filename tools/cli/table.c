// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli.h"

#define COLUMNS_MAX 16
#define GAP 2
#define LAST_COLUMN_MIN 24 /* rather wrap than cut it shorter */

struct row {
	char *cells[COLUMNS_MAX]; /* NULL: empty */
	enum style style;
};

struct table {
	struct row *rows; /* the first holds the headings */
	size_t row_count;
	size_t row_capacity;
	size_t column_count;
	size_t next_column;
	size_t widths[COLUMNS_MAX]; /* 0: no cell has text */
};

static struct row *add_row(struct table *table)
{
	if (table->row_count == table->row_capacity) {
		table->row_capacity = 2 * table->row_capacity + 4;
		table->rows = allocated(
			reallocarray(table->rows, table->row_capacity, sizeof(*table->rows)));
	}
	table->rows[table->row_count] = (struct row){.style = STYLE_PLAIN};
	return &table->rows[table->row_count++];
}

struct table *table_new(const char *headings)
{
	struct table *table = allocated(calloc(1, sizeof(*table)));
	struct row *row = add_row(table);

	row->style = STYLE_DIM;
	do {
		size_t length = strcspn(headings, "\t");

		row->cells[table->column_count++] = safe_text(headings, length);
		headings += length + (headings[length] == '\t');
	} while (*headings && table->column_count < COLUMNS_MAX);
	return table;
}

static void add_cell(struct table *table, char *safe)
{
	size_t column = table->next_column;
	struct row *row = column == 0 ? add_row(table) : &table->rows[table->row_count - 1];

	row->cells[column] = safe;
	if (safe && *safe) {
		size_t width = text_width(safe);

		if (table->widths[column] == 0)
			table->widths[column] = text_width(table->rows[0].cells[column]);
		table->widths[column] = MAX(table->widths[column], width);
	}
	table->next_column = (column + 1) % table->column_count;
}

void table_cell(struct table *table, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	add_cell(table, safe_text_v(format, values));
	va_end(values);
}

void table_skip(struct table *table)
{
	add_cell(table, NULL);
}

void table_style_row(struct table *table, enum style which)
{
	table->rows[table->row_count - 1].style = which;
}

static void print_row(const struct table *table, struct row *row, size_t indent, size_t line_width)
{
	size_t start = indent; /* of this column */
	size_t printed = 0;

	printf("%s", row->style == STYLE_PLAIN ? "" : style(row->style));
	for (size_t column = 0; column < table->column_count; column++) {
		char *cell = row->cells[column];

		if (table->widths[column] == 0)
			continue;
		if (cell && *cell) {
			if (column + 1 == table->column_count)
				text_fit(cell, MAX(line_width, start + LAST_COLUMN_MIN) - start);
			printf("%*s%s", (int)(start - printed), "", cell);
			printed = start + text_width(cell);
		}
		start += table->widths[column] + GAP;
	}
	printf("%s\n", row->style == STYLE_PLAIN ? "" : style(STYLE_PLAIN));
}

void table_print(struct table *table, int indent)
{
	size_t line_width = output_is_terminal() ? terminal_columns(STDOUT_FILENO) : SIZE_MAX;

	for (size_t i = 0; i < table->row_count; i++) {
		if (table->row_count > 1)
			print_row(table, &table->rows[i], (size_t)indent, line_width);
		for (size_t column = 0; column < table->column_count; column++)
			free(table->rows[i].cells[column]);
	}
	free(table->rows);
	free(table);
}
