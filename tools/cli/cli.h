/* SPDX-License-Identifier: MIT */
/* What every command needs: exit statuses, messages, parsing and output. */
#ifndef TOOL_CLI_H
#define TOOL_CLI_H

#include <jansson.h>
#include <shmcoord.h>
#include <stdarg.h>
#include <stdio.h>

#include "command.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_BUSY = 75,
	STATUS_HOLD_LOST = 124,
	STATUS_RUN_FAILED = 125,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128 /* plus the signal's number */
};

/* message.c: a line on standard error. Control characters in it are made harmless. */

__attribute__((format(printf, 1, 0))) void note_v(const char *format, va_list values);
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
/* Returns STATUS_FAILED. */
__attribute__((format(printf, 1, 2))) int fail(const char *format, ...);
/*
 * Turns a library call's result into an exit status, reporting a failure:
 * STATUS_DONE for 0 or more, STATUS_BUSY for -ETIMEDOUT, else STATUS_FAILED.
 */
int status_of(int64_t result);
/* Returns `memory`, or ends the tool if its allocation failed. */
__attribute__((returns_nonnull)) void *allocated(void *memory);
/* The caller frees the result. */
__attribute__((format(printf, 1, 0))) char *format_text_v(const char *format, va_list values);
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

/* segment.c */

/* From -s; NULL leaves the choice to the library. */
extern const char *segment_name;
/*
 * Opens the chosen segment with these flags of struct shmcoord_options, and
 * returns an exit status. Commands that only look pass SHMCOORD_READ_ONLY. The
 * handle is closed when the command returns.
 */
int segment_open(unsigned flags, struct shmcoord **out);
/* The same, but it reports nothing and returns the library's result. */
int segment_try_open(const struct shmcoord_options *options, struct shmcoord **out);
void segment_close(void);
/* segment_open(), then shmcoord_inspect(). Returns an exit status. */
int snapshot_take(unsigned flags, const char *name, struct shmcoord_snapshot **out);

/*
 * parse.c: values as people type them. Each returns STATUS_DONE, or reports a
 * usage error about `what`, such as "--lease" or "DELAY", and returns its status.
 */

int parse_duration(const char *what, const char *text, int64_t *nanoseconds);
int parse_size(const char *what, const char *text, int64_t *bytes);
int parse_number(const char *what, const char *text, int64_t min, int64_t max, int64_t *out);
int parse_id(const char *text, struct shmcoord_id *out);

/* text.c: text for people. */

/* A short value, returned whole so that it can be an argument: duration_text(t).text */
struct short_text {
	char text[SHMCOORD_LABEL_SIZE];
};

__attribute__((format(printf, 1, 2))) struct short_text short_text(const char *format, ...);
struct short_text duration_text(int64_t nanoseconds); /* "250ms", "1h30m", "forever" */
struct short_text size_text(uint64_t bytes);          /* "64 KiB" */
struct short_text time_text(int64_t nanoseconds);     /* since 1970, in RFC 3339 and UTC */
struct short_text id_text(const struct shmcoord_id *id);
struct short_text slot_text(const struct shmcoord_holder_info *holder); /* label or number */
struct short_text user_text(uint32_t uid); /* its name, or else its number */
struct short_text group_text(uint32_t gid);

/* Any bytes, with all that is not printable UTF-8 written as \xNN. The caller frees it. */
char *safe_text(const void *bytes, size_t size);
__attribute__((format(printf, 1, 0))) char *safe_text_v(const char *format, va_list values);
/* printf() for text from outside: all but the newlines that end `format` is made safe. */
__attribute__((format(printf, 1, 2))) void print_safe(const char *format, ...);
/* The columns that safe text takes on a terminal. */
size_t text_width(const char *safe);
/* Cuts safe text in place to at most `columns`, ending it with "..." if it was longer. */
void text_fit(char *safe, size_t columns);
/* The words as one would type them to a shell. The caller frees it. */
char *command_line_text(char *const words[]);

/* output.c: standard output. */

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_WARNING
};

bool output_is_terminal(void);
bool terminal_is_dumb(void); /* it knows no escape sequences */
/* The sequence that switches to a style: "" unless on a terminal, and with NO_COLOR. */
const char *style(enum style which);
/* The width of the terminal at `fd`, or SIZE_MAX if it is none. */
size_t terminal_columns(int fd);
/*
 * Flushes, and returns an exit status: a write error is reported once, and a
 * closed pipe not at all. It follows every command; one that prints without end,
 * or must know that its output arrived, calls it too.
 */
int output_flush(void);

/* table.c: aligned columns on standard output. */

struct table;

/* `headings` are separated by tabs. A column whose cells are all empty is left out. */
struct table *table_new(const char *headings);
/* Adds the next cell, made safe; rows fill from left to right. */
__attribute__((format(printf, 2, 3))) void table_cell(struct table *table, const char *format, ...);
void table_skip(struct table *table);                        /* an empty cell */
void table_style_row(struct table *table, enum style which); /* the row of the last cell */
/* Prints it, unless it has no rows, and frees it. A terminal's width cuts the last column. */
void table_print(struct table *table, int indent);

/* json.c. Jansson's allocations cannot fail here, so results need no check. */

/*
 * Any bytes as a string. Valid UTF-8 stays as it is; each other byte, and each
 * byte of a U+FFFD, becomes U+FFFD and two hex digits. So no two inputs look alike.
 */
json_t *json_bytes(const void *bytes, size_t size);
json_t *json_text(const char *text);        /* the same; NULL gives null */
json_t *json_duration(int64_t nanoseconds); /* seconds; SHMCOORD_FOREVER gives null */
json_t *json_count(uint64_t count);
json_t *json_id(const struct shmcoord_id *id);
/* Prints `value` on one line, and drops the reference. */
void json_print(json_t *value);
/* The same for an object with one more member: a long array, made and printed an item at a time. */
void json_print_with_list(json_t *object, const char *key, const void *items, size_t count,
			  json_t *(*item_json)(const void *items, size_t index));

#endif
