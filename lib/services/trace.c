// SPDX-License-Identifier: MIT
// Switching tracing on and off. The flag sends every grant and release to a slow path.
#include "objects/handle.h"
#include "objects/pins.h"

int shmcoord_trace(struct shmcoord *segment, const char *name, bool on)
{
	struct sc_ref ref;
	int result = sc_enter(segment);
	if (result < 0)
		return result;
	do {
		result = sc_object_find(segment, name, &ref);
		if (result < 0)
			return result;
		enum shmcoord_kind kind = (enum shmcoord_kind)sc_object_kind(ref.state);
		if (kind == SHMCOORD_KIND_JOURNAL || kind == SHMCOORD_KIND_WHEEL)
			return sc_fail(EINVAL, "\"%s\" is a %s, which has no grants to trace", name,
				       shmcoord_kind_name(kind));
		result = sc_pin(&ref);
	} while (result == -EIDRM);
	if (result < 0)
		return result;
	if (on)
		atomic_fetch_or(&sc_object_queue(&ref)->gate, SC_GATE_TRACED);
	else
		atomic_fetch_and(&sc_object_queue(&ref)->gate, ~(uint64_t)SC_GATE_TRACED);
	sc_object_put(&ref, NULL);
	return 0;
}
