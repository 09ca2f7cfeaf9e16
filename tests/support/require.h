/* SPDX-License-Identifier: MIT */
/*
 * Assertions that work anywhere. cmocka's jump back into the runner, which is
 * right only in the test's own thread; in a child or another thread these print
 * the failure and exit.
 */
#ifndef TESTS_REQUIRE_H
#define TESTS_REQUIRE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <shmcoord.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define fail_now(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define require(condition) require_at(__FILE__, __LINE__, #condition, (condition))
#define require_range(value, low, high)                                                            \
	require_range_at(__FILE__, __LINE__, #value, (int64_t)(value), (int64_t)(low),             \
			 (int64_t)(high))
#define require_equal(value, expected)                                                             \
	require_equal_at(__FILE__, __LINE__, #value, (int64_t)(value), (int64_t)(expected))
#define require_ok(call) require_equal(call, 0)
#define require_text(text, expected) require_text_at(__FILE__, __LINE__, (text), (expected))
/* The call fails with `error`, and shmcoord_last_error() mentions `words`. */
#define require_error(call, error, words)                                                          \
	(require_equal(call, error), require_mention_at(__FILE__, __LINE__, (words)))

_Noreturn void fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
_Noreturn void skip_because(const char *reason);

/* Inline, so that the static analyser knows what holds afterwards. */
static inline void require_at(const char *file, int line, const char *text, bool holds)
{
	if (!holds)
		fail_at(file, line, "not true: %s", text);
}

_Noreturn void fail_range_at(const char *file, int line, const char *text, int64_t value,
			     int64_t low, int64_t high);

static inline void require_range_at(const char *file, int line, const char *text, int64_t value,
				    int64_t low, int64_t high)
{
	if (value < low || value > high)
		fail_range_at(file, line, text, value, low, high);
}

static inline void require_equal_at(const char *file, int line, const char *text, int64_t value,
				    int64_t expected)
{
	require_range_at(file, line, text, value, expected, expected);
}

void require_text_at(const char *file, int line, const char *text, const char *expected);
void require_mention_at(const char *file, int line, const char *words);

/* Says where the test is, such as its seed, in any failure from now on. */
void set_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Tells whether cmocka may be called from this thread. */
void set_runner_thread(bool is_runner);

#endif
