/* SPDX-License-Identifier: MIT */
/* What the tests of task wheels share. */
#ifndef TESTS_WHEEL_WHEELS_H
#define TESTS_WHEEL_WHEELS_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "../support/support.h"

#define NAME "timers"
#define HOUR SHMCOORD_SEC(3600)

static inline void close_wheel(void *wheel)
{
	shmcoord_wheel_close(wheel);
}

static inline struct shmcoord_wheel *make_wheel(struct shmcoord *segment, const char *name,
						struct shmcoord_wheel_options options)
{
	struct shmcoord_wheel *wheel = NULL;

	options.size = sizeof(options);
	require_ok(shmcoord_wheel_open(segment, name, 0, &options, &wheel));
	defer(close_wheel, wheel);
	return wheel;
}

static inline struct shmcoord_wheel *open_wheel(struct shmcoord *segment)
{
	return make_wheel(segment, NAME, (struct shmcoord_wheel_options){0});
}

static inline struct shmcoord_wheel_info info_of(struct shmcoord_wheel *wheel)
{
	struct shmcoord_wheel_info info = {.size = sizeof(info)};

	require_ok(shmcoord_wheel_describe(wheel, &info));
	return info;
}

static inline struct shmcoord_id add_text(struct shmcoord_wheel *wheel, int64_t delay,
					  const char *handler, const char *text)
{
	struct shmcoord_id id;

	require_ok(shmcoord_wheel_add(wheel, delay, handler, text, strlen(text), &id));
	return id;
}

static inline bool same_id(struct shmcoord_id a, struct shmcoord_id b)
{
	return a.word[0] == b.word[0] && a.word[1] == b.word[1];
}

/* Bytes that depend on a seed and on their place. */
static inline void fill_pattern(unsigned char *bytes, size_t size, uint32_t seed)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (unsigned char)((i + 1) * (2 * seed + 1) + i / 251 + seed / 128);
}

static inline void require_pattern(const void *data, size_t size, uint32_t seed)
{
	unsigned char expected[SHMCOORD_PAYLOAD_MAX];

	require_range(size, 0, sizeof(expected));
	fill_pattern(expected, size, seed);
	require(memcmp(data, expected, size) == 0);
}

/* The payloads that were seen, joined by spaces, and the last task. */
struct sightings {
	char text[1024];
	int count;
	struct shmcoord_task last; /* its pointers are void */
	int32_t result;
	int64_t seq;
};

static inline int note_task(const struct shmcoord_task *task, void *context)
{
	struct sightings *seen = context;
	const size_t used = strlen(seen->text);

	snprintf(seen->text + used, sizeof(seen->text) - used, "%s%s", used ? " " : "",
		 (const char *)task->data);
	seen->last = *task;
	seen->count++;
	return 0;
}

static inline int note_error(const struct shmcoord_task_error *error, void *context)
{
	struct sightings *seen = context;

	seen->result = error->result;
	seen->seq = error->seq;
	return note_task(error->task, seen);
}

static inline struct sightings tasks_of(struct shmcoord_wheel *wheel)
{
	struct sightings seen = {0};

	require_ok(shmcoord_wheel_list(wheel, note_task, &seen));
	return seen;
}

static inline struct sightings errors_of(struct shmcoord_wheel *wheel)
{
	struct sightings seen = {0};
	int64_t position = 0;
	const int count = shmcoord_wheel_errors(wheel, &position, 0, note_error, &seen);

	require_equal(count, seen.count);
	return seen;
}

/* A handler that fails with 7. */
static inline int fail_task(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	return 7;
}

#endif
