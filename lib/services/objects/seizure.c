// SPDX-License-Identifier: MIT
#include "services/objects/seizure.h"

#include "objects/pins.h"

int sc_structure_enter(struct shmcoord *segment, unsigned flags, unsigned allowed)
{
	if (flags & ~allowed)
		return sc_fail(EINVAL, "the flags 0x%x are not for this call", flags & ~allowed);
	int result = sc_enter(segment);
	return result == 0 ? sc_structure_lock(segment) : result;
}

const struct sc_transfer *sc_transfer_of(const struct sc_ref *ref)
{
	const struct sc_kind *kind = sc_kind_of(ref);
	if (!kind)
		(void)sc_damaged("an object has no kind");
	return kind ? kind->transfer : NULL;
}

int sc_seize(const struct sc_ref *ref, const char *name, bool force, struct sc_seizure *out)
{
	// What is held of a condemned object has ended already, and nobody can get in.
	if (sc_queue_deleted(sc_object_queue(ref)))
		return 0;
	const struct sc_transfer *transfer = sc_transfer_of(ref);
	int result = transfer ? sc_pin(ref) : -EUCLEAN;
	if (result != 0)
		return result;
	atomic_store(&sc_catalogue(ref->segment)->seizer, sc_self(ref->segment));
	result = transfer->seize(ref, force);
	if (result == 0) {
		out->ref = *ref;
		return 0;
	}
	(void)sc_unpin(ref);
	if (result == -EBUSY)
		return sc_fail(EBUSY, "\"%s\" is in use; wait until it is not, or force it", name);
	return result;
}

int sc_seize_rival(struct shmcoord *segment, const char *name, unsigned flags,
		   struct sc_seizure *out)
{
	struct sc_ref rival;
	int result = sc_object_find(segment, name, &rival);
	if (result < 0)
		return result == -ENOENT ? 0 : result;
	if (!(flags & SHMCOORD_REPLACE))
		return sc_fail(
			EEXIST, "%s already has a %s named \"%s\"; use another name, or replace it",
			segment->path,
			shmcoord_kind_name((enum shmcoord_kind)sc_object_kind(rival.state)), name);
	return flags & SHMCOORD_FORCE ? 0 : sc_seize(&rival, name, false, out);
}

void sc_seizure_end(struct sc_seizure *seizure)
{
	const struct sc_ref *ref = &seizure->ref;
	const struct sc_transfer *transfer = ref->object ? sc_transfer_of(ref) : NULL;
	if (!transfer)
		return;
	if (sc_ref_current(ref))
		transfer->let_go(ref);
	(void)sc_unpin(ref);
	sc_object_reclaim(ref, NULL);
	seizure->ref.object = NULL;
}
