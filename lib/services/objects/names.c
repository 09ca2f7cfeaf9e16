// SPDX-License-Identifier: MIT
// Which objects exist, and under what names.
#include "objects/directory.h"
#include "services/objects/seizure.h"

#include <string.h>

int shmcoord_object_exists(struct shmcoord *segment, const char *name)
{
	struct sc_ref ref;
	int result = segment ? sc_object_find(segment, name, &ref) : sc_null_argument();
	if (result != 0)
		return result == -ENOENT ? 0 : result;
	return (int)sc_object_kind(ref.state);
}

int shmcoord_object_delete(struct shmcoord *segment, const char *name, unsigned flags)
{
	int result = sc_structure_enter(segment, flags, SHMCOORD_IF_UNUSED);
	if (result < 0)
		return result;
	struct sc_ref ref;
	struct sc_seizure seizure = {0};
	result = sc_object_find(segment, name, &ref);
	if (result == 0 && (flags & SHMCOORD_IF_UNUSED))
		result = sc_seize(&ref, name, false, &seizure);
	if (result == 0)
		sc_object_delete(&ref);
	sc_seizure_end(&seizure);
	sc_structure_unlock(segment);
	return result;
}

int shmcoord_object_rename(struct shmcoord *segment, const char *name, const char *new_name,
			   unsigned flags)
{
	int result = sc_name_validate(new_name);
	if (result == 0)
		result = sc_structure_enter(segment, flags, SC_REPLACING);
	if (result != 0)
		return result;
	struct sc_ref ref;
	struct sc_seizure rival = {0};
	result = sc_object_find(segment, name, &ref);
	if (result == 0 && strcmp(name, new_name) != 0) {
		result = sc_seize_rival(segment, new_name, flags, &rival);
		if (result == 0)
			result = sc_object_rename(&ref, new_name);
	}
	sc_seizure_end(&rival);
	sc_structure_unlock(segment);
	return result;
}
