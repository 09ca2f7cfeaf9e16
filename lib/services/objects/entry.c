// SPDX-License-Identifier: MIT
#include "services/objects/entry.h"

#include "objects/directory.h"
#include "objects/notes.h"
#include "objects/pins.h"

int sc_entry_save(const struct sc_ref *ref, struct sc_packer *packer)
{
	const struct sc_transfer *transfer = sc_transfer_of(ref);
	char name[SHMCOORD_NAME_MAX + 1];
	int64_t ttl = sc_object_ttl(ref, sc_now(ref->segment));
	if (ttl == 0 || !sc_directory_name(ref, name))
		return ttl == 0 || !sc_ref_current(ref) ? -EIDRM
							: sc_damaged("an object has no name");
	bool pin = !sc_read_only(ref->segment);
	int result = !transfer ? -EUCLEAN : pin ? sc_pin(ref) : 0;
	if (result != 0)
		return result;

	size_t start = packer->size;
	sc_put32(packer, sc_object_kind(ref->state));
	sc_put_text(packer, name);
	sc_put64(packer, (uint64_t)ttl);
	sc_put64(packer, 0);
	size_t fields = packer->size;
	result = transfer->save(ref, packer);
	sc_patch64(packer, fields - sizeof(uint64_t), packer->size - fields);

	atomic_thread_fence(memory_order_acquire);
	if (!sc_ref_current(ref)) {
		packer->size = start;
		result = -EIDRM;
	}
	if (pin)
		sc_object_put(ref, NULL);
	return packer->out_of_memory ? sc_no_memory() : result;
}

int sc_entry_save_named(struct shmcoord *segment, const char *name, struct sc_packer *packer)
{
	for (;;) {
		struct sc_ref ref;
		int result = sc_object_find(segment, name, &ref);
		if (result != 0)
			return result;
		result = sc_entry_save(&ref, packer);
		if (result != -EIDRM ||
		    (sc_ref_current(&ref) && sc_object_ttl(&ref, sc_now(segment)) > 0))
			return result;
	}
}

int sc_entry_read(struct sc_unpacker *unpacker, struct sc_entry *entry)
{
	*entry = (struct sc_entry){.kind = sc_get32(unpacker)};
	sc_get_text(unpacker, entry->name, sizeof(entry->name));
	entry->ttl = (int64_t)sc_get64(unpacker);
	entry->fields.left = sc_get64(unpacker);
	entry->fields.data = sc_get_room(unpacker, entry->fields.left);
	if (unpacker->malformed || entry->name[0] == '\0' || entry->ttl <= 0)
		return sc_fail_malformed("an object has a bad name, time to live or length");
	return 0;
}

static int load(const struct sc_ref *ref, const void *context)
{
	const struct sc_entry *entry = context;
	const struct sc_transfer *transfer = sc_transfer_of(ref);
	struct sc_unpacker fields = entry->fields;
	// The first key only stirs ids, so it can also show where the object came from.
	if (entry->moved_from)
		sc_racy_store(&ref->object->key[0], entry->moved_from->object->key[0]);
	int result = transfer ? transfer->load(ref, &fields, entry->moved_from != NULL) : -EUCLEAN;
	if (fields.malformed || (result == 0 && fields.left > 0))
		return sc_fail_malformed("an object's fields do not fit its length");
	sc_poke(&ref->object->expires_at, sc_after(sc_now(ref->segment), entry->ttl));
	return result;
}

int sc_entry_draft(struct shmcoord *segment, const struct sc_entry *entry, struct sc_ref *draft)
{
	if (!segment->upcalls->kind(entry->kind))
		return sc_fail_malformed("an object is of no known kind");
	struct sc_recipe recipe = {(enum shmcoord_kind)entry->kind, load, entry};
	return sc_object_draft(segment, entry->name, &recipe, draft);
}

void sc_entry_publish(struct sc_ref drafts[], size_t count)
{
	sc_object_publish(drafts, count);
	for (size_t i = 0; i < count; i++) {
		sc_object_set_expiry(&drafts[i], sc_peek(&drafts[i].object->expires_at));
		(void)sc_unpin(&drafts[i]);
		sc_object_reclaim(&drafts[i], NULL); // a later one had the same name
	}
}
