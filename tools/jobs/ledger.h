/* SPDX-License-Identifier: MIT */
/*
 * The record of one user's background jobs on one name. It is a semaphore, of
 * which each job takes two permits: an ordinary one, which shows that the job is
 * unfinished, and then a detached ticket, which only success returns. So a job
 * that is killed at any point leaves its ticket, as one that fails does.
 */
#ifndef TOOL_LEDGER_H
#define TOOL_LEDGER_H

#include "companion.h"

struct ledger_entry {
	struct shmcoord_sem *ledger;
	struct shmcoord_id presence;
	struct shmcoord_id ticket;
};

struct job_counts {
	size_t unfinished;
	size_t failed;
};

/* The caller frees it. */
char *ledger_name(const char *name);
bool is_ledger(const struct shmcoord_object_info *object);
struct job_counts ledger_count(const struct shmcoord_object_info *ledger);

/* Returns the library's result. */
int ledger_enter(struct shmcoord *segment, const char *name, struct ledger_entry *entry);
/* Does nothing unless ledger_enter() succeeded. */
void ledger_leave(struct ledger_entry *entry, bool failed);

#endif
