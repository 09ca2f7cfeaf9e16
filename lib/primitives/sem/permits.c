// SPDX-License-Identifier: MIT
// The table's memory, and the search for a free slot.
#include "primitives/sem/permits.h"

#define FULL_GROUPS_SIZE (SHMCOORD_PERMITS_MAX / SC_GROUP / 8)

static uint64_t tier_size(uint32_t tier)
{
	return (uint64_t)(sc_tier_first(tier + 1) - sc_tier_first(tier)) * sizeof(struct sc_hold);
}

void sc_permits_init(struct sc_permits *permits, const struct sc_ref *ref)
{
	*permits = (struct sc_permits){
		.ref = ref,
		.sem = (struct sc_sem *)(void *)ref->object->body,
		.mapped = SC_INLINE_SLOTS,
	};
}

// Maps as many tiers as there are, and returns their slots.
static uint32_t map_tiers(struct sc_permits *permits)
{
	uint32_t tier = 0;
	for (; tier < SC_TIERS; tier++) {
		struct sc_hold *holds = sc_extent_at(permits->ref, tier, tier_size(tier));
		if (holds && tier == 1) {
			void *bits =
				sc_extent_at(permits->ref, SC_EXTENT_FULL_GROUPS, FULL_GROUPS_SIZE);
			if (!bits)
				break;
			sc_poke(&permits->full_groups, bits);
		}
		if (!holds)
			break;
		sc_poke(&permits->tiers[tier], holds);
	}
	sc_raise32(&permits->mapped, sc_tier_first(tier));
	return sc_tier_first(tier);
}

int sc_permits_map_more(struct sc_permits *permits, uint32_t count)
{
	return map_tiers(permits) >= count ? 0 : sc_damaged("a semaphore has lost its table");
}

int sc_permits_reach(struct sc_permits *permits, uint32_t *reach)
{
	*reach = SC_MAX(atomic_load(&permits->sem->reach), SC_INLINE_SLOTS);
	int result = sc_permits_map(permits, *reach);
	if (result < 0)
		*reach = 0;
	return result;
}

void sc_permits_revive(struct sc_permits *permits)
{
	uint32_t mapped = map_tiers(permits);
	uint32_t reach = mapped;
	while (reach > 0 && atomic_load(&sc_permit_at(permits, reach - 1)->low) == 0)
		reach--;
	sc_raise32(&permits->sem->reach, reach);
	for (uint32_t slot = 0; slot < reach; slot++)
		sc_poke(&sc_permit_at(permits, slot)->note, 0);
	if (mapped > SC_SMALL_TABLE)
		sc_racy_zero(sc_peek(&permits->full_groups), FULL_GROUPS_SIZE);
}

int sc_permits_grow(struct sc_permits *permits, uint32_t count)
{
	// The largest first: if that does not fit, little has been taken.
	int result = 0;
	for (uint32_t tier = SC_TIERS; result == 0 && tier-- > 0;)
		if (sc_tier_first(tier) < count)
			result = sc_object_grow(permits->ref, tier, tier_size(tier), NULL);
	if (result == 0 && count > SC_SMALL_TABLE)
		result =
			sc_object_grow(permits->ref, SC_EXTENT_FULL_GROUPS, FULL_GROUPS_SIZE, NULL);
	if (result == 0)
		return sc_permits_map(permits, count);

	// Nobody can have mapped a tier that lies beyond a missing one.
	uint32_t mapped = map_tiers(permits);
	for (uint32_t tier = 0; tier < SC_TIERS; tier++)
		if (sc_tier_first(tier) >= mapped)
			sc_object_shrink(permits->ref, tier);
	return result;
}

int sc_permits_provide(struct sc_permits *permits, uint32_t count)
{
	if (count <= sc_permits_mapped(permits) || count <= map_tiers(permits))
		return 0;
	int result = sc_structure_lock(permits->ref->segment);
	if (result < 0)
		return result;
	result = sc_permits_grow(permits, count);
	sc_structure_unlock(permits->ref->segment);
	return result;
}

// The slots must lie in one tier.
static uint32_t scan(const struct sc_permits *permits, uint32_t from, uint32_t end)
{
	const struct sc_hold *hold = sc_permit_at(permits, from);
	while (from < end && (atomic_load(&hold->low) & SC_HOLD_OWNER) != 0) {
		from++;
		hold++;
	}
	return from;
}

// Pairs with sc_permit_free(): we see its slot free, or it sees our bit.
static void mark_if_full(const struct sc_permits *permits, uint32_t first)
{
	if (scan(permits, first, first + SC_GROUP) < first + SC_GROUP)
		return;
	atomic_fetch_or(sc_peek(&permits->full_groups) + first / SC_GROUP / 64,
			UINT64_C(1) << first / SC_GROUP % 64);
	if (scan(permits, first, first + SC_GROUP) < first + SC_GROUP)
		sc_permits_note_free(permits, first);
}

static uint32_t skip_full_groups(const struct sc_permits *permits, uint32_t from, uint32_t end)
{
	const _Atomic uint64_t *words = sc_peek(&permits->full_groups);
	for (uint32_t group = from / SC_GROUP; group * SC_GROUP < end;
	     group = (group / 64 + 1) * 64) {
		uint64_t open = ~atomic_load(&words[group / 64]) >> group % 64;
		if (open)
			return SC_MAX((group + (uint32_t)__builtin_ctzll(open)) * SC_GROUP, from);
	}
	return end;
}

uint32_t sc_permits_find_free(const struct sc_permits *permits, uint32_t from, uint32_t end)
{
	while (from < end) {
		if (from >= SC_SMALL_TABLE && (from = skip_full_groups(permits, from, end)) >= end)
			break;
		uint32_t first = from / SC_GROUP * SC_GROUP;
		uint32_t stop =
			SC_MIN(from < SC_INLINE_SLOTS ? SC_INLINE_SLOTS : first + SC_GROUP, end);
		from = scan(permits, from, stop);
		if (from < stop)
			return from;
		if (first >= SC_SMALL_TABLE)
			mark_if_full(permits, first);
	}
	return end;
}
