// SPDX-License-Identifier: MIT
#include "primitives/tasks/cells.h"

#define STEP_MIN SC_US(1)
#define ERRORS_MAX (1U << 20)

static uint32_t tier_first(uint32_t tier)
{
	return tier == 0 ? 0 : 1U << (SC_TIER_BITS + tier - 1);
}

static uint64_t tier_size(uint32_t tier)
{
	return (uint64_t)(tier_first(tier + 1) - tier_first(tier)) * sizeof(struct sc_cell);
}

// A tick is the largest power of two within the step.
static uint32_t shift_of(const struct sc_wheel_settings *settings)
{
	return 63 - (uint32_t)__builtin_clzll((uint64_t)settings->step);
}

static uint32_t bits_of(const struct sc_wheel_settings *settings)
{
	return (uint32_t)__builtin_ctz(settings->slots);
}

static uint64_t ledger_size(const struct sc_wheel_settings *settings)
{
	return sizeof(struct sc_ledger) + SC_WHEEL_SIZE(shift_of(settings), bits_of(settings));
}

static uint32_t or_default(uint32_t value, uint32_t otherwise)
{
	return value != 0 ? value : otherwise;
}

int sc_wheel_settle_options(const struct shmcoord_wheel_options *options,
			    struct sc_wheel_settings *settings)
{
	if (options->step < 0)
		return sc_fail(EINVAL, "a wheel's step cannot be negative");
	if (options->slots > 1U << SC_WHEEL_BITS_MAX)
		return sc_fail(EINVAL, "a wheel has at most %u slots, which serve for any delay",
			       1U << SC_WHEEL_BITS_MAX);
	if (options->max_errors > ERRORS_MAX)
		return sc_fail(EINVAL, "a wheel keeps at most %u errors", ERRORS_MAX);
	if (options->max_attempts > UINT16_MAX)
		return sc_fail(EINVAL, "a task has at most %u attempts", UINT16_MAX);
	settings->step = options->step == 0 ? SC_MS(1) : SC_MAX(options->step, STEP_MIN);
	settings->slots = 1U << SC_WHEEL_BITS_MIN;
	while (settings->slots < or_default(options->slots, 256))
		settings->slots *= 2;
	settings->max_errors = or_default(options->max_errors, 1024);
	settings->max_attempts = or_default(options->max_attempts, 5);
	settings->max_pending = or_default(options->max_pending, UINT32_MAX);
	return 0;
}

static bool plausible(const struct sc_wheel_settings *settings)
{
	struct sc_wheel_settings settled = *settings;
	struct shmcoord_wheel_options options = {
		.step = settings->step,
		.slots = settings->slots,
		.max_errors = settings->max_errors,
		.max_attempts = settings->max_attempts,
		.max_pending = settings->max_pending,
	};
	return sc_wheel_settle_options(&options, &settled) == 0 &&
	       memcmp(&settled, settings, sizeof(settled)) == 0;
}

int sc_tasks_create(const struct sc_ref *ref, const struct sc_wheel_settings *settings)
{
	struct sc_wheel_body *body = (void *)ref->object->body;
	body->settings = *settings;
	void *memory = NULL;
	int result = sc_object_grow(ref, SC_EXTENT_LEDGER, ledger_size(settings), &memory);
	if (result < 0)
		return result;
	struct sc_ledger *ledger = memory;
	sc_poke(&ledger->next, SC_NEVER);
	sc_poke(&ledger->intake_due, SC_NEVER);
	return sc_cells_grow(ref, 1);
}

int sc_tasks_init(struct sc_tasks *tasks, const struct sc_ref *ref)
{
	struct sc_wheel_body *body = (void *)ref->object->body;
	*tasks = (struct sc_tasks){.ref = ref, .body = body, .settings = body->settings};
	const struct sc_wheel_settings *settings = &tasks->settings;
	if (plausible(settings))
		tasks->ledger = sc_extent_at(ref, SC_EXTENT_LEDGER, ledger_size(settings));
	if (!tasks->ledger)
		return sc_damaged("a wheel has lost its settings or its slots");
	tasks->wheel = sc_wheel_at(tasks->ledger + 1, shift_of(settings), bits_of(settings));
	sc_cells_map(tasks);
	return 0;
}

void sc_cells_map(struct sc_tasks *tasks)
{
	for (uint32_t tier = 0; tier < SC_CELL_TIERS; tier++) {
		uint32_t first = tier_first(tier);
		if (first < tasks->mapped)
			continue;
		void *cells = sc_extent_at(tasks->ref, SC_EXTENT_CELLS + tier, tier_size(tier));
		if (!cells)
			return;
		for (uint32_t top = tier == 0 ? 0 : SC_TIER_BITS + tier - 1;
		     top < SC_TIER_BITS + tier; top++)
			tasks->bases[top] = (uintptr_t)cells - first * sizeof(struct sc_cell);
		// Another thread may fork here.
		atomic_signal_fence(memory_order_seq_cst);
		tasks->mapped = tier_first(tier + 1) - 1;
	}
}

int sc_cells_grow(const struct sc_ref *ref, uint64_t index)
{
	if (index >= SC_CELLS_MAX)
		return sc_fail(ENOSPC, "the wheel's tasks fill 1 GiB, which is the limit; run or "
				       "cancel some, or use another wheel");
	int result = 0;
	for (uint32_t tier = 0; result == 0 && tier_first(tier) <= index; tier++)
		result = sc_object_grow(ref, SC_EXTENT_CELLS + tier, tier_size(tier), NULL);
	return result;
}

bool sc_spills_write(struct sc_tasks *tasks, uint32_t owner, uint64_t serial,
		     const unsigned char *bytes, uint32_t size)
{
	// From the last to the first, so that each is complete when it is committed.
	uint32_t next = 0;
	for (uint32_t left = size; left > 0;) {
		uint32_t part = (left - 1) % SC_SPILL_BYTES + 1;
		uint32_t index = 0;
		struct sc_cell *cell = sc_cell_take(tasks, &index);
		if (!cell)
			return false;
		left -= part;
		memcpy(cell->spill.bytes, bytes + left, part);
		sc_poke(&cell->spill.owner, owner);
		sc_poke(&cell->spill.more, next);
		sc_cell_commit(cell, serial, SC_CELL_SPILL);
		next = index;
	}
	struct sc_cell *cell = sc_cell_at(tasks, owner);
	if (cell)
		sc_poke(&cell->more, next);
	return cell != NULL;
}

bool sc_spills_free(struct sc_tasks *tasks, uint32_t first)
{
	for (uint32_t index = first; index != 0;) {
		struct sc_cell *cell = sc_cell_as(tasks, index, SC_CELL_SPILL);
		if (!cell)
			return false;
		uint32_t next = sc_peek(&cell->spill.more);
		sc_cell_give(tasks, index, cell);
		index = next;
	}
	return true;
}

int32_t sc_cell_read(const struct sc_tasks *tasks, uint32_t index, const struct sc_cell *cell,
		     void *out, uint32_t limit)
{
	uint32_t size = sc_peek(&cell->size);
	if (size > limit)
		return -1;
	bool periodic = sc_role_of(cell) != SC_CELL_HANDLER && sc_peek(&cell->task.periodic);
	uint32_t done = periodic ? 0 : SC_MIN(size, SC_INLINE_BYTES);
	unsigned char *bytes = out;
	if (bytes) {
		memcpy(bytes, cell->bytes, done);
		bytes[size] = '\0';
	}
	uint32_t next = sc_peek(&cell->more);
	while (done < size) {
		const struct sc_cell *spill = sc_cell_as(tasks, next, SC_CELL_SPILL);
		if (!spill || sc_serial_of(spill) != sc_serial_of(cell) ||
		    sc_peek(&spill->spill.owner) != index)
			return -1;
		uint32_t part = SC_MIN(size - done, SC_SPILL_BYTES);
		if (bytes)
			memcpy(bytes + done, spill->spill.bytes, part);
		done += part;
		next = sc_peek(&spill->spill.more);
	}
	return next == 0 ? (int32_t)size : -1;
}
