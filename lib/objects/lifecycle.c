// SPDX-License-Identifier: MIT
#include "objects/lifecycle.h"

#include "objects/directory.h"
#include "objects/heap.h"
#include "objects/history.h"
#include "objects/pins.h"

static uint64_t with_life(uint64_t state, enum sc_life life)
{
	return (state & ~SC_STATE_LIFE) | life;
}

static void list_as_free(const struct sc_ref *ref)
{
	struct sc_catalogue *catalogue = sc_catalogue(ref->segment);
	sc_poke(&ref->object->next_free, catalogue->free_objects);
	sc_racy_store(&catalogue->free_objects, ref->index + 1);
}

void sc_object_shrink(const struct sc_ref *ref, uint32_t which)
{
	uint64_t extent = atomic_exchange(&ref->object->extents[which], 0);
	if (extent == 0)
		return;
	// Or a power cut could bring it back, with pages that are empty or another's.
	sc_map_barrier(ref->object, sizeof(*ref->object));
	sc_heap_free(ref->segment, sc_extent_first(extent), sc_extent_pages(extent));
}

static void free_memory(const struct sc_ref *ref)
{
	for (uint32_t which = 0; which < SC_EXTENTS; which++)
		sc_object_shrink(ref, which);
	list_as_free(ref);
}

void sc_object_reclaim(const struct sc_ref *ref, const struct sc_death *gone)
{
	uint64_t state = atomic_load(&ref->object->state);
	if (sc_object_life(state) != SC_OBJECT_DELETED || sc_pinned(ref, gone))
		return;
	// With no incarnation, so that no repair takes it for a draft.
	atomic_store(&ref->object->state, SC_OBJECT_FREE);
	atomic_fetch_sub(&sc_catalogue(ref->segment)->deleted_count, 1);
	free_memory(ref);
}

void sc_object_reclaim_all(struct shmcoord *segment)
{
	struct sc_ref ref;
	uint32_t cursor = 0;
	while (sc_peek(&sc_catalogue(segment)->deleted_count) != 0 &&
	       sc_ref_next(segment, SC_OBJECT_DELETED, &cursor, &ref))
		sc_object_reclaim(&ref, NULL);
}

void sc_object_condemn(const struct sc_ref *ref)
{
	const struct sc_kind *kind = sc_kind_of(ref);
	sc_queue_condemn(ref->segment, sc_object_queue(ref));
	if (kind && kind->condemn)
		kind->condemn(ref);
}

void sc_object_delete(const struct sc_ref *ref)
{
	uint64_t state = atomic_load(&ref->object->state);
	// A reader may have passed its replacement too early, and would now miss both.
	atomic_fetch_add(&sc_catalogue(ref->segment)->unlinks, 1);
	atomic_store(&ref->object->state, with_life(state, SC_OBJECT_DELETED));
	atomic_fetch_add(&sc_catalogue(ref->segment)->deleted_count, 1);
	sc_object_condemn(ref);
	bool expired = sc_object_ttl(ref, sc_now(ref->segment)) == 0;
	sc_record_object(ref, expired ? SHMCOORD_EVENT_EXPIRED : SHMCOORD_EVENT_DELETED, 0);
	sc_directory_unlink(ref->segment, sc_object_name_cell(state));
	sc_object_reclaim(ref, NULL);
}

// A replacement is committed once the newcomer hides the other's name.
static void delete_hidden(struct shmcoord *segment)
{
	struct sc_ref ref;
	struct sc_ref found;
	char name[SHMCOORD_NAME_MAX + 1];
	for (uint32_t cursor = 0; sc_ref_next(segment, SC_OBJECT_LIVE, &cursor, &ref);)
		if (sc_directory_name(&ref, name) &&
		    sc_directory_find(segment, name, &found) == 0 && found.index != ref.index)
			sc_object_delete(&ref);
}

// It derives everything from the states and extents, so it can be killed and run again.
static void repair(struct shmcoord *segment)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	struct sc_ref ref;
	uint64_t committed = atomic_load(&catalogue->publishing);
	sc_racy_store(&catalogue->free_objects, 0);
	for (uint32_t cursor = 0; sc_ref_next(segment, SC_OBJECT_FREE, &cursor, &ref);) {
		if (committed != 0 && sc_object_incarnation(ref.state) >= committed)
			atomic_store(&ref.object->state, with_life(ref.state, SC_OBJECT_LIVE));
		else
			list_as_free(&ref);
	}
	atomic_store(&catalogue->publishing, 0);
	uint32_t deleted = 0;
	for (uint32_t cursor = 0; sc_ref_next(segment, SC_OBJECT_DELETED, &cursor, &ref); deleted++)
		sc_object_condemn(&ref);
	atomic_store(&catalogue->deleted_count, deleted);
	sc_heap_rebuild(segment);
	sc_directory_rebuild(segment);
	delete_hidden(segment);
	atomic_store(&catalogue->seizer, 0);
	sc_object_reclaim_all(segment);
}

static int locked(struct shmcoord *segment, int result)
{
	if (result == SHMCOORD_OWNER_DIED)
		repair(segment);
	return SC_MIN(result, 0);
}

int sc_structure_lock(struct shmcoord *segment)
{
	return locked(segment, sc_latch_await(segment, &sc_catalogue(segment)->latch,
					      "the creation and deletion of objects"));
}

bool sc_structure_try_lock(struct shmcoord *segment)
{
	return locked(segment, sc_latch_take(segment, &sc_catalogue(segment)->latch)) == 0;
}

void sc_structure_unlock(struct shmcoord *segment)
{
	atomic_store(&sc_catalogue(segment)->seizer, 0);
	sc_latch_release(segment, &sc_catalogue(segment)->latch);
}

void sc_object_put(const struct sc_ref *ref, const struct sc_death *gone)
{
	// If the latch is busy, the next to run short of space reclaims it.
	if (sc_unpin(ref) &&
	    sc_object_life(atomic_load(&ref->object->state)) == SC_OBJECT_DELETED &&
	    sc_structure_try_lock(ref->segment)) {
		sc_object_reclaim(ref, gone);
		sc_structure_unlock(ref->segment);
	}
}

// Returns whether anything that was waiting to be freed has been.
static bool make_room(struct shmcoord *segment)
{
	uint32_t deleted = sc_peek(&sc_catalogue(segment)->deleted_count);
	if (deleted == 0)
		return false;
	(void)sc_reap_all(segment, SC_PROBE_SUSPECTS);
	sc_object_reclaim_all(segment);
	return sc_peek(&sc_catalogue(segment)->deleted_count) != deleted;
}

int sc_object_grow(const struct sc_ref *ref, uint32_t which, uint64_t size, void **out)
{
	if (atomic_load(&ref->object->extents[which]) == 0) {
		uint32_t pages = sc_pages_for(SC_MIN(size, SHMCOORD_SIZE_MAX));
		uint32_t first = 0;
		int result = sc_heap_allocate(ref->segment, pages, &first);
		if (result == -ENOSPC && make_room(ref->segment))
			result = sc_heap_allocate(ref->segment, pages, &first);
		if (result < 0)
			return result;
		atomic_store(&ref->object->extents[which], (uint64_t)pages << 32 | first);
	}
	void *memory = sc_extent_at(ref, which, size);
	if (out)
		*out = memory;
	return memory ? 0 : sc_damaged("an object's memory lies outside the file");
}

static int take_record(struct shmcoord *segment, struct sc_ref *out)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	if (catalogue->free_objects == 0) {
		uint32_t index = sc_object_count(segment);
		if (index == SHMCOORD_OBJECTS_MAX)
			return sc_fail(ENOSPC, "%s has %d objects, which is the limit; delete some",
				       segment->path, SHMCOORD_OBJECTS_MAX);
		void *record = NULL;
		int result = sc_heap_provide(segment, SC_TABLE_OBJECTS, index, &record);
		if (result == 0)
			result = sc_heap_provide(segment, SC_TABLE_ALARMS, index, &record);
		if (result < 0)
			return result;
		atomic_store(&catalogue->object_count, index + 1);
		sc_racy_store(&catalogue->free_objects, index + 1);
	}
	if (!sc_ref_at(segment, catalogue->free_objects - 1, out) ||
	    sc_object_life(out->state) != SC_OBJECT_FREE)
		return sc_damaged("its list of free objects is broken");
	sc_racy_store(&catalogue->free_objects, sc_peek(&out->object->next_free));
	return 0;
}

static uint64_t next_incarnation(const struct shmcoord *segment)
{
	return atomic_fetch_add(&sc_catalogue(segment)->incarnations, 1) + 1;
}

static void set_id_key(const struct sc_ref *ref, uint64_t incarnation)
{
	sc_racy_store(&ref->object->key[1],
		      ref->segment->identity.key[1] ^ incarnation << SC_ID_SLOT_BITS);
}

void sc_object_void_ids(const struct sc_ref *ref)
{
	set_id_key(ref, next_incarnation(ref->segment));
}

// Returns the state that will make it live, but for its name.
static uint64_t prepare(const struct sc_ref *ref, enum shmcoord_kind kind)
{
	struct sc_object *object = ref->object;
	const struct sc_identity *identity = &ref->segment->identity;
	uint64_t incarnation = next_incarnation(ref->segment);
	int64_t now = sc_now(ref->segment);
	sc_racy_zero(object->key, sizeof(*object) - offsetof(struct sc_object, key));
	sc_racy_store(&object->key[0],
		      sc_hash(identity->key[0], &incarnation, sizeof(incarnation)));
	set_id_key(ref, incarnation);
	sc_poke(&object->created_at, now);
	sc_poke(&object->touched_at, now);
	sc_poke(&object->expires_at, SC_NEVER);
	sc_queue_init(sc_object_queue(ref));
	return incarnation << SC_STATE_INCARNATION_SHIFT | (uint64_t)kind << SC_STATE_KIND_SHIFT |
	       SC_OBJECT_LIVE;
}

int sc_object_draft(struct shmcoord *segment, const char *name, const struct sc_recipe *recipe,
		    struct sc_ref *out)
{
	int result = take_record(segment, out);
	if (result == -ENOSPC && make_room(segment))
		result = take_record(segment, out);
	if (result < 0)
		return result;
	// Pinning can fail, so it comes while nothing has to be undone.
	result = sc_pin(out);
	if (result < 0) {
		list_as_free(out);
		return result;
	}
	out->state = prepare(out, recipe->kind);
	uint32_t cell = 0;
	result = recipe->init ? recipe->init(out, recipe->context) : 0;
	if (result == 0)
		result = sc_directory_link(out, name, &cell);
	if (result != 0) {
		(void)sc_unpin(out);
		free_memory(out);
		return result;
	}
	out->state = sc_object_named(out->state, cell);
	atomic_store(&out->object->state, with_life(out->state, SC_OBJECT_FREE));
	return 0;
}

void sc_object_discard(const struct sc_ref *draft)
{
	sc_directory_unlink(draft->segment, sc_object_name_cell(draft->state));
	(void)sc_unpin(draft);
	free_memory(draft);
}

// Storing the state commits a name. Its cell is the newer, so it hides any other's.
static void take_name(const struct sc_ref *ref, uint64_t state)
{
	struct sc_ref replaced;
	bool replaces =
		sc_directory_find_rival(ref->segment, sc_object_name_cell(state), &replaced);
	atomic_store(&ref->object->state, state);
	if (replaces && replaced.index != ref->index)
		sc_object_delete(&replaced);
}

void sc_object_publish(struct sc_ref drafts[], size_t count)
{
	if (count == 0)
		return;
	struct sc_catalogue *catalogue = sc_catalogue(drafts[0].segment);
	// The commit point: from here on, a repair publishes the rest.
	atomic_store(&catalogue->publishing, sc_object_incarnation(drafts[0].state));
	for (size_t i = 0; i < count; i++) {
		take_name(&drafts[i], drafts[i].state);
		sc_record_object(&drafts[i], SHMCOORD_EVENT_CREATED, 0);
		// A destroyer sets the flag and then visits the objects, so one of us does this.
		if (sc_destroyed(drafts[i].segment))
			sc_object_condemn(&drafts[i]);
	}
	atomic_store(&catalogue->publishing, 0);
}

int sc_object_create(struct shmcoord *segment, const char *name, const struct sc_recipe *recipe,
		     struct sc_ref *out)
{
	int result = sc_object_draft(segment, name, recipe, out);
	if (result == 0)
		sc_object_publish(out, 1);
	return result;
}

int sc_object_rename(const struct sc_ref *ref, const char *name)
{
	uint64_t state = atomic_load(&ref->object->state);
	uint32_t cell = 0;
	int result = sc_directory_link(ref, name, &cell);
	if (result < 0)
		return result;
	take_name(ref, sc_object_named(state, cell));
	sc_record_object(ref, SHMCOORD_EVENT_RENAMED, 0);
	sc_directory_unlink(ref->segment, sc_object_name_cell(state));
	return 0;
}
