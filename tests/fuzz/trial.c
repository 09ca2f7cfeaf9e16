/* SPDX-License-Identifier: MIT */
#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "exercise.h"
#include "segment/layout.h"

#define AFTER_THE_IMAGE SHMCOORD_MS(20)
#define DUMP_SIZE_OFFSET 12

static const char *const names[] = {POOL, LARGE, GPUS, GUARD, LEADER, LOG, RECENT, JOBS};

static void store(int file, size_t offset, const void *bytes, size_t size)
{
	expect(pwrite(file, bytes, size, (off_t)offset) == (ssize_t)size);
}

/* Enters the sandbox, and returns a descriptor of the segment. */
static int enter_with_image(unsigned mode)
{
	const struct flock every_life = {.l_type = F_RDLCK, .l_start = SC_LOCK_LIVES};
	const struct image *image = the_image();

	sandbox_enter(AFTER_THE_IMAGE);
	const int file = open(sandbox_path(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	expect(file >= 0);
	store(file, 0, image->bytes, image->size);
	if (mode & TRIAL_REBOOTED)
		store(file, offsetof(struct sc_header, timebase.boot), "earlier", sizeof(uint64_t));
	else if (mode & TRIAL_ALIVE)
		expect(fcntl(file, F_OFD_SETLK, &every_life) == 0);
	return file;
}

static void apply(int file, const struct damage *damage)
{
	const struct image *image = the_image();

	for (size_t i = 0; i < PATCHES_MAX && damage->patches[i].region; i++) {
		const struct patch *patch = &damage->patches[i];
		size_t which = 0;

		while (strcmp(image->regions[which].name, patch->region) != 0)
			expect(++which < image->region_count);
		expect(patch->offset + patch->width <= image->regions[which].size);
		store(file, image->regions[which].offset + patch->offset, &patch->value,
		      patch->width);
	}
}

struct crew {
	struct shmcoord *segment;
	struct user users[COUNT(names)];
};

static struct crew crew_start(uint64_t flags)
{
	struct crew crew = {sandbox_open(flags | SHMCOORD_EXISTING), {{0}}};

	for (size_t i = 0; crew.segment && i < COUNT(names); i++)
		crew.users[i] = user_start(crew.segment, names[i]);
	return crew;
}

static void crew_work(struct crew *crew)
{
	for (size_t i = 0; i < COUNT(names); i++)
		user_work(&crew->users[i]);
}

static void crew_end(struct crew *crew)
{
	for (size_t i = 0; i < COUNT(names); i++)
		user_end(&crew->users[i]);
	shmcoord_close(crew->segment);
}

int try_damage(const struct damage *damage)
{
	const bool in_use = damage->mode & TRIAL_IN_USE;
	const int file = enter_with_image(damage->mode);
	struct crew writers = {0};

	if (in_use)
		writers = crew_start(0);
	else
		apply(file, damage);
	struct crew lookers = crew_start(SHMCOORD_READ_ONLY);
	if (in_use)
		apply(file, damage);
	const int verdict = lookers.segment ? look_at(lookers.segment) : -EUCLEAN;
	crew_work(&lookers);
	crew_end(&lookers);

	if (!in_use)
		writers = crew_start(0);
	crew_work(&writers);
	for (size_t i = 0; writers.segment && i < COUNT(names); i++)
		restructure(writers.segment, names[i]);
	crew_end(&writers);
	shmcoord_close(sandbox_open(SHMCOORD_EXISTING));
	expect(close(file) == 0);
	/* Only damage to its first bytes makes it somebody else's file. */
	const int destroyed = shmcoord_destroy(sandbox_path());
	expect(destroyed == 0 || destroyed == -ENOENT || destroyed == -EINVAL);
	sandbox_leave();
	return verdict;
}

size_t sample_dump(unsigned which, uint8_t *out, size_t room)
{
	void *dump = NULL;
	size_t size = 0;

	expect(close(enter_with_image(0)) == 0);
	struct shmcoord *segment = sandbox_open(SHMCOORD_READ_ONLY);
	which %= COUNT(names) + 1;
	expect(shmcoord_dump(segment, which < COUNT(names) ? names[which] : NULL, &dump, &size) ==
	       0);
	shmcoord_close(segment);
	sandbox_leave();
	if (size <= room)
		memcpy(out, dump, size);
	shmcoord_dump_free(dump);
	return size <= room ? size : 0;
}

/* A block of just its size, so that the sanitizer sees a read beyond it. */
static uint8_t *sealed_copy(const uint8_t *dump, size_t size)
{
	uint8_t *copy = malloc(size + (size == 0));
	const uint64_t stated = size;

	expect(copy != NULL);
	memcpy(copy, dump, size);
	if (size >= DUMP_SIZE_OFFSET + sizeof(stated) + sizeof(uint32_t)) {
		memcpy(copy + DUMP_SIZE_OFFSET, &stated, sizeof(stated));
		const uint32_t checksum = (uint32_t)crc32_z(0, copy, size - sizeof(checksum));
		memcpy(copy + size - sizeof(checksum), &checksum, sizeof(checksum));
	}
	return copy;
}

static void use_all(struct shmcoord *segment, const struct shmcoord_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->object_count; i++) {
		const char *name = snapshot->objects[i]->name;
		struct user user = user_start(segment, name);

		expect(shmcoord_object_copy(segment, name, NULL, "copy", SHMCOORD_REPLACE) !=
		       -EBADMSG);
		user_work(&user);
		user_end(&user);
	}
}

int try_restore(const uint8_t *dump, size_t size)
{
	struct shmcoord_snapshot *snapshot = NULL;
	uint8_t *sealed = sealed_copy(dump, size);

	(void)the_image();
	sandbox_enter(AFTER_THE_IMAGE);
	struct shmcoord *segment = sandbox_open(0);
	expect(segment != NULL);
	const int result = shmcoord_restore(segment, NULL, sealed, size, 0, 0);
	free(sealed);
	expect(result != -EUCLEAN && shmcoord_inspect(segment, NULL, &snapshot) == 0);
	expect(snapshot->object_count <= (size_t)(result > 0 ? result : 0));
	expect(look_at(segment) == 0);
	use_all(segment, snapshot);
	expect(result <= 0 || look_at(segment) == 0);
	shmcoord_snapshot_free(snapshot);
	shmcoord_close(segment);
	sandbox_leave();
	return result;
}
