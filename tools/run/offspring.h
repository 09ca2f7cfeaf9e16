/* SPDX-License-Identifier: MIT */
/*
 * Ending a tree of processes. The caller adopts every orphan below it, and only
 * ever signals its own children, whose pids cannot be reused until it reaps them.
 * Each death hands it the next generation.
 */
#ifndef TOOL_OFFSPRING_H
#define TOOL_OFFSPRING_H

#include <sys/types.h>

struct offspring {
	pid_t session; /* the job's */
	void *records; /* a tsearch() tree of the children that have been spared or signalled */
};

/* Call it from the main thread, before the first child and in the job's session. */
void offspring_adopt(struct offspring *offspring);
/* A daemon is an orphan that has left the job's session. `command` is none. */
void offspring_spare_daemons(struct offspring *offspring, pid_t command);
/* Sends each signal to a child only once. */
void offspring_signal(struct offspring *offspring, pid_t child, int signal);
/* The same for all that are not spared. Returns how many those are. */
size_t offspring_signal_all(struct offspring *offspring, int signal);
/* Call it for each child reaped. */
void offspring_forget(struct offspring *offspring, pid_t child);
void offspring_free(struct offspring *offspring);

#endif
