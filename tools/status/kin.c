// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "kin.h"
#include "run/guardian.h"

#define GENERATIONS_MAX 256 /* reused pids could lead round in a circle */

struct task {
	char name[16];
	pid_t parent; /* 0 if it has gone */
};

static void read_start(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	text[length > 0 ? length : 0] = '\0';
	if (fd >= 0)
		close(fd);
}

static struct task read_task(pid_t pid, pid_t thread)
{
	struct task task = {0};
	char stat[128] = "";

	/* "PID (NAME) STATE PARENT ...", where NAME may have parentheses too. */
	read_start(short_text("/proc/%d/task/%d/stat", pid, thread).text, stat, sizeof(stat));
	const char *start = strchr(stat, '(');
	const char *end = strrchr(stat, ')');
	if (start && end > start && strlen(end) > strlen(") S ")) {
		(void)snprintf(task.name, sizeof(task.name), "%.*s", (int)(end - start - 1),
			       start + 1);
		task.parent = (pid_t)strtol(end + strlen(") S "), NULL, 10);
	}
	return task;
}

/* A guardian's later children are orphans that it adopted, such as background jobs. */
static bool is_first_child(pid_t parent, pid_t child)
{
	char children[16] = "";

	read_start(short_text("/proc/%d/task/%d/children", parent, parent).text, children,
		   sizeof(children));
	return strtol(children, NULL, 10) == child;
}

pid_t enclosing_run(pid_t pid)
{
	pid_t child = 0;

	for (int i = 0; i < GENERATIONS_MAX && pid > 1; i++) {
		struct task task = read_task(pid, pid);

		if (strcmp(task.name, GUARDIAN_NAME) == 0)
			return is_first_child(pid, child) ? task.parent : 0;
		child = pid;
		pid = task.parent;
	}
	return 0;
}

static bool only_serves(const char *thread_name)
{
	return strcmp(thread_name, "shmcoord keeper") == 0 ||
	       strcmp(thread_name, "shmcoord async") == 0;
}

bool is_this_tool(pid_t pid)
{
	return strcmp(read_task(pid, pid).name, "shmcoord") == 0;
}

size_t acting_threads(pid_t pid)
{
	DIR *threads = opendir(short_text("/proc/%d/task", pid).text);
	size_t count = 0;

	if (!threads)
		return SIZE_MAX;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

		count += thread > 0 && !only_serves(read_task(pid, thread).name);
	}
	closedir(threads);
	return count;
}
