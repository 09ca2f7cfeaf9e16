// SPDX-License-Identifier: MIT
// Descriptors that the host may close behind our back, byte locks and mappings.
#ifndef SC_OS_FILE_H
#define SC_OS_FILE_H

#include "os/compiler.h"

#include <fcntl.h>
#include <sys/stat.h>

// A host that calls closefrom() can reuse our number, even for the same file. So
// the inode and a unique file offset, which nothing else uses, identify ours.
struct sc_file {
	int descriptor; // -1 if closed
	int64_t tag;
	uint64_t device;
	uint64_t inode;
};

#define SC_NO_FILE ((struct sc_file){.descriptor = -1})

// These return -1 and set errno on failure: the caller knows what to say.

// Opens close-on-exec, and never as a standard stream. `status` may be NULL.
int sc_file_open(struct sc_file *file, const char *path, int flags, struct stat *status);
// Opens the same inode anew, with locks of its own, even if `path` has lost it.
int sc_file_reopen(const struct sc_file *file, const char *path, int flags, struct sc_file *out);
// Backs a range with storage, so that touching it cannot raise SIGBUS.
int sc_file_reserve(const struct sc_file *file, uint64_t offset, uint64_t size);
// Takes, changes or drops an open file description lock, without waiting.
int sc_file_lock(const struct sc_file *file, short type, int64_t offset, int64_t size);
// Returns 1 and its offset if anyone has a lock in the range, else 0.
int sc_file_find_lock(const struct sc_file *file, int64_t offset, int64_t size, int64_t *found);

bool sc_file_is_ours(const struct sc_file *file, struct stat *status);
bool sc_file_is_at(const struct sc_file *file, const char *path);
void sc_file_close(struct sc_file *file);
// Gives a range's storage back. Returns whether it did, and so reads as zeroes.
bool sc_file_punch(const struct sc_file *file, uint64_t offset, uint64_t size);

// Creates a file in `directory` that nobody can see until sc_file_publish().
// `scratch` receives a path to pass on to that and to sc_file_abandon().
int sc_file_draft(struct sc_file *file, const char *directory, char *scratch, size_t size);
int sc_file_publish(const char *scratch, const char *path);
void sc_file_abandon(struct sc_file *file, const char *scratch);

// These return NULL and set errno on failure.
void *sc_map_file(const struct sc_file *file, size_t size, bool writable);
// Keeps the file's description, and so its locks, for as long as this address
// space lives. A forked child does not inherit it.
void *sc_map_anchor(const struct sc_file *file);
// Private zeroed memory that is zeroed again in a forked child.
void *sc_map_unforkable(size_t size);
int sc_map_sync(void *address, size_t size);
// These bytes reach the disk before whatever is stored next. In memory it does nothing.
void sc_map_barrier(void *address, size_t size);
void sc_unmap(void *address, size_t size);

#define SC_ANCHOR_SIZE 4096

#endif
