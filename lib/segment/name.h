// SPDX-License-Identifier: MIT
// A segment's name: its path, and the guard that keeps the name from standing
// for two live segments.
#ifndef SC_SEGMENT_NAME_H
#define SC_SEGMENT_NAME_H

#include "os/file.h"
#include "segment/layout.h"

#include <limits.h>

struct sc_path {
	char text[PATH_MAX]; // absolute
	bool in_shm;         // a bare name: anyone could have put a link there
	bool is_default;     // the file must be the caller's own
};

int sc_path_resolve(const char *name, struct sc_path *out);

// Writes the directory of an absolute path, and returns its last component.
const char *sc_path_split(const char *path, char directory[PATH_MAX]);

// Marks the name as in use by this segment until `guard` is closed. It is left
// closed where the directory cannot be read or locked. It fails only for want of descriptors.
int sc_name_guard(const char *path, const struct sc_identity *identity, struct sc_file *guard);

// Returns 1 if users of a segment that was not destroyed still guard the name, 0, or an error.
int sc_name_taken(const char *path);

// Voids the guards of a destroyed segment's users. Call it again as each leaves.
void sc_name_retire(const char *path, const struct sc_identity *identity);

// Removes what retiring left in the directory for users who were then killed.
void sc_name_clear_markers(const char *path);

// Writes the file's directory to its disk, unless the caller may not read that.
int sc_name_sync(const char *path);

#endif
