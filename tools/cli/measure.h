/* SPDX-License-Identifier: MIT */
/*
 * Durations, sizes and numbers as people type them: letter case and white space
 * never matter. Each function returns NULL, or a clause that says what is wrong.
 */
#ifndef TOOL_MEASURE_H
#define TOOL_MEASURE_H

#include <stdint.h>

/* "500ms", "1.5s", "1h 30m", "forever"; a bare number is seconds. */
const char *read_duration(const char *text, int64_t *nanoseconds);
/* "64K", "4MiB", "1.5 GB", all in powers of 1,024; a bare number is bytes. */
const char *read_size(const char *text, int64_t *bytes);
const char *read_number(const char *text, int64_t *out);

#endif
