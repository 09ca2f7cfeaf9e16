// SPDX-License-Identifier: MIT
// A chained hash table whose every change is one store, so a stopped writer holds up
// no reader. A reader that stands on a cell as it is freed can stray into another
// chain, so it believes a miss only if the count of unlinks and deletions has not moved.
#include "objects/directory.h"

#include "objects/heap.h"

#include <string.h>

int sc_name_validate(const char *name)
{
	if (!name || name[0] == '\0')
		return sc_fail(EINVAL, "the name is empty; give one of 1 to %d bytes",
			       SHMCOORD_NAME_MAX);
	if (strnlen(name, SHMCOORD_NAME_MAX + 1) > SHMCOORD_NAME_MAX)
		return sc_fail(ENAMETOOLONG,
			       "the name \"%.32s...\" is too long; the limit is %d bytes", name,
			       SHMCOORD_NAME_MAX);
	return 0;
}

static struct sc_name *cell_at(struct shmcoord *segment, uint32_t cell)
{
	return sc_table_at(segment, SC_TABLE_NAMES, cell);
}

static uint32_t cell_count(const struct shmcoord *segment)
{
	uint32_t count = atomic_load(&sc_catalogue(segment)->name_count);
	return SC_MIN(count, SC_TABLE_NAMES.capacity);
}

static uint32_t hash_of(const struct shmcoord *segment, const char *name)
{
	return (uint32_t)sc_hash(segment->identity.key[0], name, strnlen(name, SHMCOORD_NAME_MAX));
}

static _Atomic uint32_t *bucket_of(const struct shmcoord *segment, uint32_t hash)
{
	return &segment->header->buckets[hash % SC_BUCKETS];
}

static bool made_for(const struct sc_name *entry, const struct sc_ref *ref)
{
	return sc_peek(&entry->incarnation) == (uint32_t)sc_object_incarnation(ref->state);
}

static bool counts(struct shmcoord *segment, uint32_t cell, const struct sc_name *entry,
		   struct sc_ref *ref)
{
	return sc_ref_at(segment, atomic_load(&entry->object), ref) &&
	       sc_object_life(ref->state) == SC_OBJECT_LIVE &&
	       sc_object_name_cell(ref->state) == cell && made_for(entry, ref);
}

// Text that was read between two equal states was not being rewritten.
static bool unchanged(const struct sc_ref *ref)
{
	atomic_thread_fence(memory_order_acquire);
	return atomic_load(&ref->object->state) == ref->state;
}

static bool reads_as(const struct sc_name *entry, const char *name)
{
	char text[sizeof(entry->text)];
	(void)sc_racy_text(text, entry->text, sizeof(text));
	return strncmp(text, name, sizeof(text)) == 0;
}

static int walk(struct shmcoord *segment, const char *name, uint32_t hash, struct sc_ref *out)
{
	uint32_t link = atomic_load(bucket_of(segment, hash));
	for (uint32_t steps = 0; link != 0; steps++) {
		const struct sc_name *entry = cell_at(segment, link - 1);
		if (!entry || steps > cell_count(segment))
			return -EUCLEAN;
		if (sc_peek(&entry->hash) == hash && counts(segment, link - 1, entry, out) &&
		    reads_as(entry, name) && unchanged(out))
			return 0;
		link = atomic_load(&entry->next);
	}
	return -ENOENT;
}

int sc_directory_find(struct shmcoord *segment, const char *name, struct sc_ref *out)
{
	uint32_t hash = hash_of(segment, name);
	for (;;) {
		uint64_t unlinks = atomic_load(&sc_catalogue(segment)->unlinks);
		int result = walk(segment, name, hash, out);
		if (result == 0 || atomic_load(&sc_catalogue(segment)->unlinks) == unlinks)
			return result == -EUCLEAN ? sc_damaged("its directory is broken") : result;
	}
}

bool sc_directory_name(const struct sc_ref *ref, char name[SHMCOORD_NAME_MAX + 1])
{
	struct sc_ref now = *ref;
	do {
		now.state = atomic_load(&ref->object->state);
		const struct sc_name *entry = cell_at(ref->segment, sc_object_name_cell(now.state));
		if (!entry || ((now.state ^ ref->state) & ~SC_STATE_NAME))
			return false;
		(void)sc_racy_text(name, entry->text, sizeof(entry->text));
	} while (!unchanged(&now));
	return !ref->segment->before_reboot || sc_directory_names(&now);
}

// Stops beyond `most`, and a broken chain counts as that long.
static uint32_t chain_length(struct shmcoord *segment, uint32_t link, uint32_t most)
{
	uint32_t length = 0;
	for (; link != 0 && length <= most; length++) {
		const struct sc_name *entry = cell_at(segment, link - 1);
		if (!entry)
			return most + 1;
		link = atomic_load(&entry->next);
	}
	return length;
}

bool sc_directory_accounts_for(struct shmcoord *segment, uint32_t live)
{
	uint32_t cells = cell_count(segment);
	uint32_t linked = 0;
	for (uint32_t bucket = 0; bucket < SC_BUCKETS && linked <= cells; bucket++)
		linked += chain_length(segment, atomic_load(bucket_of(segment, bucket)), cells);
	return linked == live &&
	       linked + chain_length(segment, sc_racy_load(&sc_catalogue(segment)->free_names),
				     cells) ==
		       cells;
}

static int take_cell(struct shmcoord *segment, uint32_t *cell, struct sc_name **entry)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	if (catalogue->free_names != 0) {
		*cell = catalogue->free_names - 1;
		*entry = cell_at(segment, *cell);
		struct sc_ref user;
		if (!*entry || counts(segment, *cell, *entry, &user))
			return sc_damaged("its list of free names is broken");
		sc_racy_store(&catalogue->free_names, sc_peek(&(*entry)->next));
		return 0;
	}
	*cell = cell_count(segment);
	if (*cell == SC_TABLE_NAMES.capacity)
		return sc_damaged("it has more names than objects");
	void *record = NULL;
	int result = sc_heap_provide(segment, SC_TABLE_NAMES, *cell, &record);
	*entry = record;
	if (result == 0)
		atomic_store(&catalogue->name_count, *cell + 1);
	return result;
}

static void push(struct shmcoord *segment, uint32_t cell, struct sc_name *entry)
{
	_Atomic uint32_t *bucket = bucket_of(segment, sc_peek(&entry->hash));
	atomic_store(&entry->next, atomic_load(bucket));
	atomic_store(bucket, cell + 1);
}

int sc_directory_link(const struct sc_ref *ref, const char *name, uint32_t *cell)
{
	struct shmcoord *segment = ref->segment;
	struct sc_name *entry = NULL;
	int result = take_cell(segment, cell, &entry);
	if (result < 0)
		return result;
	(void)sc_racy_text(entry->text, name, sizeof(entry->text));
	sc_poke(&entry->hash, hash_of(segment, name));
	sc_poke(&entry->object, ref->index);
	sc_poke(&entry->incarnation, (uint32_t)sc_object_incarnation(ref->state));
	push(segment, *cell, entry);
	return 0;
}

bool sc_directory_find_rival(struct shmcoord *segment, uint32_t cell, struct sc_ref *out)
{
	const struct sc_name *entry = cell_at(segment, cell);
	return entry && walk(segment, entry->text, sc_peek(&entry->hash), out) == 0;
}

// The word that points at a cell in the chain for its hash, or NULL.
static _Atomic uint32_t *link_to(struct shmcoord *segment, uint32_t cell,
				 const struct sc_name *entry)
{
	_Atomic uint32_t *link = bucket_of(segment, sc_peek(&entry->hash));
	for (uint32_t steps = 0; steps <= cell_count(segment); steps++) {
		uint32_t next = atomic_load(link);
		if (next == cell + 1)
			return link;
		struct sc_name *other = cell_at(segment, next - 1);
		if (!other)
			break;
		link = &other->next;
	}
	return NULL;
}

void sc_directory_unlink(struct shmcoord *segment, uint32_t cell)
{
	struct sc_catalogue *catalogue = sc_catalogue(segment);
	struct sc_name *entry = cell_at(segment, cell);
	if (!entry)
		return;
	_Atomic uint32_t *link = link_to(segment, cell, entry);
	if (link)
		atomic_store(link, atomic_load(&entry->next));
	atomic_fetch_add(&catalogue->unlinks, 1);
	sc_poke(&entry->incarnation, 0);
	atomic_store(&entry->next, catalogue->free_names);
	sc_racy_store(&catalogue->free_names, cell + 1);
}

void sc_directory_rebuild(struct shmcoord *segment)
{
	sc_racy_store(&sc_catalogue(segment)->free_names, 0);
	struct sc_ref ref;
	for (uint32_t cell = 0; cell < cell_count(segment); cell++) {
		struct sc_name *entry = cell_at(segment, cell);
		if (entry && !counts(segment, cell, entry, &ref))
			sc_directory_unlink(segment, cell);
		else if (entry && !link_to(segment, cell, entry))
			push(segment, cell, entry);
	}
}

// A cell can lie across two pages, so its text is held to its hash.
static bool whole_for(const struct sc_name *entry, const struct sc_ref *ref)
{
	char text[sizeof(entry->text)];
	return entry && sc_peek(&entry->object) == ref->index && made_for(entry, ref) &&
	       sc_racy_text(text, entry->text, sizeof(text)) != 0 &&
	       hash_of(ref->segment, text) == sc_peek(&entry->hash);
}

bool sc_directory_names(const struct sc_ref *ref)
{
	return whole_for(cell_at(ref->segment, sc_object_name_cell(ref->state)), ref);
}

void sc_directory_rename_nameless(struct shmcoord *segment)
{
	struct sc_ref ref;
	for (uint32_t cell = 0; cell < SC_TABLE_NAMES.capacity; cell++) {
		const struct sc_name *entry = cell_at(segment, cell);
		if (!entry || !sc_ref_at(segment, sc_peek(&entry->object), &ref) ||
		    sc_object_life(ref.state) != SC_OBJECT_LIVE || !whole_for(entry, &ref))
			continue;
		sc_raise32(&sc_catalogue(segment)->name_count, cell + 1);
		if (!sc_directory_names(&ref))
			atomic_store(&ref.object->state, sc_object_named(ref.state, cell));
	}
}

static bool chain_is_sound(struct shmcoord *segment, uint32_t bucket)
{
	uint32_t link = atomic_load(bucket_of(segment, bucket));
	for (uint32_t steps = 0; link != 0; steps++) {
		const struct sc_name *entry = cell_at(segment, link - 1);
		if (!entry || link > cell_count(segment) || steps > cell_count(segment) ||
		    sc_peek(&entry->hash) % SC_BUCKETS != bucket)
			return false;
		link = atomic_load(&entry->next);
	}
	return true;
}

void sc_directory_relink(struct shmcoord *segment)
{
	// Sound chains stay, as read-only handles may be walking them.
	for (uint32_t bucket = 0; bucket < SC_BUCKETS; bucket++)
		if (!chain_is_sound(segment, bucket))
			atomic_store(bucket_of(segment, bucket), 0);
	sc_directory_rebuild(segment);
}
