/* SPDX-License-Identifier: MIT */
/*
 * Making every call on a segment that may be damaged. Any may fail, but each must return, and
 * all that one hands back must be safe to read and within its stated bounds.
 */
#ifndef TESTS_FUZZ_EXERCISE_H
#define TESTS_FUZZ_EXERCISE_H

#include "image.h"

/* The handles of whatever kind an object is, and what has been acquired through them. */
struct user {
	struct shmcoord_sem *sem;
	struct shmcoord_mutex *mutex;
	struct shmcoord_lock *lock;
	struct shmcoord_journal *journal;
	struct shmcoord_reader *reader;
	struct shmcoord_wheel *wheel;
	struct shmcoord_id id;
};

/* Opens the object, and begins something that user_work() goes on with. */
struct user user_start(struct shmcoord *segment, const char *name);
void user_work(struct user *user);
void user_end(struct user *user);

/* Inspects, dumps and reads events. Returns the result of shmcoord_check(). */
int look_at(struct shmcoord *segment);

/* Creates, copies, renames, expires and deletes. */
void restructure(struct shmcoord *segment, const char *name);

/* Reads every byte, for the sanitizer to judge. */
void consume(const void *data, size_t size);
void consume_text(const char *text, size_t longest);

#endif
