// SPDX-License-Identifier: MIT
/* The line that a waiting `run` shows on a terminal. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "obtain.h"
#include "status/status.h"

#define QUIET_WAIT SHMCOORD_MS(250) /* a shorter one is not worth a line */
#define LOOK_INTERVAL SHMCOORD_SEC(1)
#define ERASE_LINE "\r\033[K"

/* From 1; 0 if this process is not in the queue. */
static size_t own_place(const struct shmcoord_object_info *object)
{
	pid_t self = getpid();

	for (size_t i = 0; i < object->waiter_count; i++)
		if (object->waiters[i]->process->pid == self &&
		    !object->waiters[i]->process->foreign)
			return i + 1;
	return 0;
}

static char *describe_wait(const struct shmcoord_object_info *object, size_t place)
{
	char *holder = object->holder_count ? holder_text(object->holders[0]) : NULL;
	struct short_text others = short_text("%zu held, one by", object->holder_count);
	char *line = format_text("shmcoord: %zu of %zu waiting for %s; %s %s", place,
				 object->waiter_count, object->name,
				 object->holder_count > 1 ? others.text
				 : holder                 ? "held by"
							  : "its limit is",
				 holder ? holder : short_text("%d", object->permits).text);
	char *safe = safe_text(line, strlen(line));

	free(line);
	free(holder);
	return safe;
}

/* Returns a safe line about this process's wait, or NULL if it is not in the queue. */
static char *look(struct shmcoord *segment, const char *name)
{
	struct shmcoord_snapshot *snapshot = NULL;

	if (shmcoord_inspect(segment, name, &snapshot) < 0)
		return NULL;
	size_t place = own_place(snapshot->objects[0]);
	char *line = place ? describe_wait(snapshot->objects[0], place) : NULL;
	shmcoord_snapshot_free(snapshot);
	return line;
}

/* A background job must not write over the prompt. */
static bool in_foreground(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground < 0 || foreground == getpgrp();
}

int64_t await_result(struct shmcoord_async *queue, int64_t wait)
{
	struct shmcoord_completion completion = {0};
	int result = shmcoord_async_next(queue, wait, &completion);

	if (result < 0)
		return result == -ETIMEDOUT ? -EINPROGRESS : result;
	return completion.result;
}

int64_t await_showing_progress(struct shmcoord *segment, const char *name,
			       struct shmcoord_async *queue)
{
	int64_t result = await_result(queue, QUIET_WAIT);
	bool shown = false;

	while (result == -EINPROGRESS) {
		char *line = in_foreground() ? look(segment, name) : NULL;

		if (line && terminal_is_dumb()) {
			fprintf(stderr, "%s\n", line);
			free(line);
			return await_result(queue, SHMCOORD_FOREVER);
		}
		if (line) {
			/* A line that wrapped could not be erased. */
			text_fit(line, terminal_columns(STDERR_FILENO) - 1);
			fprintf(stderr, ERASE_LINE "%s", line);
			shown = true;
		}
		free(line);
		result = await_result(queue, LOOK_INTERVAL);
	}
	if (shown && in_foreground())
		fputs(ERASE_LINE, stderr);
	return result;
}
