// SPDX-License-Identifier: MIT
// A wheel in a dump: its settings, its tasks, and its error queue. doc/wheel.md has the fields.
#include "primitives/tasks/errors.h"
#include "primitives/tasks/guard.h"
#include "primitives/tasks/kind.h"
#include "primitives/tasks/view.h"

#include <stdlib.h>

#define SERIAL_MAX (UINT64_MAX >> SC_ROLE_BITS >> 1)

struct saving {
	struct sc_packer *packer;
	uint64_t count;
};

static int save_task(const struct sc_task_view *view, void *context)
{
	struct saving *saving = context;
	struct sc_packer *packer = saving->packer;
	const struct shmcoord_task *task = &view->task;
	sc_put32(packer, view->index);
	sc_put64(packer, view->serial);
	sc_put64(packer, (uint64_t)task->delay);
	sc_put64(packer, (uint64_t)task->period);
	sc_put64(packer, task->period != 0 ? (uint64_t)(view->due - view->origin) : 0);
	// A run that is under way will not end in the copy, so it does not count there.
	sc_put32(packer, task->attempt - (task->running && task->attempt > 0));
	sc_put_text(packer, task->handler);
	sc_put_bytes(packer, task->data, (uint32_t)task->size);
	saving->count++;
	return packer->out_of_memory ? sc_no_memory() : 0;
}

static int save(const struct sc_ref *ref, struct sc_packer *packer)
{
	struct sc_tasks tasks;
	int result = sc_tasks_init(&tasks, ref);
	if (result < 0)
		return result;
	const struct sc_wheel_settings *settings = &tasks.settings;
	sc_put64(packer, (uint64_t)settings->step);
	sc_put32(packer, settings->slots);
	sc_put32(packer, settings->max_errors);
	sc_put32(packer, settings->max_attempts);
	sc_put32(packer, settings->max_pending);
	sc_put64(packer, (uint64_t)settings->started_at);
	sc_put64(packer, settings->key[0]);
	sc_put64(packer, settings->key[1]);
	sc_put64(packer, sc_peek(&tasks.ledger->serial));
	sc_put64(packer, sc_peek(&tasks.ledger->completed));
	size_t count_at = packer->size;
	sc_put64(packer, 0);
	struct saving saving = {packer, 0};
	result = sc_tasks_each(&tasks, save_task, &saving);
	sc_patch64(packer, count_at, saving.count);
	return result < 0 ? result : sc_errors_save(&tasks, packer);
}

// A task of the dump. They are made in the order in which they were added.
struct entry {
	uint64_t serial;
	uint32_t index;
	const unsigned char *fields; // the rest of them
};

struct loading {
	struct sc_tasks tasks;
	const unsigned char *end;
	int64_t now;
	struct entry *entries;
	size_t count;
};

static bool read_terms(struct sc_unpacker *unpacker, int64_t now, struct sc_task_terms *terms,
		       char handler[SHMCOORD_NAME_MAX + 1])
{
	int64_t due = sc_after(now, (int64_t)sc_get64(unpacker));
	terms->period = (int64_t)sc_get64(unpacker);
	int64_t past_origin = (int64_t)sc_get64(unpacker);
	uint32_t attempts = sc_get32(unpacker);
	sc_get_text(unpacker, handler, SHMCOORD_NAME_MAX + 1);
	terms->data = sc_get_bytes(unpacker, &terms->size);
	terms->attempts = (uint16_t)SC_MIN(attempts, UINT16_MAX - 1);
	terms->due = SC_MAX(due, 0);
	terms->origin = sc_after(due, -SC_MAX(past_origin, -INT64_MAX));
	// This segment's clock may have begun after the task's.
	if (terms->origin < 0 && terms->period > 0)
		terms->origin = terms->origin % terms->period + terms->period;
	return !unpacker->malformed && terms->period >= 0 && handler[0] != '\0' &&
	       terms->size <= SHMCOORD_PAYLOAD_MAX;
}

static int by_serial(const void *left, const void *right)
{
	uint64_t a = ((const struct entry *)left)->serial;
	uint64_t b = ((const struct entry *)right)->serial;
	return (a > b) - (a < b);
}

#define fail_bad_task() sc_fail_malformed("a wheel has a task that none can have")

static int read_entries(struct loading *loading, struct sc_unpacker *unpacker)
{
	uint64_t count = sc_get64(unpacker);
	if (count > unpacker->left / sizeof(struct entry))
		return fail_bad_task();
	loading->entries = calloc(count + 1, sizeof(struct entry));
	if (!loading->entries)
		return sc_no_memory();
	for (; loading->count < count; loading->count++) {
		struct entry *entry = &loading->entries[loading->count];
		entry->index = sc_get32(unpacker);
		entry->serial = sc_get64(unpacker);
		entry->fields = unpacker->data;
		struct sc_task_terms terms;
		char handler[SHMCOORD_NAME_MAX + 1];
		if (!read_terms(unpacker, loading->now, &terms, handler) ||
		    entry->serial > SERIAL_MAX)
			return fail_bad_task();
	}
	loading->end = unpacker->data;
	qsort(loading->entries, count, sizeof(struct entry), by_serial);
	return 0;
}

// An id names a cell, so a move sets those of its tasks aside before anything takes them.
static int reserve_cells(struct loading *loading)
{
	struct sc_tasks *tasks = &loading->tasks;
	uint32_t reach = 0;
	for (size_t i = 0; i < loading->count; i++)
		reach = SC_MAX(reach, loading->entries[i].index);
	int result = sc_cells_grow(tasks->ref, reach);
	if (result < 0)
		return result;
	sc_cells_map(tasks);
	for (size_t i = 0; i < loading->count; i++) {
		struct sc_cell *cell = sc_cell_as(tasks, loading->entries[i].index, SC_CELL_FREE);
		if (!cell)
			return fail_bad_task();
		sc_cell_commit(cell, 0, SC_TASK_WAITING);
	}
	sc_poke(&tasks->ledger->reach, reach);
	sc_poke(&tasks->ledger->used, reach);
	for (uint32_t index = reach; index > 0; index--) {
		struct sc_cell *cell = sc_cell_as(tasks, index, SC_CELL_FREE);
		if (cell)
			sc_cell_give(tasks, index, cell);
	}
	return 0;
}

static int load_task(struct loading *loading, struct entry entry, bool moved)
{
	struct sc_tasks *tasks = &loading->tasks;
	struct sc_unpacker fields = {entry.fields, (size_t)(loading->end - entry.fields), false};
	struct sc_task_terms terms;
	char text[SHMCOORD_NAME_MAX + 1];
	struct sc_handler_name name;
	if (!read_terms(&fields, loading->now, &terms, text) ||
	    sc_handler_name(tasks, text, &name) < 0)
		return fail_bad_task();
	uint32_t cells = sc_cells_for(terms.size, sc_task_room(terms.period)) - moved +
			 sc_handler_cells_needed(tasks, &name);
	int result = 0;
	if (!sc_cells_spare(tasks, cells)) {
		result = sc_cells_grow(tasks->ref, (uint64_t)sc_peek(&tasks->ledger->used) + cells);
		sc_cells_map(tasks);
	}
	if (result == 0)
		result = sc_handler_provide(tasks, &name);
	if (result < 0)
		return result;
	struct sc_cell *task =
		moved ? sc_cell_at(tasks, entry.index) : sc_cell_take(tasks, &entry.index);
	uint64_t serial = moved ? entry.serial : sc_next_serial(tasks->ledger);
	return task && sc_task_make(tasks, entry.index, task, serial, &terms) ? 0
									      : sc_fail_broken();
}

static int load_settings(const struct sc_ref *ref, struct sc_unpacker *unpacker, bool moved)
{
	struct shmcoord_wheel_options options = {.step = (int64_t)sc_get64(unpacker)};
	options.slots = sc_get32(unpacker);
	options.max_errors = sc_get32(unpacker);
	options.max_attempts = sc_get32(unpacker);
	options.max_pending = sc_get32(unpacker);
	struct sc_wheel_settings settings = {.started_at = (int64_t)sc_get64(unpacker)};
	for (size_t i = 0; i < SC_COUNT(settings.key); i++) {
		uint64_t word = sc_get64(unpacker);
		settings.key[i] = moved ? word : ref->object->key[i];
	}
	if (sc_wheel_settle_options(&options, &settings) < 0)
		return sc_fail_malformed("a wheel has options that none can have");
	int result = sc_tasks_create(ref, &settings);
	return result < 0 ? result : sc_errors_create(ref, &settings);
}

static int load(const struct sc_ref *ref, struct sc_unpacker *unpacker, bool moved)
{
	struct loading loading = {.now = sc_now(ref->segment)};
	int result = load_settings(ref, unpacker, moved);
	if (result == 0)
		result = sc_tasks_init(&loading.tasks, ref);
	if (result < 0)
		return result;
	struct sc_ledger *ledger = loading.tasks.ledger;
	uint64_t serial = sc_get64(unpacker);
	sc_poke(&ledger->serial, moved ? SC_MIN(serial, SERIAL_MAX) : 0);
	sc_poke(&ledger->completed, sc_get64(unpacker));
	result = read_entries(&loading, unpacker);
	if (result == 0 && moved)
		result = reserve_cells(&loading);
	for (size_t i = 0; result == 0 && i < loading.count; i++)
		result = load_task(&loading, loading.entries[i], moved);
	free(loading.entries);
	return result < 0 ? result : sc_errors_load(&loading.tasks, unpacker);
}

static void let_go(const struct sc_ref *ref)
{
	struct sc_wheel_body *body = (void *)ref->object->body;
	sc_latch_release(ref->segment, &body->latch);
}

static int seize(const struct sc_ref *ref, bool force)
{
	struct sc_tasks tasks;
	int result = sc_tasks_init(&tasks, ref);
	if (result < 0)
		return result;
	int taken = sc_latch_seize(ref->segment, &tasks.body->latch);
	result = taken == SC_BUSY ? sc_tasks_lock(&tasks) : sc_tasks_locked(&tasks, taken);
	if (result < 0)
		return result;
	bool suspects = false;
	if (!sc_tasks_reclaim(&tasks, NULL, SC_PROBE_ALL, &suspects))
		return sc_tasks_unlock(&tasks, sc_fail_broken());
	return force || sc_peek(&tasks.ledger->running) == 0 ? 0 : sc_tasks_unlock(&tasks, -EBUSY);
}

static int64_t used_at(const struct sc_ref *ref)
{
	struct sc_tasks tasks;
	return sc_tasks_init(&tasks, ref) == 0 ? sc_peek(&tasks.ledger->used_at) : 0;
}

const struct sc_transfer sc_wheel_transfer = {save, load, seize, let_go, used_at};
