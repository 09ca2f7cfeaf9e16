// SPDX-License-Identifier: MIT
/*
 * Delivers each MESSAGE to a file in DIRECTORY, which stands for a service that
 * may be down, and retries after a delay that doubles. The tasks live in the
 * segment: if this process is killed, the next to run finishes them.
 * `shmcoord timer errors deliveries` lists those that ran out of attempts.
 *
 * Usage: retries DIRECTORY [MESSAGE]...
 */
#include <err.h>
#include <limits.h>
#include <shmcoord.h>
#include <stdio.h>
#include <string.h>

#define FIRST_DELAY SHMCOORD_MS(50)

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", shmcoord_last_error());
}

/* A killed process's task runs again, so the id names the file: twice is the same as once. */
static bool send_to(const char *directory, const struct shmcoord_task *task)
{
	char id[SHMCOORD_ID_TEXT_SIZE];
	char path[PATH_MAX];

	shmcoord_id_format(&task->id, id);
	snprintf(path, sizeof(path), "%s/%s", directory, id);
	FILE *file = fopen(path, "w");
	if (!file)
		return false;
	bool written = fwrite(task->data, 1, task->size, file) == task->size;
	return fclose(file) == 0 && written;
}

static int deliver(const struct shmcoord_task *task, void *directory)
{
	if (send_to(directory, task))
		return 0;
	warn("attempt %u", task->attempt);
	/* After the last attempt this fails, which puts the task in the error queue. */
	return shmcoord_task_retry(task, FIRST_DELAY << (task->attempt - 1));
}

int main(int argc, char **argv)
{
	const struct shmcoord_wheel_options options = {.size = sizeof(options), .max_attempts = 10};
	struct shmcoord_wheel *wheel = NULL;
	struct shmcoord *segment = NULL;

	if (argc < 2)
		errx(2, "usage: retries DIRECTORY [MESSAGE]...");
	check(shmcoord_open(NULL, NULL, &segment));
	check(shmcoord_wheel_open(segment, "deliveries", 0, &options, &wheel));
	for (int i = 2; i < argc; i++)
		check(shmcoord_wheel_add(wheel, 0, "deliver", argv[i], strlen(argv[i]), NULL));
	check(shmcoord_wheel_handle(wheel, "deliver", deliver, argv[1]));
	check(shmcoord_wheel_drain(wheel, SHMCOORD_FOREVER));
	shmcoord_wheel_close(wheel);
	shmcoord_close(segment);
	return 0;
}
