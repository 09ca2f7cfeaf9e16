/* SPDX-License-Identifier: MIT */
/* Commands are tables. Parsing, help and suggestions all read the same one. */
#ifndef TOOL_COMMAND_H
#define TOOL_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum option_type {
	OPTION_TYPE_FLAG,
	OPTION_TYPE_TEXT,
	OPTION_TYPE_DURATION,
	OPTION_TYPE_LEASE,
	OPTION_TYPE_SIZE,
	OPTION_TYPE_NUMBER
};

/* An option stores its value where `to` points; what was there before is its default. */
struct command_option {
	const char *name;
	char letter;       /* 0: long form only */
	const char *value; /* its placeholder in help; NULL for a flag */
	const char *help;
	enum option_type type;
	union {
		bool *flag;
		const char **text;
		int64_t *number;
	} to;
	int64_t min, max; /* of a number */
};

/* clang-format off */
#define OPTION_FLAG(name, letter, target, help) \
	{name, letter, NULL, help, OPTION_TYPE_FLAG, {.flag = (target)}, 0, 0}
#define OPTION_TEXT(name, letter, value, target, help) \
	{name, letter, value, help, OPTION_TYPE_TEXT, {.text = (target)}, 0, 0}
/* Nanoseconds, 0 or more; "forever" gives SHMCOORD_FOREVER. */
#define OPTION_DURATION(name, letter, value, target, help) \
	{name, letter, value, help, OPTION_TYPE_DURATION, {.number = (target)}, 0, 0}
/* A duration above 0, so that 0 can stand for "not given". */
#define OPTION_LEASE(name, letter, value, target, help) \
	{name, letter, value, help, OPTION_TYPE_LEASE, {.number = (target)}, 0, 0}
/* Bytes, above 0. */
#define OPTION_SIZE(name, letter, value, target, help) \
	{name, letter, value, help, OPTION_TYPE_SIZE, {.number = (target)}, 0, 0}
#define OPTION_NUMBER(name, letter, value, target, min, max, help) \
	{name, letter, value, help, OPTION_TYPE_NUMBER, {.number = (target)}, min, max}
#define OPTION_END {0}
/* clang-format on */

#define OPTION_JSON(target) OPTION_FLAG("json", 0, target, "print JSON")
#define OPTION_WAIT(target)                                                                        \
	OPTION_DURATION("wait", 'w', "WAIT", target,                                               \
			"give up after WAIT; 0 tries once (default: wait for ever)")

#define OPERANDS_MAX 4
#define OPTIONS_MAX 32

struct arguments {
	const char *operand[OPERANDS_MAX]; /* NULL where an optional one was left out */
	char **program;                    /* CMD and its arguments, NULL-terminated */
};

struct command {
	const char *name;
	const char *summary; /* a line for the list of commands */
	const char *details; /* paragraphs for --help, each line ending in \n; or NULL */
	/* Placeholders such as "NAME"; optional ones come last, as "[NAME]". */
	const char *operands[OPERANDS_MAX];
	bool takes_program;                   /* `-- CMD...` must follow */
	int usage_status;                     /* for wrong usage, unless 0: then STATUS_USAGE */
	const struct command_option *options; /* ends with OPTION_END; or NULL */
	int (*run)(const struct arguments *arguments); /* returns the exit status */
	const struct command *const *subcommands;      /* instead of `run`; ends with NULL */
};

/* Options that every command takes, before its name or after. */
extern const struct command_option common_options[];

/* Follows `argv` down from `root` to a command, and runs it. Returns the exit status. */
int command_dispatch(const struct command *root, int argc, char **argv);
/* The same as a whole program, which ends by flushing its output and closing the segment. */
int command_main(const struct command *root, int argc, char **argv);

/* Reports wrong usage of the command being run, and returns the exit status for it. */
__attribute__((format(printf, 1, 2))) int usage_error(const char *format, ...);

/* `path` is what the user types to reach `command`, such as "shmcoord sem set". */
void help_print(const struct command *command, const char *path);

/* The subcommand that `typed` most likely meant, or NULL if none is close. */
const struct command *suggest_command(const struct command *group, const char *typed);

#endif
