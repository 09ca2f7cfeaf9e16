// SPDX-License-Identifier: MIT
// Making objects from entries: restoring, copying and moving.
#include "objects/directory.h"
#include "primitives/lock/token.h"
#include "services/objects/dump.h"
#include "services/objects/entry.h"

#include <stdlib.h>
#include <string.h>

struct plan {
	const char *name; // instead of the entry's, unless NULL
	int64_t ttl;      // instead of the entry's, unless 0
	unsigned flags;
	const struct sc_ref *moved_from; // or NULL
};

// A name may occur twice in a dump, and what we have seized would then seem to be in use.
// `met` has a bit for each object.
static bool met_before(struct shmcoord *segment, const char *name, uint64_t met[])
{
	struct sc_ref rival;
	if (sc_directory_find(segment, name, &rival) != 0 || rival.index >= SHMCOORD_OBJECTS_MAX)
		return false;
	uint64_t bit = UINT64_C(1) << rival.index % 64;
	bool before = (met[rival.index / 64] & bit) != 0;
	met[rival.index / 64] |= bit;
	return before;
}

static int draft_next(struct shmcoord *segment, struct sc_unpacker *entries,
		      const struct plan *plan, uint64_t met[], struct sc_seizure *rival,
		      struct sc_ref *draft)
{
	struct sc_entry entry;
	int result = sc_entry_read(entries, &entry);
	if (result != 0)
		return result;
	if (plan->name)
		*stpncpy(entry.name, plan->name, SHMCOORD_NAME_MAX) = '\0';
	entry.ttl = plan->ttl != 0 ? plan->ttl : entry.ttl;
	entry.moved_from = plan->moved_from;
	if (!met_before(segment, entry.name, met))
		result = sc_seize_rival(segment, entry.name, plan->flags, rival);
	return result != 0 ? result : sc_entry_draft(segment, &entry, draft);
}

// Under the structure latch. Whatever can fail comes before anything is published.
static int create_all(struct shmcoord *segment, struct sc_unpacker entries, size_t count,
		      const struct plan *plan)
{
	struct sc_ref *drafts = calloc(count + 1, sizeof(*drafts));
	struct sc_seizure *rivals = calloc(count + 1, sizeof(*rivals));
	int result = drafts && rivals ? 0 : sc_no_memory();
	uint64_t met[SHMCOORD_OBJECTS_MAX / 64] = {0};
	size_t made = 0;
	while (result == 0 && made < count) {
		result = draft_next(segment, &entries, plan, met, &rivals[made], &drafts[made]);
		made += result == 0;
	}
	if (result == 0 && entries.left > 0)
		result = sc_fail_malformed("it has more than the objects that it counts");
	if (result == 0) {
		// The commit point of a move: from here on the original is of no use, and
		// only finishing the move gives back what it has.
		if (plan->moved_from)
			sc_object_condemn(plan->moved_from);
		sc_entry_publish(drafts, made);
	}
	for (size_t i = 0; result != 0 && i < made; i++)
		sc_object_discard(&drafts[i]);
	for (size_t i = 0; rivals && i <= made; i++)
		sc_seizure_end(&rivals[i]);
	free(drafts);
	free(rivals);
	return result;
}

static int lock_and_create(struct shmcoord *segment, const struct sc_dump *dump,
			   const struct plan *plan)
{
	int result = plan->name ? sc_name_validate(plan->name) : 0;
	if (result == 0)
		result = sc_structure_enter(segment, plan->flags, SC_REPLACING);
	if (result != 0)
		return result;
	sc_token_retire(segment, dump->last_token);
	result = create_all(segment, dump->entries, dump->count, plan);
	sc_structure_unlock(segment);
	return result;
}

int shmcoord_restore(struct shmcoord *segment, const char *name, const void *data, size_t size,
		     int64_t ttl, unsigned flags)
{
	if (ttl < 0)
		return sc_fail_ttl();
	struct sc_dump dump = {0};
	int result = sc_dump_open(data, size, &dump);
	if (result == 0 && name && dump.count != 1)
		result = sc_fail(EINVAL,
				 "the dump has %llu objects, so one name cannot be given to them",
				 (unsigned long long)dump.count);
	if (result == 0)
		result = lock_and_create(segment, &dump, &(struct plan){name, ttl, flags, NULL});
	return result != 0 ? result : (int)dump.count;
}

static struct sc_unpacker unpack(const struct sc_packer *packer)
{
	return (struct sc_unpacker){.data = packer->data, .left = packer->size};
}

static bool same_file(const struct shmcoord *one, const struct shmcoord *other)
{
	return one->file.device == other->file.device && one->file.inode == other->file.inode;
}

int shmcoord_object_copy(struct shmcoord *segment, const char *name, struct shmcoord *target,
			 const char *new_name, unsigned flags)
{
	struct sc_packer packer = {0};
	struct plan plan = {.name = new_name ? new_name : name, .flags = flags};
	target = target ? target : segment;
	int result = segment && sc_read_only(segment) ? 0 : sc_enter(segment);
	if (result == 0)
		result = sc_entry_save_named(segment, name, &packer);
	// Replacing it would end its handles, and undo whatever happened to it meanwhile.
	if (result == 0 && same_file(segment, target) && strcmp(name, plan.name) == 0)
		result = sc_fail(
			EINVAL, "\"%s\" cannot be copied onto itself; give another name or segment",
			name);
	if (result == 0)
		result = lock_and_create(
			target, &(struct sc_dump){.count = 1, .entries = unpack(&packer)}, &plan);
	free(packer.data);
	return result;
}

// Whether an earlier call was killed after it had published the object in the target.
static bool has_arrived(const struct sc_ref *ref, struct shmcoord *target, const char *name)
{
	struct sc_ref there;
	return sc_queue_deleted(sc_object_queue(ref)) &&
	       sc_object_find(target, name, &there) == 0 &&
	       sc_racy_load(&there.object->key[0]) == ref->object->key[0];
}

// Under both structure latches.
static int move(struct shmcoord *segment, const char *name, struct shmcoord *target,
		struct plan plan)
{
	struct sc_ref ref;
	int result = sc_object_find(segment, name, &ref);
	if (result != 0)
		return result;
	bool force = (plan.flags & SHMCOORD_FORCE) != 0;
	struct sc_seizure seizure = {0};
	struct sc_packer packer = {0};
	plan.moved_from = &ref;
	if (!has_arrived(&ref, target, plan.name)) {
		result = sc_seize(&ref, name, force, &seizure);
		if (result == 0)
			result = sc_entry_save_named(segment, name, &packer);
		if (result == 0)
			result = create_all(target, unpack(&packer), 1, &plan);
	}
	if (result == 0)
		sc_object_delete(&ref);
	sc_seizure_end(&seizure);
	free(packer.data);
	return result;
}

int shmcoord_object_move(struct shmcoord *segment, const char *name, struct shmcoord *target,
			 const char *new_name, unsigned flags)
{
	struct plan plan = {.name = new_name ? new_name : name, .flags = flags};
	int result = segment && target ? sc_name_validate(plan.name) : sc_null_argument();
	if (result != 0)
		return result;
	if (same_file(segment, target))
		return sc_fail(EINVAL, "%s is where it is already; to change its name, rename it",
			       target->path);

	// In a fixed order, so that two moves in opposite directions do not wait for each other.
	bool source_first = segment->identity.seal < target->identity.seal;
	struct shmcoord *first = source_first ? segment : target;
	struct shmcoord *second = source_first ? target : segment;
	result = sc_structure_enter(first, flags, SC_REPLACING);
	if (result != 0)
		return result;
	result = sc_structure_enter(second, flags, SC_REPLACING);
	if (result == 0) {
		result = move(segment, name, target, plan);
		sc_structure_unlock(second);
	}
	sc_structure_unlock(first);
	return result;
}
