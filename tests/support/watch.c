/* SPDX-License-Identifier: MIT */
#include "watch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"

struct watch {
	const char *path;
	size_t size;
	void *live;
	char *copy;
};

static void watch_end(void *thing)
{
	struct watch *watch = thing;

	if (watch->size > 0)
		munmap(watch->live, watch->size);
	free(watch->copy);
}

static void grow(struct watch *watch, size_t size)
{
	const int file = open(watch->path, O_RDONLY | O_CLOEXEC);
	void *live = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
	char *copy = calloc(1, size);

	require(live != MAP_FAILED && copy != NULL);
	close(file);
	if (watch->size > 0)
		memcpy(copy, watch->copy, watch->size);
	watch_end(watch);
	*watch = (struct watch){watch->path, size, live, copy};
}

void watch_remap(struct watch *watch)
{
	struct stat status;

	if (stat(watch->path, &status) == 0 && (size_t)status.st_size > watch->size)
		grow(watch, (size_t)status.st_size);
}

bool watch_changed(struct watch *watch)
{
	if (watch->size == 0 || memcmp(watch->copy, watch->live, watch->size) == 0)
		return false;
	memcpy(watch->copy, watch->live, watch->size);
	return true;
}

struct watch *watch_start(const char *path)
{
	struct watch *watch = test_memory(sizeof(*watch));

	watch->path = path;
	defer(watch_end, watch);
	watch_remap(watch);
	watch_changed(watch);
	return watch;
}
