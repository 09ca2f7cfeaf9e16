// SPDX-License-Identifier: MIT
/*
 * While `run` sleeps in the queue, this thread shows its place on a terminal, or
 * tells the parent of a background job that it has one.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "obtain.h"
#include "status/status.h"

#define FIRST_LOOK (SHMCOORD_MS(1) / 10)
#define QUIET_WAIT SHMCOORD_MS(250) /* a shorter one is not worth a line */
#define LOOK_INTERVAL SHMCOORD_SEC(1)
#define ERASE_LINE "\r\033[K"

struct lookout {
	struct shmcoord *segment;
	const char *name;
	pthread_t thread;
	int stop; /* an eventfd */
};

/* Returns false if the wait ended first. */
static bool pause_for(const struct lookout *lookout, int64_t duration)
{
	struct pollfd stop = {.fd = lookout->stop};

	return poll_until(&stop, 1, deadline_after(duration)) == 0;
}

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
	struct short_text others = short_text("%zu holders, first", object->holder_count);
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
static char *look(const struct lookout *lookout)
{
	struct shmcoord_snapshot *snapshot = NULL;

	if (shmcoord_inspect(lookout->segment, lookout->name, &snapshot) < 0)
		return NULL;
	size_t place = own_place(snapshot->objects[0]);
	char *line = place ? describe_wait(snapshot->objects[0], place) : NULL;
	shmcoord_snapshot_free(snapshot);
	return line;
}

static void *announce_when_queued(void *lookout)
{
	for (int64_t pause = FIRST_LOOK; pause_for(lookout, pause);
	     pause = MIN(2 * pause, LOOK_INTERVAL)) {
		char *line = look(lookout);

		if (line) {
			free(line);
			background_announce(STATUS_DONE);
			break;
		}
	}
	return NULL;
}

/* A background job must not write over the prompt. */
static bool in_foreground(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground < 0 || foreground == getpgrp();
}

static void *show_progress(void *lookout)
{
	bool shown = false;

	for (int64_t pause = QUIET_WAIT; pause_for(lookout, pause); pause = LOOK_INTERVAL) {
		char *line = in_foreground() ? look(lookout) : NULL;

		if (line && terminal_is_dumb()) {
			fprintf(stderr, "%s\n", line);
			free(line);
			return NULL;
		}
		if (line) {
			/* A line that wrapped could not be erased. */
			text_fit(line, terminal_columns(STDERR_FILENO) - 1);
			fprintf(stderr, ERASE_LINE "%s", line);
			shown = true;
		}
		free(line);
	}
	if (shown && in_foreground())
		fputs(ERASE_LINE, stderr);
	return NULL;
}

struct lookout *lookout_start(struct shmcoord *segment, const char *name, bool background)
{
	if (background ? background_announced() : !isatty(STDERR_FILENO))
		return NULL;
	struct lookout *lookout = allocated(malloc(sizeof(*lookout)));
	*lookout = (struct lookout){segment, name, .stop = eventfd(0, EFD_CLOEXEC)};
	if (lookout->stop >= 0 &&
	    pthread_create(&lookout->thread, NULL,
			   background ? announce_when_queued : show_progress, lookout) == 0)
		return lookout;
	/* The wait itself can do without. A background job's parent then stays until the grant. */
	if (lookout->stop >= 0)
		close(lookout->stop);
	free(lookout);
	return NULL;
}

void lookout_stop(struct lookout *lookout)
{
	if (!lookout)
		return;
	eventfd_write(lookout->stop, 1);
	pthread_join(lookout->thread, NULL);
	close(lookout->stop);
	free(lookout);
}
