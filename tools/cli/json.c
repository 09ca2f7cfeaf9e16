// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cli.h"

#define REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */
#define ESCAPE_SIZE sizeof(REPLACEMENT "ff")
#define UTF8_LENGTH_MAX 4

/* Returns NULL if the bytes need escapes. Jansson judges what is UTF-8. */
static json_t *verbatim_string(const char *text, size_t size)
{
	if (memmem(text, size, REPLACEMENT, strlen(REPLACEMENT)))
		return NULL;
	return json_stringn(text, size);
}

/* Returns the bytes of the character at `text`, or 0 if its first needs an escape. */
static size_t character_length(const char *text, size_t size)
{
	if ((unsigned char)*text < 0x80)
		return 1;
	for (size_t length = 2; length <= size && length <= UTF8_LENGTH_MAX; length++) {
		json_t *character = verbatim_string(text, length);

		if (character) {
			json_decref(character);
			return length;
		}
	}
	return 0;
}

json_t *json_bytes(const void *bytes, size_t size)
{
	const char *text = size ? bytes : "";
	json_t *string = verbatim_string(text, size);

	if (string)
		return string;
	char *escaped = allocated(calloc(size + 1, ESCAPE_SIZE));
	char *end = escaped;
	for (size_t at = 0; at < size;) {
		size_t length = character_length(text + at, size - at);

		if (length)
			end = mempcpy(end, text + at, length);
		else
			end += snprintf(end, ESCAPE_SIZE, REPLACEMENT "%02x",
					(unsigned char)text[at]);
		at += length ? length : 1;
	}
	string = json_stringn(escaped, (size_t)(end - escaped));
	free(escaped);
	return string;
}

json_t *json_text(const char *text)
{
	return text ? json_bytes(text, strlen(text)) : json_null();
}

json_t *json_duration(int64_t nanoseconds)
{
	if (nanoseconds == SHMCOORD_FOREVER)
		return json_null();
	return json_real((double)nanoseconds / (double)SHMCOORD_SEC(1));
}

json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

/* Jansson writes a token at a time, mostly of one byte, for which fwrite() is slow. */
static int write_token(const char *bytes, size_t size, void *stream)
{
	for (size_t i = 0; i < size; i++)
		if (putc_unlocked(bytes[i], stream) == EOF)
			return -1;
	return 0;
}

static void dump(json_t *value, size_t flags)
{
	/* JSON lets the C1 controls through, and a terminal obeys them. */
	flags |= JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) |
		 (output_is_terminal() ? JSON_ENSURE_ASCII : 0);

	/* A failure to write stays in the stream for output_flush(). */
	flockfile(stdout);
	(void)json_dump_callback(value, write_token, stdout, flags);
	funlockfile(stdout);
	json_decref(value);
}

void json_print(json_t *value)
{
	dump(value, 0);
	putchar('\n');
}

void json_print_with_list(json_t *object, const char *key, const void *items, size_t count,
			  json_t *(*item_json)(const void *items, size_t index))
{
	const char *separator = json_object_size(object) ? "," : "";

	putchar('{');
	dump(object, JSON_EMBED);
	printf("%s\"%s\":[", separator, key);
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			putchar(',');
		dump(item_json(items, i), 0);
	}
	puts("]}");
}
