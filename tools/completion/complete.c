// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "complete.h"
#include "jobs/companion.h"
#include "top/board.h"

#define KIND(name) (1U << SHMCOORD_KIND_##name)
#define EVERY_KIND (~0U)

/* The commands whose NAME is not of every kind, and the options of `run` that change it. */
static const struct {
	const char *name;
	unsigned kinds;
} kinds_of[] = {
	{"run", KIND(SEM)},     {"mutex", KIND(MUTEX)},
	{"lock", KIND(LOCK)},   {"wait", KIND(SEM) | KIND(MUTEX) | KIND(LOCK)},
	{"sem", KIND(SEM)},     {"journal", KIND(JOURNAL)},
	{"timer", KIND(WHEEL)},
};

/* What the words before the last one have said. */
struct line {
	const struct command *command;
	unsigned kinds;
	const char *segment;
	const char *first_operand;
	size_t operand_count;
	const struct command_option *pending; /* the next word is its value */
	bool options_ended;
};

static bool same(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static void narrow_kinds(struct line *line, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(kinds_of); i++)
		if (same(kinds_of[i].name, name))
			line->kinds = kinds_of[i].kinds;
}

/* By the first `length` bytes of `name` or, if that is 0, by the letter there. */
static const struct command_option *find_option(const struct line *line, const char *name,
						size_t length)
{
	const struct command_option *const lists[] = {line->command->options, common_options};
	const struct command_option *abbreviated = NULL;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (const struct command_option *option = lists[i]; option && option->name;
		     option++) {
			if (length ? strncmp(option->name, name, length) != 0
				   : option->letter != *name)
				continue;
			if (!length || !option->name[length])
				return option;
			abbreviated = option;
		}
	}
	return abbreviated;
}

static void take_option(struct line *line, const struct command_option *option, const char *value)
{
	line->pending = option && option->value && !value ? option : NULL;
	if (option && !option->value)
		narrow_kinds(line, option->name);
	if (option && value && same(option->name, "segment"))
		line->segment = value;
}

static void read_option(struct line *line, const char *word)
{
	if (word[1] == '-') {
		size_t end = strcspn(word, "=");

		take_option(line, find_option(line, word + 2, end - 2),
			    word[end] ? word + end + 1 : NULL);
		return;
	}
	while (*++word) {
		const struct command_option *option = find_option(line, word, 0);

		take_option(line, option, word[1] ? word + 1 : NULL);
		if (option && option->value)
			return;
	}
}

static const char *next_operand(const struct line *line)
{
	return line->operand_count < OPERANDS_MAX ? line->command->operands[line->operand_count]
						  : NULL;
}

static bool is_option(const struct line *line, const char *word)
{
	return !line->options_ended && word[0] == '-' && !isdigit((unsigned char)word[1]);
}

static bool starts_program(const struct line *line, const char *word)
{
	return line->command->takes_program && !line->pending && !next_operand(line) &&
	       !is_option(line, word) && !same(word, "--");
}

/* Returns false at an unknown command. */
static bool read_word(struct line *line, const char *word)
{
	const struct command *const *entry = line->command->subcommands;

	if (line->pending) {
		take_option(line, line->pending, word);
	} else if (same(word, "--")) {
		line->options_ended = true;
	} else if (is_option(line, word)) {
		read_option(line, word);
	} else if (!entry) {
		if (line->operand_count++ == 0)
			line->first_operand = word;
	} else if (!same(word, "help")) {
		while (*entry && !same((*entry)->name, word))
			entry++;
		if (line->kinds == EVERY_KIND)
			narrow_kinds(line, word);
		line->command = *entry;
	}
	return line->command != NULL;
}

/* A candidate with control characters is left out: the shell would put it on the terminal. */
static void offer(const char *typed, const char *candidate, const char *description)
{
	if (strncmp(candidate, typed, strlen(typed)) != 0)
		return;
	char *safe = safe_text(candidate, strlen(candidate));
	if (same(safe, candidate)) {
		printf("%s\t", candidate);
		print_safe("%s\n", description);
	}
	free(safe);
}

static void offer_options(const struct command_option *option, const char *typed)
{
	for (; option && option->name; option++) {
		offer(typed, short_text("--%s", option->name).text, option->help);
		if (option->letter && typed[1] == option->letter)
			offer(typed, short_text("-%c", option->letter).text, option->help);
	}
}

/* NULL on any failure, of which a half-typed line should hear nothing. */
static struct shmcoord_snapshot *look(const struct line *line, const char *name)
{
	const struct shmcoord_options options = {.size = sizeof(options),
						 .flags = SHMCOORD_READ_ONLY};
	struct shmcoord_snapshot *snapshot = NULL;
	struct shmcoord *segment = NULL;

	segment_name = line->segment;
	if (segment_try_open(&options, &segment) == 0)
		shmcoord_inspect(segment, name, &snapshot);
	return snapshot;
}

static void offer_objects(const struct line *line, const char *typed)
{
	struct shmcoord_snapshot *snapshot = look(line, NULL);

	for (size_t i = 0; snapshot && i < snapshot->object_count; i++) {
		const struct shmcoord_object_info *object = snapshot->objects[i];

		if ((line->kinds >> object->kind & 1) && !is_companion(object->name))
			offer(typed, object->name, shmcoord_kind_name(object->kind));
	}
	shmcoord_snapshot_free(snapshot);
}

/* The slots that are held, or the ids of the detached permits. */
static void offer_permits(const struct line *line, const char *typed, bool by_slot)
{
	struct shmcoord_snapshot *snapshot = look(line, line->first_operand);

	for (size_t i = 0; snapshot && i < snapshot->objects[0]->holder_count; i++) {
		const struct shmcoord_holder_info *holder = snapshot->objects[0]->holders[i];

		if (by_slot || !holder->process)
			offer(typed, by_slot ? slot_text(holder).text : id_text(&holder->id).text,
			      holder->process ? holder->process->command : "detached");
	}
	shmcoord_snapshot_free(snapshot);
}

static void offer_segments(const char *typed)
{
	DIR *directory = opendir("/dev/shm");

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_type == DT_REG)
			offer(typed, entry->d_name, "");
	closedir(directory);
}

/* What a value may be follows from its placeholder in --help. */
static void complete_value(const struct line *line, const char *placeholder, const char *typed,
			   size_t skipped)
{
	bool is_segment = same(placeholder, "SEGMENT");
	bool is_path = same(placeholder, "FILE") || (is_segment && strchr(typed, '/'));
	bool is_permit = line->kinds == KIND(SEM) && line->first_operand && !line->pending;

	printf("%s %zu\n",
	       is_path                  ? "files"
	       : same(placeholder, "G") ? "groups"
					: "words",
	       skipped);
	if (is_segment && !is_path)
		offer_segments(typed);
	if (same(placeholder, "NAME") || same(placeholder, "[NAME]") || same(placeholder, "OLD") ||
	    same(placeholder, "WHEEL"))
		offer_objects(line, typed);
	if (is_permit && (same(placeholder, "SLOT") || same(placeholder, "ID")))
		offer_permits(line, typed, same(placeholder, "SLOT"));
	for (size_t i = 0; same(placeholder, "ORDER") && i < SORT_KEY_COUNT; i++)
		offer(typed, sort_key_names[i], "");
}

static void complete_word(struct line *line, const char *typed)
{
	const struct command *command = line->command;
	size_t skipped = 0;

	if (!line->pending && is_option(line, typed) && typed[1] == '-' && strchr(typed, '=')) {
		skipped = strcspn(typed, "=") + 1;
		take_option(line, find_option(line, typed + 2, skipped - 3), NULL);
	}
	if (line->pending) {
		/* This NAME is a handler's. */
		bool is_object = !same(line->pending->name, "handler");

		complete_value(line, is_object ? line->pending->value : "", typed + skipped,
			       skipped);
	} else if (is_option(line, typed)) {
		puts("words 0");
		offer_options(command->options, typed);
		offer_options(common_options, typed);
	} else if (command->subcommands) {
		puts("words 0");
		for (const struct command *const *entry = command->subcommands; *entry; entry++)
			offer(typed, (*entry)->name, (*entry)->summary);
	} else if (next_operand(line)) {
		complete_value(line, next_operand(line), typed, 0);
	}
}

void complete(const struct command *root, char **words, size_t count)
{
	struct line line = {.command = root, .kinds = EVERY_KIND};

	for (size_t i = 0; i < count; i++) {
		if (starts_program(&line, words[i])) {
			printf("program %zu\n", count - i);
			return;
		}
		if (i + 1 == count)
			complete_word(&line, words[i]);
		else if (!read_word(&line, words[i]))
			return;
	}
}
