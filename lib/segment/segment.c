// SPDX-License-Identifier: MIT
#include "segment/segment.h"

#include "os/futex.h"
#include "segment/space.h"
#include "segment/storage.h"
#include "segment/timebase.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KNOWN_FLAGS                                                                                \
	(SHMCOORD_EXISTING | SHMCOORD_READ_ONLY | SHMCOORD_INTERRUPTIBLE | SHMCOORD_NO_THREAD |    \
	 SHMCOORD_SET_GROUP)

// Each further attempt means that another process created or destroyed the segment.
#define OPEN_ATTEMPTS 64

#define EXCLUSIVE_WAIT_MS 2000

int sc_options_read(const void *options, void *out, size_t size)
{
	memset(out, 0, size);
	if (!options)
		return 0;
	size_t given = 0;
	memcpy(&given, options, sizeof(given));
	if (given < sizeof(given) || given > SC_PAGE)
		return sc_fail(EINVAL, "the options' size is %zu; set it to their sizeof", given);
	for (size_t i = size; i < given; i++)
		if (((const unsigned char *)options)[i] != 0)
			return sc_fail(EINVAL, "the options set a field that this release does "
					       "not know; upgrade shmcoord");
	memcpy(out, options, SC_MIN(given, size));
	return 0;
}

static int read_options(const struct shmcoord_options *given, struct shmcoord_options *options)
{
	int result = sc_options_read(given, options, sizeof(*options));
	if (result < 0)
		return result;
	if (options->flags & ~(uint64_t)KNOWN_FLAGS)
		return sc_fail(EINVAL, "the segment's options have an unknown flag");
	if (options->mode & ~0777U)
		return sc_fail(EINVAL, "mode %o has more than permission bits", options->mode);
	if (options->mode != 0 && (options->mode & 0600) != 0600)
		return sc_fail(EINVAL,
			       "mode %04o would keep the segment's own creator out; "
			       "let the owner read and write",
			       options->mode);
	if (options->max_size != 0 &&
	    (options->max_size < SHMCOORD_SIZE_MIN || options->max_size > SHMCOORD_SIZE_MAX))
		return sc_fail(EINVAL,
			       "a segment's size must be from 1 MiB to 16 GiB, not %llu bytes",
			       (unsigned long long)options->max_size);
	return 0;
}

static int access_of(const struct shmcoord *segment)
{
	return sc_read_only(segment) ? O_RDONLY : O_RDWR;
}

static void unmap(struct shmcoord *segment)
{
	sc_unmap(segment->header, sc_bytes_of(segment->identity.max_pages));
	segment->header = NULL;
}

static int map(struct shmcoord *segment, const struct stat *status)
{
	int result = sc_storage_verify(segment->path, &segment->identity, status);
	if (result < 0)
		return result;
	// The lock tells writers not to punch holes, which we could fault on.
	if (sc_read_only(segment))
		(void)sc_file_lock(&segment->file, F_RDLCK, SC_LOCK_LOOKERS, 1);
	uint32_t max_pages = segment->identity.max_pages;
	segment->header =
		sc_map_file(&segment->file, sc_bytes_of(max_pages), !sc_read_only(segment));
	if (!segment->header)
		return sc_storage_fail_to_map(segment->path, max_pages);
	sc_poke(&segment->file_pages,
		(uint32_t)SC_MIN((uint64_t)status->st_size / SC_PAGE, max_pages));
	// A power cut may have undone the file's latest growth.
	uint32_t end = sc_timebase_foreign(segment) ? atomic_load(&segment->header->synced_pages)
						    : sc_space_end(segment, NULL);
	if (end > sc_peek(&segment->file_pages) && !sc_space_covers(segment, end))
		return sc_fail(EUCLEAN, "%s is damaged (it is cut short); destroy it",
			       segment->path);
	return 0;
}

// Returns -ENOENT for a destroyed segment too, after finishing its removal.
static int open_existing(struct shmcoord *segment, const struct sc_path *path)
{
	struct stat status;
	int result = sc_storage_find(path, access_of(segment), &segment->file, &status,
				     &segment->identity);
	if (result == 0)
		result = map(segment, &status);
	if (result == 0 && sc_destroyed(segment)) {
		if (!sc_read_only(segment)) {
			segment->upcalls->end_all_use(segment);
			result = sc_storage_remove(path->text, &segment->file, &segment->identity);
		}
		if (result == 0)
			result = sc_fail(ENOENT, "the segment at %s was destroyed", path->text);
	}
	if (result < 0) {
		unmap(segment);
		sc_file_close(&segment->file);
	}
	return result;
}

static int open_or_create(struct shmcoord *segment, const struct sc_path *path,
			  const struct shmcoord_options *options)
{
	int result = open_existing(segment, path);
	if (options->flags & (SHMCOORD_EXISTING | SHMCOORD_READ_ONLY))
		return result;
	for (int attempt = 0; result == -ENOENT && attempt < OPEN_ATTEMPTS; attempt++) {
		result = sc_storage_create(path, options);
		if (result < 0)
			return result;
		result = open_existing(segment, path);
	}
	return result;
}

int sc_segment_open(const char *name, const struct shmcoord_options *options,
		    const struct sc_upcalls *upcalls, struct shmcoord **out)
{
	struct shmcoord_options own;
	struct sc_path path;
	int result = read_options(options, &own);
	if (result == 0)
		result = sc_path_resolve(name, &path);
	if (result < 0)
		return result;

	struct shmcoord *segment = malloc(sizeof(*segment));
	if (!segment)
		return sc_no_memory();
	*segment = (struct shmcoord){
		.attachment = sc_map_unforkable(sizeof(struct sc_attachment)),
		.upcalls = upcalls,
		.flags = (uint32_t)own.flags,
		.references = 1,
		.path = strdup(path.text),
		.file = SC_NO_FILE,
		.name_guard = SC_NO_FILE,
		.life_file = SC_NO_FILE,
	};
	result = segment->attachment && segment->path ? sc_fork_register(segment) : sc_no_memory();
	if (result == 0)
		result = open_or_create(segment, &path, &own);
	if (result < 0) {
		sc_segment_close(segment);
		return result;
	}
	*out = segment;
	return 0;
}

void sc_segment_close(struct shmcoord *segment)
{
	sc_segment_drop_name(segment);
	sc_fork_unregister(segment);
	unmap(segment);
	sc_segment_put(segment);
}

void sc_segment_put(struct shmcoord *segment)
{
	if (atomic_fetch_sub(&segment->references, 1) != 1)
		return;
	sc_unmap(segment->attachment, sizeof(struct sc_attachment));
	free(segment->path);
	free(segment);
}

int sc_segment_guard_name(struct shmcoord *segment)
{
	sc_fork_lock();
	sc_file_close(&segment->name_guard);
	int result = sc_name_guard(segment->path, &segment->identity, &segment->name_guard);
	bool replaced =
		!sc_file_is_at(&segment->file, segment->path) && access(segment->path, F_OK) == 0;
	sc_fork_unlock();
	if (sc_destroyed(segment))
		return sc_fail_destroyed();
	if (replaced)
		return sc_fail(EIDRM,
			       "%s was removed, and another file has its name; open it again",
			       segment->path);
	return result;
}

void sc_segment_drop_name(struct shmcoord *segment)
{
	sc_fork_lock();
	bool guarded = segment->name_guard.descriptor >= 0;
	sc_file_close(&segment->name_guard);
	sc_fork_unlock();
	if (guarded && sc_destroyed(segment))
		sc_name_retire(segment->path, &segment->identity);
}

int sc_segment_file(struct shmcoord *segment, struct sc_file *out, struct stat *status)
{
	int result = 0;
	sc_fork_lock();
	if (!sc_file_is_ours(&segment->file, status)) {
		struct sc_file fresh;
		if (sc_file_reopen(&segment->file, segment->path, access_of(segment), &fresh) ==
			    0 &&
		    sc_file_is_ours(&fresh, status))
			segment->file = fresh;
		else
			result = sc_fail_errno("the descriptor of %s was closed, and it cannot be "
					       "opened again",
					       segment->path);
		// A host that closed the one has most likely closed the other.
		if (result == 0 && segment->name_guard.descriptor >= 0 &&
		    !sc_file_is_ours(&segment->name_guard, NULL))
			(void)sc_name_guard(segment->path, &segment->identity,
					    &segment->name_guard);
	}
	*out = segment->file;
	sc_fork_unlock();
	return result;
}

int sc_segment_locked(struct shmcoord *segment, int64_t offset, int64_t size)
{
	sc_fork_lock();
	struct sc_file file = segment->file;
	sc_fork_unlock();
	for (int attempt = 0; attempt < 2; attempt++) {
		// Check the descriptor afterwards: only then was the answer about our file.
		int locked = sc_file_find_lock(&file, offset, size, NULL);
		if (locked >= 0 && sc_file_is_ours(&file, NULL))
			return locked;
		int result = sc_segment_file(segment, &file, NULL);
		if (result < 0)
			return result;
	}
	return sc_fail_no_locks(segment);
}

int sc_segment_exclude(const struct sc_file *file, const char *path)
{
	for (int waited = 0; sc_file_lock(file, F_WRLCK, SC_LOCK_EXCLUSIVE, 1) != 0; waited++) {
		if (errno != EAGAIN && errno != EACCES)
			return sc_fail_errno("cannot lock %s", path);
		if (waited == EXCLUSIVE_WAIT_MS)
			return sc_fail(ETIMEDOUT,
				       "a process is stopped while destroying %s or reviving it "
				       "after a reboot; resume or kill it",
				       path);
		sc_clock_sleep(SC_MS(1));
	}
	return 0;
}

int sc_sleep(const struct shmcoord *segment, const _Atomic uint32_t *word, uint32_t expected,
	     int64_t deadline, uint32_t classes)
{
	int64_t offset = sc_peek(&segment->clock_offset);
	return sc_futex_wait(word, expected,
			     deadline == SC_NEVER ? SC_NEVER : sc_after(deadline, -offset),
			     classes);
}
