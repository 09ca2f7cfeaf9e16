// SPDX-License-Identifier: MIT
#include "participants/life_lock.h"

#include "os/process.h"

#include <linux/magic.h>
#include <sys/vfs.h>

// Tried before the real lock is taken: to drop that one for an instant would be to die.
static bool try_out(struct shmcoord *segment)
{
	uint16_t choice = 0;
	if (sc_random(&choice, sizeof(choice)) < 0)
		return false;
	int64_t byte = SC_LOCK_LOOKERS + 1 + choice % (SC_LOCK_LIVES - SC_LOCK_LOOKERS - 1);
	struct sc_file file;
	if (sc_file_reopen(&segment->file, segment->path, O_RDWR, &file) != 0)
		return false;
	void *anchor = sc_file_lock(&file, F_WRLCK, byte, 1) == 0 ? sc_map_anchor(&file) : NULL;
	sc_file_close(&file);
	bool held = anchor && sc_file_find_lock(&segment->file, byte, 1, NULL) == 1;
	sc_unmap(anchor, SC_ANCHOR_SIZE);
	return held;
}

bool sc_mapping_holds_locks(struct shmcoord *segment)
{
	struct sc_file file;
	struct statfs system;
	if (sc_segment_file(segment, &file, NULL) < 0 || fstatfs(file.descriptor, &system) != 0)
		return false;
	if (system.f_type == TMPFS_MAGIC)
		return true;
	sc_fork_lock();
	bool held = try_out(segment);
	sc_fork_unlock();
	return held;
}
