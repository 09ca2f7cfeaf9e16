// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <getopt.h>
#include <string.h>

#include "cli.h"

#define LONG_ONLY 256 /* added to the index of an option without a letter */

const char *segment_name;
static bool help_wanted;
static bool version_wanted;

const struct command_option common_options[] = {
	OPTION_TEXT("segment", 's', "SEGMENT", &segment_name,
		    "a path, or a name in /dev/shm (default: $SHMCOORD_SEGMENT, else your own)"),
	OPTION_FLAG("help", 'h', &help_wanted, "show this help"),
	OPTION_FLAG("version", 'V', &version_wanted, "show the version"),
	OPTION_END,
};

/* The command reached so far. */
static char path[64] = "shmcoord";
static int usage_status = STATUS_USAGE;

/* A command's options, in the two forms that getopt_long() wants. */
struct parser {
	const struct command_option *options[OPTIONS_MAX];
	struct option long_forms[OPTIONS_MAX + 1];
	char letters[2 * OPTIONS_MAX + 3];
	int count;
};

int usage_error(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	note_v(format, values);
	va_end(values);
	(void)fprintf(stderr, "Try '%s --help'.\n", path);
	return usage_status;
}

static void add_options(struct parser *parser, const struct command_option *option)
{
	for (; option && option->name && parser->count < OPTIONS_MAX; option++) {
		char *end = strchr(parser->letters, '\0');

		parser->options[parser->count] = option;
		parser->long_forms[parser->count] = (struct option){
			.name = option->name,
			.has_arg = option->value ? required_argument : no_argument,
			.val = option->letter ? option->letter : LONG_ONLY + parser->count,
		};
		parser->count++;
		end[0] = option->letter;
		if (option->letter && option->value)
			end[1] = ':';
	}
}

static const struct command_option *find_option(const struct parser *parser, int key)
{
	for (int i = 0; i < parser->count; i++)
		if (parser->long_forms[i].val == key)
			return parser->options[i];
	return NULL;
}

static int require_positive(int status, const char *what, const int64_t *value)
{
	if (status == STATUS_DONE && *value == 0)
		return usage_error("%s must be more than 0", what);
	return status;
}

static int store_option(const struct command_option *option, const char *text)
{
	int64_t *number = option->to.number;
	char what[32];

	(void)snprintf(what, sizeof(what), "--%s", option->name);
	switch (option->type) {
	case OPTION_TYPE_FLAG:
		*option->to.flag = true;
		break;
	case OPTION_TYPE_TEXT:
		*option->to.text = text;
		break;
	case OPTION_TYPE_NUMBER:
		return parse_number(what, text, option->min, option->max, number);
	case OPTION_TYPE_DURATION:
		return parse_duration(what, text, number);
	case OPTION_TYPE_LEASE:
		return require_positive(parse_duration(what, text, number), what, number);
	case OPTION_TYPE_SIZE:
		return require_positive(parse_size(what, text, number), what, number);
	}
	return STATUS_DONE;
}

static int refuse_option(const struct parser *parser, const char *typed)
{
	const struct command_option *known = find_option(parser, optopt);

	if (known)
		return usage_error("--%s %s", known->name,
				   known->value ? "needs a value" : "takes no value");
	if (optopt)
		return usage_error("unknown option '-%c'", optopt);
	return usage_error("unknown or ambiguous option '%s'", typed);
}

static bool is_negative_number(const char *word)
{
	return word[0] == '-' && isdigit((unsigned char)word[1]);
}

/*
 * Stores the options at the start of `*words`, and leaves it at the first operand
 * or at "--". No option is a digit, so that `sem add NAME -2` needs no "--".
 */
static int read_options(const struct command *command, char ***words, char **end)
{
	struct parser parser = {.letters = "+:"};
	char **argv = *words - 1;
	int status = STATUS_DONE;

	add_options(&parser, command->options);
	add_options(&parser, common_options);
	optind = 0; /* makes getopt_long() start afresh */
	while (status == STATUS_DONE && **words && strcmp(**words, "--") != 0 &&
	       !is_negative_number(**words)) {
		int key = getopt_long((int)(end - argv), argv, parser.letters, parser.long_forms,
				      NULL);
		const struct command_option *option = find_option(&parser, key);

		if (key == -1)
			break;
		status = option ? store_option(option, optarg) : refuse_option(&parser, **words);
		*words = argv + optind;
	}
	return status;
}

static bool wants_operand(const struct command *command, size_t index)
{
	return index < OPERANDS_MAX && command->operands[index];
}

/* Options may stand anywhere before "--", or before the first word of CMD. */
static int read_arguments(const struct command *command, char **words, char **end,
			  struct arguments *out)
{
	bool options_ended = false;
	size_t count = 0;

	for (;; words++) {
		int status = options_ended ? STATUS_DONE : read_options(command, &words, end);

		if (status != STATUS_DONE || help_wanted || version_wanted)
			return status;
		if (!*words)
			break;
		/* `run -- -name -- CMD`: one "--" ends the options, and another the operands. */
		if (strcmp(*words, "--") == 0 && (!options_ended || command->takes_program)) {
			options_ended = true;
			if (command->takes_program && !wants_operand(command, count)) {
				words++;
				break;
			}
		} else if (!wants_operand(command, count)) {
			break;
		} else if (options_ended && command->takes_program &&
			   (!words[1] || strcmp(words[1], "--") != 0)) {
			return usage_error("%s must come before '--'", command->operands[count]);
		} else {
			out->operand[count++] = *words;
		}
	}
	if (wants_operand(command, count) && command->operands[count][0] != '[')
		return usage_error("%s is missing", command->operands[count]);
	if (command->takes_program && !*words)
		return usage_error("the command to run is missing; put it after '--'");
	if (!command->takes_program && *words)
		return usage_error("unexpected argument '%s'", *words);
	out->program = words;
	return STATUS_DONE;
}

static int refuse_command(const struct command *group, const char *typed)
{
	const struct command *meant = suggest_command(group, typed);

	if (meant)
		return usage_error("unknown command '%s'; did you mean '%s'?", typed, meant->name);
	return usage_error("unknown command '%s'", typed);
}

static int enter_subcommand(const struct command **group, const char *typed)
{
	const struct command *const *entry = (*group)->subcommands;
	size_t used = strlen(path);

	if (!typed)
		return usage_error("a command is missing");
	if (strcmp(typed, "help") == 0) {
		help_wanted = true;
		return STATUS_DONE;
	}
	while (*entry && strcmp((*entry)->name, typed) != 0)
		entry++;
	if (!*entry)
		return refuse_command(*group, typed);
	*group = *entry;
	(void)snprintf(path + used, sizeof(path) - used, " %s", typed);
	if ((*entry)->usage_status)
		usage_status = (*entry)->usage_status;
	return STATUS_DONE;
}

int command_dispatch(const struct command *root, int argc, char **argv)
{
	const struct command *command = root;
	struct arguments arguments = {0};
	char **words = argv + 1;
	int status = STATUS_DONE;

	while (status == STATUS_DONE && command->subcommands) {
		status = read_options(command, &words, argv + argc);
		if (status != STATUS_DONE || (!*words && (help_wanted || version_wanted)))
			break;
		status = enter_subcommand(&command, *words++);
	}
	if (status == STATUS_DONE && !command->subcommands)
		status = read_arguments(command, words, argv + argc, &arguments);
	if (status != STATUS_DONE)
		return status;
	if (help_wanted)
		help_print(command, path);
	else if (version_wanted)
		printf("shmcoord %s\n", shmcoord_version());
	else
		status = command->run(&arguments);
	return status;
}
