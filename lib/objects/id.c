// SPDX-License-Identifier: MIT
#include "os/error.h"

#include <inttypes.h>
#include <shmcoord.h>
#include <stdio.h>
#include <string.h>

#define DIGITS 32

void shmcoord_id_format(const struct shmcoord_id *id, char text[SHMCOORD_ID_TEXT_SIZE])
{
	(void)snprintf(text, SHMCOORD_ID_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, id->word[0],
		       id->word[1]);
}

int shmcoord_id_parse(const char *text, struct shmcoord_id *out)
{
	static const char space[] = " \t\r\n\v\f";
	if (!text || !out)
		return sc_null_argument();
	const char *digits = text + strspn(text, space);
	const char *end = digits + strspn(digits, "0123456789abcdefABCDEF");
	if (end - digits != DIGITS || end[strspn(end, space)] != '\0')
		return sc_fail(EINVAL, "\"%.80s\" is not an id, which is 32 hex digits", text);

	*out = (struct shmcoord_id){{0, 0}};
	for (int i = 0; i < DIGITS; i++) {
		int digit = digits[i] <= '9' ? digits[i] - '0' : (digits[i] | 0x20) - 'a' + 10;
		out->word[i / 16] = out->word[i / 16] << 4 | (uint64_t)digit;
	}
	return 0;
}
