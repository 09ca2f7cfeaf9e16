// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guardian.h"
#include "offspring.h"

#define SPARED (-1)

struct record {
	pid_t child;
	int signal; /* the last one sent, or SPARED */
};

static int compare(const void *a, const void *b)
{
	return ((const struct record *)a)->child - ((const struct record *)b)->child;
}

static struct record *find_record(const struct offspring *offspring, pid_t child)
{
	struct record **found = tfind(&(struct record){child, 0}, &offspring->records, compare);

	return found ? *found : NULL;
}

static struct record *record_of(struct offspring *offspring, pid_t child)
{
	struct record *record = find_record(offspring, child);

	if (!record) {
		record = allocated(malloc(sizeof(*record)));
		*record = (struct record){child, 0};
		allocated(tsearch(record, &offspring->records, compare));
	}
	return record;
}

static bool has_child(idtype_t which, pid_t child)
{
	siginfo_t info;

	return waitid(which, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Returns the first line of a file in /proc, or NULL. The caller frees it. */
static char *read_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	if (file && getline(&line, &size, file) < 0) {
		free(line);
		line = NULL;
	}
	if (file)
		fclose(file);
	return line;
}

/* Returns a list that ends with 0. The caller frees it. */
static pid_t *list_children(void)
{
	char *line = has_child(P_ALL, 0) ? read_line("/proc/thread-self/children") : NULL;
	pid_t *children = allocated(calloc(line ? strlen(line) + 1 : 1, sizeof(*children)));
	size_t count = 0;
	pid_t child = 0;

	/* A /proc from another PID namespace would name strangers. */
	for (char *at = line; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
		if (has_child(P_PID, child))
			children[count++] = child;
	free(line);
	return children;
}

/* That of a nested run which has died. It ends its own command, and is only waited for. */
static bool is_guardian(pid_t child)
{
	char *name = read_line(short_text("/proc/%d/comm", child).text);
	bool is = name && strcmp(name, GUARDIAN_NAME "\n") == 0;

	free(name);
	return is;
}

void offspring_adopt(struct offspring *offspring)
{
	pid_t *earlier = list_children(); /* from before an exec: no part of the job */

	*offspring = (struct offspring){.session = getsid(0)};
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (const pid_t *child = earlier; *child; child++)
		record_of(offspring, *child)->signal = SPARED;
	free(earlier);
}

void offspring_spare_daemons(struct offspring *offspring, pid_t command)
{
	pid_t *children = list_children();

	for (const pid_t *child = children; *child; child++)
		if (*child != command && getsid(*child) != offspring->session &&
		    !is_guardian(*child))
			record_of(offspring, *child)->signal = SPARED;
	free(children);
}

void offspring_signal(struct offspring *offspring, pid_t child, int signal)
{
	struct record *record = record_of(offspring, child);

	if (record->signal == signal)
		return;
	record->signal = signal;
	kill(child, signal);
	kill(child, SIGCONT); /* or a stopped one would sleep through its grace period */
}

size_t offspring_signal_all(struct offspring *offspring, int signal)
{
	pid_t *children = list_children();
	size_t count = 0;

	for (const pid_t *child = children; *child; child++) {
		if (record_of(offspring, *child)->signal == SPARED)
			continue;
		if (!is_guardian(*child))
			offspring_signal(offspring, *child, signal);
		count++;
	}
	free(children);
	return count;
}

void offspring_forget(struct offspring *offspring, pid_t child)
{
	struct record *record = find_record(offspring, child);

	if (record)
		tdelete(record, &offspring->records, compare);
	free(record);
}

void offspring_free(struct offspring *offspring)
{
	tdestroy(offspring->records, free);
}
