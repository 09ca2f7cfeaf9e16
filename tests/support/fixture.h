/* SPDX-License-Identifier: MIT */
/* A private segment for each test, and the undoing of all that a test starts. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "require.h"

/* An entry of a cmocka table. Its function is declared by TEST(name) { ... }. */
#define ENTRY(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Runs a table. $TEST_FILTER, a pattern with * and ?, picks tests by name. */
#define RUN_TESTS(tests) (fixture_init(), cmocka_run_group_tests(tests, NULL, NULL) != 0)

void fixture_init(void);
int fixture_setup(void **state);
int fixture_teardown(void **state);

/* Undoes everything, empties the directory and restarts the watchdog, as between tests. */
void fixture_reset(void);

/* A private directory on tmpfs, and the test's segment in it, which is also $SHMCOORD_SEGMENT. */
const char *test_directory(void);
const char *test_segment(void);
/* The path of another file there. */
const char *test_file(const char *name);
void write_file(const char *path, const void *data, size_t size);
size_t file_size(const char *path);
/* The file's bytes and a NUL, in test_memory(). */
char *read_file(const char *path);

/* Calls undo(thing) when the test ends, pass or fail, latest first. Never in a child. */
void defer(void (*undo)(void *thing), void *thing);
/* Does now what was deferred for `thing`, such as closing a handle. */
void undo_now(void *thing);

/* All that these return is deferred. They must succeed. */
void *test_memory(size_t size);   /* zeroed */
void *shared_memory(size_t size); /* zeroed, and shared with later children */
struct shmcoord *open_segment(uint64_t flags);
struct shmcoord *open_segment_at(const char *path, struct shmcoord_options options);
struct shmcoord_sem *open_sem(struct shmcoord *segment, const char *name);
struct shmcoord_sem *make_sem(struct shmcoord *segment, const char *name, int32_t permits);
struct shmcoord_mutex *open_mutex(struct shmcoord *segment, const char *name);
struct shmcoord_lock *open_lock(struct shmcoord *segment, const char *name);
struct shmcoord_snapshot *inspect(struct shmcoord *segment, const char *name);
const struct shmcoord_object_info *inspect_object(struct shmcoord *segment, const char *name);

/* shmcoord_open(), closing the handle at once if there is one. */
int try_open(const char *path, struct shmcoord_options options);

/*
 * Until the test ends, this process fails after so much more processor time, and gets no more than
 * so much private memory. Under a sanitizer only the time is capped, more loosely.
 */
void cap_resources(int seconds, size_t mebibytes);

/* shmcoord_check() finds no fault. */
void require_sound(struct shmcoord *segment);

#endif
