// SPDX-License-Identifier: MIT
// Destroying needs no participant, so it works on a segment that is full or damaged.
#include "events/lanes.h"
#include "objects/lifecycle.h"
#include "segment/storage.h"
#include "segment/timebase.h"
#include "services/open.h"

#include <unistd.h>

// Sticky directories would refuse only after we had ended everyone's holds.
static int check_removable(const char *path, const struct stat *file)
{
	char directory[PATH_MAX];
	struct stat status;
	(void)sc_path_split(path, directory);
	uid_t user = geteuid();
	if (faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS) != 0 ||
	    (stat(directory, &status) == 0 && (status.st_mode & S_ISVTX) && user != 0 &&
	     user != file->st_uid && user != status.st_uid))
		return sc_fail(EPERM, "you may not remove %s, which belongs to user %u", path,
			       file->st_uid);
	return 0;
}

// The flag is the commit point, and waiters see it by their next look. Fast paths do not, so any
// opener runs this again before it frees the name. Objects are not pinned, as nothing in the
// segment matters any more.
void sc_end_all_use(struct shmcoord *segment)
{
	(void)sc_timebase_join(segment);
	atomic_store(&segment->header->destroyed, 1);
	struct sc_ref ref;
	for (uint32_t cursor = 0; sc_ref_next(segment, SC_OBJECT_LIVE, &cursor, &ref);)
		sc_object_condemn(&ref);
	sc_queue_condemn(segment, &sc_catalogue(segment)->latch.queue);
	sc_bell_ring(segment, &sc_event_room(segment)->bell);
	(void)sc_futex_wake(&segment->header->bell, INT32_MAX, SC_FUTEX_ANY);
}

int shmcoord_destroy(const char *segment)
{
	struct sc_path path;
	struct sc_file file;
	struct stat status;
	struct sc_identity identity;
	int result = sc_path_resolve(segment, &path);
	if (result == 0)
		result = sc_storage_find(&path, O_RDWR, &file, &status, &identity);
	if (result != 0)
		return result;

	result = check_removable(path.text, &status);
	if (result == 0) {
		static const struct shmcoord_options existing = {.size = sizeof(existing),
								 .flags = SHMCOORD_EXISTING};
		struct shmcoord *handle = NULL;
		result = sc_segment_open(path.text, &existing, &sc_upcalls, &handle);
		if (result == 0) {
			if (handle->file.inode == file.inode)
				sc_end_all_use(handle);
			sc_segment_close(handle);
		}
		// An unknown format may be damage. Its users could not be told, so it must have
		// none.
		if (result == -EPROTO && sc_file_find_lock(&file, 0, 0, NULL) == 0)
			result = 0;
		if (result == 0 || result == -EUCLEAN || result == -ENOENT)
			result = sc_storage_remove(path.text, &file, &identity);
	}
	sc_file_close(&file);
	return result;
}
