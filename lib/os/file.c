// SPDX-License-Identifier: MIT
#include "os/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define DESCRIPTOR_PATH "/proc/self/fd/"

static int close_and_fail(int descriptor)
{
	int saved = errno;
	(void)close(descriptor);
	errno = saved;
	return -1;
}

static int adopt(struct sc_file *file, int descriptor, struct stat *status)
{
	// Beyond the largest segment, so that a stray write() harms nothing.
	static _Atomic int64_t next_tag = INT64_C(1) << 35;

	*file = SC_NO_FILE;
	if (descriptor < 0)
		return -1;
	if (descriptor <= STDERR_FILENO) {
		int higher = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		(void)close_and_fail(descriptor);
		if (higher < 0)
			return -1;
		descriptor = higher;
	}
	struct stat own;
	status = status ? status : &own;
	if (fstat(descriptor, status) != 0)
		return close_and_fail(descriptor);
	int64_t tag = lseek(descriptor, atomic_fetch_add(&next_tag, 1), SEEK_SET);
	*file = (struct sc_file){
		.descriptor = descriptor,
		.tag = tag >= 0 ? tag : lseek(descriptor, 0, SEEK_CUR),
		.device = status->st_dev,
		.inode = status->st_ino,
	};
	return 0;
}

int sc_file_open(struct sc_file *file, const char *path, int flags, struct stat *status)
{
	// O_NONBLOCK, or a FIFO at the path would hang us.
	return adopt(file, open(path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0600), status);
}

static bool same_inode(const struct sc_file *file, const struct stat *status)
{
	return file->device == status->st_dev && file->inode == status->st_ino;
}

static bool open_same(const struct sc_file *file, const char *path, int flags, struct sc_file *out)
{
	struct stat status;
	if (sc_file_open(out, path, flags, &status) != 0)
		return false;
	if (same_inode(file, &status))
		return true;
	sc_file_close(out);
	errno = ENOENT;
	return false;
}

int sc_file_reopen(const struct sc_file *file, const char *path, int flags, struct sc_file *out)
{
	if (open_same(file, path, flags, out))
		return 0;
	int saved = errno;
	char alias[32];
	(void)snprintf(alias, sizeof(alias), DESCRIPTOR_PATH "%d", file->descriptor);
	if (sc_file_is_ours(file, NULL) && open_same(file, alias, flags, out))
		return 0;
	errno = saved;
	return -1;
}

bool sc_file_is_ours(const struct sc_file *file, struct stat *status)
{
	struct stat own;
	status = status ? status : &own;
	return file->descriptor >= 0 && fstat(file->descriptor, status) == 0 &&
	       same_inode(file, status) && lseek(file->descriptor, 0, SEEK_CUR) == file->tag;
}

bool sc_file_is_at(const struct sc_file *file, const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && same_inode(file, &status);
}

void sc_file_close(struct sc_file *file)
{
	int saved = errno;
	if (sc_file_is_ours(file, NULL))
		(void)close(file->descriptor);
	file->descriptor = -1;
	errno = saved;
}

int sc_file_reserve(const struct sc_file *file, uint64_t offset, uint64_t size)
{
	// Past this limit the kernel would kill the host with SIGXFSZ.
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) {
		errno = EFBIG;
		return -1;
	}
	// In pieces, as tmpfs undoes a whole call when a signal interrupts it.
	const uint64_t piece = UINT64_C(1) << 21;
	for (uint64_t done = 0; done < size;) {
		uint64_t length = SC_MIN(piece, size - done);
		if (fallocate(file->descriptor, 0, (off_t)(offset + done), (off_t)length) == 0)
			done += length;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

bool sc_file_punch(const struct sc_file *file, uint64_t offset, uint64_t size)
{
	return fallocate(file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			 (off_t)offset, (off_t)size) == 0;
}

int sc_file_lock(const struct sc_file *file, short type, int64_t offset, int64_t size)
{
	struct flock lock = {.l_type = type, .l_start = offset, .l_len = size};
	return fcntl(file->descriptor, F_OFD_SETLK, &lock);
}

int sc_file_find_lock(const struct sc_file *file, int64_t offset, int64_t size, int64_t *found)
{
	struct flock lock = {.l_type = F_WRLCK, .l_start = offset, .l_len = size};
	if (fcntl(file->descriptor, F_OFD_GETLK, &lock) != 0)
		return -1;
	// A layer that only pretends to have locks leaves the question as it was.
	if (lock.l_type == F_WRLCK && lock.l_pid == 0) {
		errno = ENOLCK;
		return -1;
	}
	if (found)
		*found = lock.l_start;
	return lock.l_type != F_UNLCK;
}

int sc_file_draft(struct sc_file *file, const char *directory, char *scratch, size_t size)
{
	if (sc_file_open(file, directory, O_TMPFILE | O_RDWR, NULL) == 0) {
		(void)snprintf(scratch, size, DESCRIPTOR_PATH "%d", file->descriptor);
		return 0;
	}
	if (errno != EOPNOTSUPP)
		return -1;
	// Overlayfs has O_TMPFILE only since Linux 6.10.
	(void)snprintf(scratch, size, "%s/.shmcoord-XXXXXX", directory);
	return adopt(file, mkostemp(scratch, O_CLOEXEC), NULL);
}

int sc_file_publish(const char *scratch, const char *path)
{
	return linkat(AT_FDCWD, scratch, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

void sc_file_abandon(struct sc_file *file, const char *scratch)
{
	if (strncmp(scratch, DESCRIPTOR_PATH, strlen(DESCRIPTOR_PATH)) != 0)
		(void)unlink(scratch);
	sc_file_close(file);
}

static void *advised(void *address, size_t size, int advice)
{
	if (address == MAP_FAILED)
		return NULL;
	if (advice == MADV_NORMAL || madvise(address, size, advice) == 0)
		return address;
	sc_unmap(address, size);
	return NULL;
}

void *sc_map_file(const struct sc_file *file, size_t size, bool writable)
{
	int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
	return advised(mmap(NULL, size, protection, MAP_SHARED, file->descriptor, 0), size,
		       MADV_NORMAL);
}

void *sc_map_anchor(const struct sc_file *file)
{
	return advised(mmap(NULL, SC_ANCHOR_SIZE, PROT_NONE, MAP_SHARED, file->descriptor, 0),
		       SC_ANCHOR_SIZE, MADV_DONTFORK);
}

void *sc_map_unforkable(size_t size)
{
	return advised(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		       size, MADV_WIPEONFORK);
}

int sc_map_sync(void *address, size_t size)
{
	size_t lead = (uintptr_t)address % (size_t)getpagesize();
	return msync((char *)address - lead, lead + size, MS_SYNC);
}

void sc_map_barrier(void *address, size_t size)
{
	// A disk that fails has lost more than order, and the change must still be finished.
	(void)sc_map_sync(address, size);
}

void sc_unmap(void *address, size_t size)
{
	int saved = errno;
	if (address)
		(void)munmap(address, size);
	errno = saved;
}
