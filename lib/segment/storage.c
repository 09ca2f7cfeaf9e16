// SPDX-License-Identifier: MIT
#include "segment/storage.h"

#include "os/process.h"
#include "segment/space.h"
#include "segment/timebase.h"

#include <string.h>
#include <unistd.h>

static uint64_t seal_of(const struct sc_identity *identity)
{
	return sc_hash(0, identity, offsetof(struct sc_identity, seal));
}

static int refuse_planted(const struct sc_path *path, const struct stat *status)
{
	return sc_fail(EACCES,
		       "the default segment %s belongs to user %u, not to you (%u); have it "
		       "removed, or name another in SHMCOORD_SEGMENT",
		       path->text, status->st_uid, geteuid());
}

static int explain_refusal(const struct sc_path *path)
{
	int cause = errno;
	struct stat status;
	if (cause == ENOENT)
		return sc_fail(ENOENT, "there is no segment at %s", path->text);
	if (lstat(path->text, &status) == 0) {
		if (path->is_default && status.st_uid != geteuid())
			return refuse_planted(path, &status);
		if (cause == EACCES)
			return sc_fail(EACCES,
				       "permission denied on %s, which has owner %u, group %u and "
				       "mode %04o; join that group, or use another segment",
				       path->text, status.st_uid, status.st_gid,
				       status.st_mode & 07777);
		if (!S_ISREG(status.st_mode))
			return sc_fail(EINVAL, "%s is not a shmcoord segment: not a regular file",
				       path->text);
	}
	errno = cause;
	return sc_fail_errno("cannot open %s", path->text);
}

int sc_storage_find(const struct sc_path *path, int access, struct sc_file *file,
		    struct stat *status, struct sc_identity *identity)
{
	if (sc_file_open(file, path->text, access | (path->in_shm ? O_NOFOLLOW : 0), status) != 0)
		return explain_refusal(path);

	int result = 0;
	*identity = (struct sc_identity){0};
	if (path->is_default && status->st_uid != geteuid())
		result = refuse_planted(path, status);
	else if (!S_ISREG(status->st_mode) ||
		 pread(file->descriptor, identity, sizeof(*identity), 0) < 0 ||
		 memcmp(identity->magic, SC_MAGIC, sizeof(identity->magic)) != 0)
		result = sc_fail(EINVAL, "%s is not a shmcoord segment; use another name",
				 path->text);
	if (result < 0)
		sc_file_close(file);
	return result;
}

int sc_storage_verify(const char *path, const struct sc_identity *identity,
		      const struct stat *status)
{
	uint64_t size = sc_bytes_of(identity->max_pages);
	// First, as another format may seal other fields, and must not be called damaged.
	if (identity->format != SC_FORMAT)
		return sc_fail(EPROTO,
			       "%s has format %u, and this release knows format %d; upgrade "
			       "shmcoord",
			       path, identity->format, SC_FORMAT);
	if (identity->seal != seal_of(identity))
		return sc_fail(EUCLEAN, "%s is damaged (its header is altered); destroy it", path);
	if (size < SHMCOORD_SIZE_MIN || size > SHMCOORD_SIZE_MAX ||
	    (uint64_t)status->st_size < sc_bytes_of(sc_header_pages(identity->max_pages)))
		return sc_fail(EUCLEAN, "%s is damaged (it is cut short); destroy it", path);
	return 0;
}

int sc_storage_fail_to_map(const char *path, uint32_t max_pages)
{
	return sc_fail_errno("cannot map the %u MiB to which %s may grow (see `ulimit -v`, or "
			     "create it with a smaller size)",
			     max_pages / 256, path);
}

static int write_header(const struct sc_file *file, const char *path, uint32_t max_pages)
{
	if (sc_file_reserve(file, 0, sc_bytes_of(sc_header_pages(max_pages))) != 0)
		return errno == ENOSPC || errno == EFBIG
			       ? sc_fail(ENOSPC,
					 "cannot create %s: its file system is full, or a file "
					 "size limit is reached; free some space",
					 path)
			       : sc_fail_errno("cannot reserve space for %s", path);
	// All of it, so as not to publish a segment that its creator cannot open.
	struct sc_header *header = sc_map_file(file, sc_bytes_of(max_pages), true);
	if (!header)
		return sc_storage_fail_to_map(path, max_pages);

	struct sc_identity *identity = &header->identity;
	memcpy(identity->magic, SC_MAGIC, sizeof(identity->magic));
	identity->format = SC_FORMAT;
	identity->max_pages = max_pages;
	int result = sc_random(identity->key, sizeof(identity->key));
	identity->seal = seal_of(identity);
	atomic_init(&header->frontier, sc_space_initial(max_pages));
	if (result == 0)
		result = sc_timebase_start(&header->timebase);
	sc_unmap(header, sc_bytes_of(max_pages));
	return result;
}

static int set_access(const struct sc_file *file, const char *path,
		      const struct shmcoord_options *options)
{
	if ((options->flags & SHMCOORD_SET_GROUP) &&
	    fchown(file->descriptor, (uid_t)-1, options->group) != 0)
		return sc_fail_errno("cannot give %s to group %u", path, options->group);
	if (fchmod(file->descriptor, options->mode ? options->mode : 0600) != 0)
		return sc_fail_errno("cannot set the mode of %s", path);
	return 0;
}

static int publish(const char *scratch, const char *path)
{
	int taken = sc_name_taken(path);
	if (taken < 0)
		return taken;
	// A guard on a name that has a file is just a creator that beat us to it.
	if (taken && access(path, F_OK) != 0)
		return sc_fail(EBUSY,
			       "%s was removed while in use, and a new segment would not exclude "
			       "its users; end or restart them first",
			       path);
	if (sc_file_publish(scratch, path) != 0 && errno != EEXIST)
		return sc_fail_errno("cannot create %s", path);
	return 0;
}

int sc_storage_create(const struct sc_path *path, const struct shmcoord_options *options)
{
	char directory[PATH_MAX];
	char scratch[PATH_MAX + 32];
	struct sc_file file;
	(void)sc_path_split(path->text, directory);
	if (sc_file_draft(&file, directory, scratch, sizeof(scratch)) != 0)
		return sc_fail_errno("cannot create %s", path->text);

	uint64_t size = options->max_size ? options->max_size : SHMCOORD_SIZE_DEFAULT;
	int result = write_header(&file, path->text, (uint32_t)(size / SC_PAGE));
	if (result == 0)
		result = set_access(&file, path->text, options);
	// Or a power cut could leave the name to an empty file, which is no segment.
	if (result == 0 && fsync(file.descriptor) != 0)
		result = sc_fail_errno("cannot write %s to its disk", path->text);
	if (result == 0)
		result = publish(scratch, path->text);
	sc_file_abandon(&file, scratch);
	return result;
}

int sc_storage_remove(const char *path, const struct sc_file *file,
		      const struct sc_identity *identity)
{
	// Without the lock, a slow remover could unlink the segment's successor.
	int result = sc_segment_exclude(file, path);
	if (result < 0)
		return result;
	sc_name_retire(path, identity);
	sc_name_clear_markers(path);
	if (sc_file_is_at(file, path) && unlink(path) != 0 && errno != ENOENT)
		result = sc_fail_errno("cannot remove the destroyed segment %s", path);
	(void)sc_file_lock(file, F_UNLCK, SC_LOCK_EXCLUSIVE, 1);
	return result;
}
