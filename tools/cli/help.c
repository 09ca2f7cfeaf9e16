// SPDX-License-Identifier: MIT
/* --help, and the suggestion for a mistyped command. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "cli.h"

#define HELP_COLUMN 25
#define HELP_WIDTH 79
#define WORD_MAX 31

/* Finishes a line of which `used` columns are printed, wrapping `text` in the second column. */
static void print_wrapped(int used, const char *text)
{
	if (used >= HELP_COLUMN) {
		putchar('\n');
		used = 0;
	}
	while (*text) {
		int length = (int)strlen(text);

		if (length > HELP_WIDTH - HELP_COLUMN) {
			const char *space = memrchr(text, ' ', HELP_WIDTH - HELP_COLUMN + 1);

			length = space ? (int)(space - text) : length;
		}
		printf("%*s%.*s\n", HELP_COLUMN - used, "", length, text);
		text += length + (text[length] == ' ');
		used = 0;
	}
}

static void print_options(const struct command_option *option)
{
	for (; option && option->name; option++) {
		int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

		used += printf("--%s", option->name);
		if (option->value)
			used += printf(" %s", option->value);
		print_wrapped(used, option->help);
	}
}

static void print_usage(const struct command *command, const char *path)
{
	printf("Usage: %s [OPTION]...", path);
	for (size_t i = 0; i < OPERANDS_MAX && command->operands[i]; i++)
		printf(" %s", command->operands[i]);
	printf("%s%s\n", command->takes_program ? " -- CMD..." : "",
	       command->subcommands ? " COMMAND ..." : "");
}

void help_print(const struct command *command, const char *path)
{
	print_usage(command, path);
	printf("%c%s.\n", toupper((unsigned char)command->summary[0]), command->summary + 1);
	if (command->subcommands) {
		printf("\nCommands:\n");
		for (const struct command *const *entry = command->subcommands; *entry; entry++)
			print_wrapped(printf("  %s", (*entry)->name), (*entry)->summary);
	}
	printf("\nOptions:\n");
	print_options(command->options);
	print_options(common_options);
	if (command->details)
		printf("\n%s", command->details);
	if (command->subcommands)
		printf("\n'%s COMMAND --help' tells more, and shmcoord(1) all.\n", path);
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to insert, delete, replace or swap with a neighbour, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t cost[WORD_MAX + 1][WORD_MAX + 1] = {{0}};
	size_t rows = strnlen(a, WORD_MAX);
	size_t columns = strnlen(b, WORD_MAX);

	for (size_t i = 0; i <= WORD_MAX; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 1; i <= rows; i++) {
		for (size_t j = 1; j <= columns; j++) {
			size_t best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

const struct command *suggest_command(const struct command *group, const char *typed)
{
	const struct command *nearest = NULL;
	size_t length = strlen(typed);
	size_t least = length > 3 ? 3 : 2;

	for (const struct command *const *entry = group->subcommands; *entry; entry++) {
		const char *name = (*entry)->name;
		size_t distance = edit_distance(typed, name);

		/* "dest" and "semaphore" are near misses too. */
		if (length >= 2 && strncasecmp(typed, name, MIN(length, strlen(name))) == 0)
			distance = MIN(distance, 1);
		if (distance < least) {
			least = distance;
			nearest = *entry;
		}
	}
	return nearest;
}
