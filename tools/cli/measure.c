// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <shmcoord.h>

#include "measure.h"

#define SPACE " \t\r\n"
#define DIGITS "0123456789"
#define FRACTION_DIGITS_SCALE INT64_C(1000000000000000000)

struct unit {
	const char *names; /* separated by spaces */
	int64_t worth;
};

struct measure {
	const struct unit *units;
	int64_t bare_worth; /* of a number with no unit */
};

static const struct unit time_units[] = {
	{"ns nsec nanosecond nanoseconds", 1},
	{"us µs μs usec microsecond microseconds", 1000},
	{"ms msec msecs millis millisecond milliseconds", SHMCOORD_MS(1)},
	{"s sec secs second seconds", SHMCOORD_SEC(1)},
	{"m min mins minute minutes", SHMCOORD_SEC(60)},
	{"h hr hrs hour hours", SHMCOORD_SEC(3600)},
	{"d day days", SHMCOORD_SEC(86400)},
	{"w week weeks", SHMCOORD_SEC(7) * 86400},
	{"y year years", SHMCOORD_SEC(365) * 86400},
	{NULL, 0},
};

static const struct unit size_units[] = {
	{"b byte bytes", 1},
	{"k kb ki kib", INT64_C(1) << 10},
	{"m mb mi mib", INT64_C(1) << 20},
	{"g gb gi gib", INT64_C(1) << 30},
	{"t tb ti tib", INT64_C(1) << 40},
	{NULL, 0},
};

static const struct measure durations = {time_units, SHMCOORD_SEC(1)};
static const struct measure sizes = {size_units, 1};

static const char *skip_space(const char *text)
{
	return text + strspn(text, SPACE);
}

static bool is_among(const char *word, size_t length, const char *names)
{
	while (*names) {
		size_t name_length = strcspn(names, " ");

		if (name_length == length && strncasecmp(word, names, length) == 0)
			return true;
		names = skip_space(names + name_length);
	}
	return false;
}

/* Returns 0 if there is no such unit. */
static int64_t unit_worth(const struct unit *unit, const char *word, size_t length)
{
	while (unit->names && !is_among(word, length, unit->names))
		unit++;
	return unit->worth;
}

/* Exactly, as floating point would not; rounded up, so that no lease is shorter than asked. */
static __int128 scale_decimal(const char *digits, int64_t worth)
{
	__int128 whole = 0;
	__int128 fraction = 0;
	int64_t scale = 1;

	for (; isdigit((unsigned char)*digits) && whole <= INT64_MAX; digits++)
		whole = whole * 10 + (*digits - '0');
	if (*digits == '.')
		for (digits++; isdigit((unsigned char)*digits) && scale < FRACTION_DIGITS_SCALE;
		     digits++, scale *= 10)
			fraction = fraction * 10 + (*digits - '0');
	return whole * worth + (fraction * worth + scale - 1) / scale;
}

/* Adds up terms such as "1h" and "30m". Returns what is wrong with them, or NULL. */
static const char *add_terms(const struct measure *measure, const char *text, int64_t *out)
{
	int64_t previous_worth = INT64_MAX;
	__int128 sum = 0;

	text = skip_space(text);
	text += *text == '+';
	do {
		size_t whole = strspn(text, DIGITS);
		size_t point = text[whole] == '.';
		size_t fraction = strspn(text + whole + point, DIGITS);
		const char *unit = skip_space(text + whole + point + fraction);
		size_t length = strcspn(unit, DIGITS SPACE ".,:");
		int64_t worth =
			length ? unit_worth(measure->units, unit, length) : measure->bare_worth;

		if (whole + fraction == 0)
			return *text == '-' ? "it is negative" : "a number is missing";
		if (*unit == ',')
			return "a comma could mean decimals or thousands";
		if (length == 0 && (*unit || previous_worth != INT64_MAX))
			return "each part needs a unit";
		if (worth == 0)
			return "the unit is unknown";
		if (worth >= previous_worth)
			return "its units must go from large to small";
		sum += scale_decimal(text, worth);
		if (sum > INT64_MAX)
			return "it is too large";
		previous_worth = worth;
		text = skip_space(unit + length);
	} while (*text);
	*out = (int64_t)sum;
	return NULL;
}

const char *read_duration(const char *text, int64_t *nanoseconds)
{
	const char *word = skip_space(text);
	size_t length = strcspn(word, SPACE);

	if (is_among(word, length, "forever never inf infinite infinity") &&
	    !*skip_space(word + length)) {
		*nanoseconds = SHMCOORD_FOREVER;
		return NULL;
	}
	return add_terms(&durations, text, nanoseconds);
}

const char *read_size(const char *text, int64_t *bytes)
{
	return add_terms(&sizes, text, bytes);
}

const char *read_number(const char *text, int64_t *out)
{
	char *end = NULL;

	errno = 0;
	int64_t value = strtoll(text, &end, 10);
	if (end == text || *skip_space(end))
		return "it must be digits alone";
	if (errno)
		return "it is too large";
	*out = value;
	return NULL;
}
