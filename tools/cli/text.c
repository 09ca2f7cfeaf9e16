// SPDX-License-Identifier: MIT
/* Text for people: short values, and outside bytes made harmless to a terminal. */
#include <grp.h>
#include <inttypes.h>
#include <locale.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#include "cli.h"

#define ESCAPE_LENGTH 4 /* \xNN */
#define SHELL_PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

struct short_text short_text(const char *format, ...)
{
	struct short_text out;
	va_list values;

	va_start(values, format);
	(void)vsnprintf(out.text, sizeof(out.text), format, values);
	va_end(values);
	return out;
}

static struct short_text two_units(int64_t count, int64_t per_large, char large, char small)
{
	if (count % per_large == 0)
		return short_text("%" PRId64 "%c", count / per_large, large);
	return short_text("%" PRId64 "%c%" PRId64 "%c", count / per_large, large, count % per_large,
			  small);
}

struct short_text duration_text(int64_t nanoseconds)
{
	int64_t seconds = nanoseconds / SHMCOORD_SEC(1);
	int64_t tenths = nanoseconds / SHMCOORD_MS(100) % 10;

	if (nanoseconds == SHMCOORD_FOREVER)
		return short_text("forever");
	if (seconds >= 86400)
		return two_units(seconds / 3600, 24, 'd', 'h');
	if (seconds >= 3600)
		return two_units(seconds / 60, 60, 'h', 'm');
	if (seconds >= 60)
		return two_units(seconds, 60, 'm', 's');
	if (seconds >= 10 || (seconds >= 1 && tenths == 0))
		return short_text("%" PRId64 "s", seconds);
	if (seconds >= 1)
		return short_text("%" PRId64 ".%" PRId64 "s", seconds, tenths);
	if (nanoseconds > 0 && nanoseconds < SHMCOORD_MS(1))
		return short_text("%" PRId64 "us", nanoseconds / 1000);
	return short_text("%" PRId64 "ms", nanoseconds / SHMCOORD_MS(1));
}

struct short_text time_text(int64_t nanoseconds)
{
	const uint64_t second = SHMCOORD_SEC(1);
	time_t seconds = (time_t)((uint64_t)nanoseconds / second);
	char date[sizeof("2000-01-01T00:00:00")] = "";
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%FT%T", &parts);
	return short_text("%s.%09" PRIu64 "Z", date, (uint64_t)nanoseconds % second);
}

struct short_text size_text(uint64_t bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	double amount = (double)bytes;
	size_t unit = 0;

	for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		amount /= 1024;
	return short_text("%.*g %s", amount < 100 ? 3 : 4, amount, units[unit]);
}

struct short_text slot_text(const struct shmcoord_holder_info *holder)
{
	if (holder->label)
		return short_text("%s", holder->label);
	return short_text("%" PRIu32, holder->slot);
}

struct short_text user_text(uint32_t uid)
{
	/* A look-up may ask a server, and a table's rows mostly share their user. */
	static struct short_text last;
	static uint32_t last_uid;

	if (!last.text[0] || uid != last_uid) {
		const struct passwd *user = getpwuid(uid);

		last = user ? short_text("%s", user->pw_name) : short_text("%" PRIu32, uid);
		last_uid = uid;
	}
	return last;
}

struct short_text group_text(uint32_t gid)
{
	const struct group *group = getgrgid(gid);

	return group ? short_text("%s", group->gr_name) : short_text("%" PRIu32, gid);
}

/* They print nothing, but reorder the text around them. */
static bool overrides_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* Returns the bytes of the character at `text`, or 0 if it is not printable UTF-8. */
static size_t printable_length(const char *text, size_t size, size_t *columns)
{
	static locale_t utf8; /* loaded late: `run` starts faster without it */
	mbstate_t state = {0};
	wchar_t character = 0;

	*columns = 1;
	if ((unsigned char)*text < 0x80)
		return *text >= ' ' && *text <= '~';
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t previous = uselocale(utf8);
	size_t length = mbrtowc(&character, text, size, &state);
	int width = length <= size ? wcwidth(character) : -1;
	uselocale(previous);
	if (width < 0 || overrides_direction(character))
		return 0;
	*columns = (size_t)width;
	return length;
}

char *safe_text(const void *bytes, size_t size)
{
	char *safe = allocated(calloc(size + 1, ESCAPE_LENGTH));
	const char *text = bytes;
	char *end = safe;
	size_t columns = 0;

	for (size_t at = 0; at < size;) {
		size_t length = printable_length(text + at, size - at, &columns);

		if (length)
			end = mempcpy(end, text + at, length);
		else
			end += snprintf(end, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)text[at]);
		at += length ? length : 1;
	}
	return safe;
}

char *safe_text_v(const char *format, va_list values)
{
	char *text = format_text_v(format, values);
	char *safe = safe_text(text, strlen(text));

	free(text);
	return safe;
}

void print_safe(const char *format, ...)
{
	size_t format_length = strlen(format);
	size_t newlines = 0;
	va_list values;

	while (newlines < format_length && format[format_length - newlines - 1] == '\n')
		newlines++;
	va_start(values, format);
	char *text = format_text_v(format, values);
	va_end(values);
	char *safe = safe_text(text, strlen(text) - newlines);
	printf("%s%s", safe, format + format_length - newlines);
	free(safe);
	free(text);
}

/* Returns the bytes of the longest start of `safe` that fits in `*columns`, and sets its width. */
static size_t fitting_length(const char *safe, size_t *columns)
{
	size_t size = strlen(safe);
	size_t total = 0;
	size_t at = 0;

	while (at < size) {
		size_t width = 0;
		size_t length = printable_length(safe + at, size - at, &width);

		if (length == 0 || total + width > *columns)
			break;
		total += width;
		at += length;
	}
	*columns = total;
	return at;
}

size_t text_width(const char *safe)
{
	size_t columns = SIZE_MAX;

	fitting_length(safe, &columns);
	return columns;
}

void text_fit(char *safe, size_t columns)
{
	static const char ellipsis[] = "...";

	if (columns < strlen(ellipsis) || text_width(safe) <= columns)
		return;
	columns -= strlen(ellipsis);
	memcpy(safe + fitting_length(safe, &columns), ellipsis, sizeof(ellipsis));
}

static char *append_quoted(char *end, const char *word)
{
	if (*word && !word[strspn(word, SHELL_PLAIN)])
		return stpcpy(end, word);
	*end++ = '\'';
	for (; *word; word++) {
		if (*word == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *word;
	}
	*end++ = '\'';
	return end;
}

char *command_line_text(char *const words[])
{
	size_t room = 1;

	for (size_t i = 0; words[i]; i++)
		room += strlen(words[i]) * strlen("'\\''") + strlen("'' ");
	char *line = allocated(calloc(room, 1));
	char *end = line;
	for (size_t i = 0; words[i]; i++)
		end = append_quoted(stpcpy(end, i ? " " : ""), words[i]);
	return line;
}
