// SPDX-License-Identifier: MIT
// A segment's file: finding it, creating it and removing it.
#ifndef SC_SEGMENT_STORAGE_H
#define SC_SEGMENT_STORAGE_H

#include "segment/name.h"

// Opens a file that begins with the magic, and reads its identity unverified.
int sc_storage_find(const struct sc_path *path, int access, struct sc_file *file,
		    struct stat *status, struct sc_identity *identity);

// Refuses an identity of another format, or one that does not fit the file.
int sc_storage_verify(const char *path, const struct sc_identity *identity,
		      const struct stat *status);

// Publishes a complete new segment. Returns 0 too if another process was first.
int sc_storage_create(const struct sc_path *path, const struct shmcoord_options *options);

// Frees the name of a destroyed segment, unless that has been done.
int sc_storage_remove(const char *path, const struct sc_file *file,
		      const struct sc_identity *identity);

// Explains errno, and returns it.
int sc_storage_fail_to_map(const char *path, uint32_t max_pages);

#endif
