/* SPDX-License-Identifier: MIT */
/*
 * Surroundings in which a trial is quick, repeats exactly, and cannot hide a fault. It replaces
 * a few of libc's functions, so that inside:
 *
 * - time is simulated, and a sleep only moves the clock on; too much sleep is a hang,
 *   and so is too much processor time;
 * - random bytes are always the same;
 * - a segment is mapped between 16 GiB of inaccessible addresses on either side.
 *
 * Only the calling thread is inside.
 */
#ifndef TESTS_FUZZ_SANDBOX_H
#define TESTS_FUZZ_SANDBOX_H

#include <shmcoord.h>

#define SANDBOX_SEGMENT_SIZE (UINT64_C(4) << 20)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Aborts, which libFuzzer and a test's parent both notice. */
#define expect(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
_Noreturn void give_up(const char *file, int line, const char *text);

/* Sets the clock to `time` after a fixed instant. Both remove the segment. */
void sandbox_enter(int64_t time);
void sandbox_leave(void);
void sandbox_pass_time(int64_t duration);

/* Calls `action` at the next sleep. */
void sandbox_at_next_sleep(void (*action)(void));

/* $SANDBOX_SEGMENT */
const char *sandbox_path(void);
/* Opens that with no thread. Returns NULL if that fails. */
struct shmcoord *sandbox_open(uint64_t flags);

#endif
