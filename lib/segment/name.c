// SPDX-License-Identifier: MIT
// If a segment's file is removed while in use, a newcomer must not create a
// second one beside it. So each user holds a read lock on a byte of the directory:
// the name picks a range, and the segment's key a byte in it.
//
// Destroying cannot take those locks from users that are stopped or have no keeper.
// It leaves an empty file that declares their byte void, until the last one leaves.
#include "segment/name.h"

#include "os/error.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RANGE (INT64_C(1) << 31)

static int join(struct sc_path *out, const char *directory, const char *name)
{
	const char *slash = strcmp(directory, "/") == 0 ? "" : "/";
	int length = snprintf(out->text, sizeof(out->text), "%s%s%s", directory, slash, name);
	if (strlen(name) > NAME_MAX || length < 0 || (size_t)length >= sizeof(out->text))
		return sc_fail(ENAMETOOLONG, "the segment's name is longer than %d bytes",
			       NAME_MAX);
	return 0;
}

static int resolve_path(const char *path, struct sc_path *out)
{
	if (strlen(path) >= PATH_MAX)
		return sc_fail(ENAMETOOLONG, "the segment's path is longer than %d bytes",
			       PATH_MAX);
	if (realpath(path, out->text))
		return 0;
	char directory[PATH_MAX];
	char resolved[PATH_MAX];
	const char *name = sc_path_split(path, directory);
	if (!realpath(directory, resolved))
		return sc_fail_errno("cannot reach the directory of the segment %s", path);
	return join(out, resolved, name);
}

int sc_path_resolve(const char *name, struct sc_path *out)
{
	char own[32];
	out->is_default = false;
	if (!name) {
		name = secure_getenv("SHMCOORD_SEGMENT");
		if (!name || name[0] == '\0') {
			(void)snprintf(own, sizeof(own), "shmcoord-%u", geteuid());
			name = own;
			out->is_default = true;
		}
	}
	if (name[0] == '\0')
		return sc_fail(EINVAL, "the segment's name is empty; give a name or a path");
	out->in_shm = !strchr(name, '/');
	return out->in_shm ? join(out, "/dev/shm", name) : resolve_path(name, out);
}

const char *sc_path_split(const char *path, char directory[PATH_MAX])
{
	const char *slash = strrchr(path, '/');
	(void)snprintf(directory, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
	return slash + 1;
}

// Opens the directory, and returns where the name's range begins.
static int64_t open_range(const char *path, struct sc_file *file)
{
	char directory[PATH_MAX];
	const char *name = sc_path_split(path, directory);
	(void)sc_file_open(file, directory, O_RDONLY | O_DIRECTORY, NULL);
	return (int64_t)(sc_hash(0, name, strlen(name)) >> 33) * RANGE;
}

static int64_t byte_of(int64_t range, const struct sc_identity *identity)
{
	return range + (int64_t)(identity->seal % (uint64_t)RANGE);
}

#define MARKER ".shmcoord-destroyed-"

struct marker {
	char name[48];
};

static struct marker marker_of(int64_t byte)
{
	struct marker marker;
	(void)snprintf(marker.name, sizeof(marker.name), MARKER "%016llx",
		       (unsigned long long)byte);
	return marker;
}

// Nobody can guard a name in a directory that they may not read, but a shortage will pass.
static int refuse_shortage(const struct sc_file *directory, const char *path)
{
	if (directory->descriptor < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
		return sc_fail_errno("cannot open the directory of %s", path);
	return 0;
}

int sc_name_guard(const char *path, const struct sc_identity *identity, struct sc_file *guard)
{
	int64_t range = open_range(path, guard);
	int result = refuse_shortage(guard, path);
	if (sc_file_lock(guard, F_RDLCK, byte_of(range, identity), 1) != 0)
		sc_file_close(guard);
	return result;
}

// The lowest locked byte of a range, or its end. A query may name any lock in it.
static int64_t lowest_lock(const struct sc_file *directory, int64_t from, int64_t end)
{
	int64_t found = 0;
	while (from < end && sc_file_find_lock(directory, from, end - from, &found) == 1)
		end = SC_MAX(found, from);
	return end;
}

int sc_name_taken(const char *path)
{
	struct sc_file directory;
	int64_t range = open_range(path, &directory);
	int result = refuse_shortage(&directory, path);
	if (result < 0)
		return result;
	int64_t end = range + RANGE;
	int64_t byte = lowest_lock(&directory, range, end);
	while (byte < end && faccessat(directory.descriptor, marker_of(byte).name, F_OK, 0) == 0)
		byte = lowest_lock(&directory, byte + 1, end);
	sc_file_close(&directory);
	return byte < end;
}

void sc_name_retire(const char *path, const struct sc_identity *identity)
{
	struct sc_file directory;
	int64_t byte = byte_of(open_range(path, &directory), identity);
	struct marker marker = marker_of(byte);
	if (sc_file_find_lock(&directory, byte, 1, NULL) == 1)
		(void)mknodat(directory.descriptor, marker.name, S_IFREG | 0444, 0);
	// Ask again: the last user may have left before there was a marker to remove.
	if (sc_file_find_lock(&directory, byte, 1, NULL) == 0)
		(void)unlinkat(directory.descriptor, marker.name, 0);
	sc_file_close(&directory);
}

void sc_name_clear_markers(const char *path)
{
	char parent[PATH_MAX];
	(void)sc_path_split(path, parent);
	DIR *listing = opendir(parent);
	if (!listing)
		return;
	const struct sc_file directory = {.descriptor = dirfd(listing)};
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strncmp(entry->d_name, MARKER, strlen(MARKER)) != 0)
			continue;
		int64_t byte = strtoll(entry->d_name + strlen(MARKER), NULL, 16);
		if (sc_file_find_lock(&directory, byte, 1, NULL) == 0)
			(void)unlinkat(directory.descriptor, marker_of(byte).name, 0);
	}
	(void)closedir(listing);
}

int sc_name_sync(const char *path)
{
	struct sc_file directory;
	(void)open_range(path, &directory);
	int result = refuse_shortage(&directory, path);
	if (directory.descriptor >= 0 && fsync(directory.descriptor) != 0 && errno != EINVAL)
		result = sc_fail_errno("cannot write the name of %s to its disk", path);
	sc_file_close(&directory);
	return result;
}
