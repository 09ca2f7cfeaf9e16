// SPDX-License-Identifier: MIT
#include "primitives/tasks/handlers.h"

static struct sc_handler_name measure(const struct sc_tasks *tasks, const char *text, size_t size)
{
	return (struct sc_handler_name){text, (uint32_t)size,
					(uint32_t)sc_hash(tasks->settings.key[0], text, size)};
}

int sc_handler_name(const struct sc_tasks *tasks, const char *text, struct sc_handler_name *out)
{
	if (!text)
		return sc_null_argument();
	size_t size = strnlen(text, SHMCOORD_NAME_MAX + 1);
	if (size == 0)
		return sc_fail_static(EINVAL, "a handler's name must not be empty");
	if (size > SHMCOORD_NAME_MAX)
		return sc_fail(ENAMETOOLONG, "a handler's name may have at most %d bytes",
			       SHMCOORD_NAME_MAX);
	*out = measure(tasks, text, size);
	return 0;
}

bool sc_handler_read(const struct sc_tasks *tasks, uint32_t index, char text[SHMCOORD_NAME_MAX + 1],
		     struct sc_handler_name *out)
{
	const struct sc_cell *cell = sc_cell_as(tasks, index, SC_CELL_HANDLER);
	int32_t size = cell ? sc_cell_read(tasks, index, cell, text, SHMCOORD_NAME_MAX) : -1;
	if (size <= 0)
		return false;
	*out = measure(tasks, text, (size_t)size);
	return out->hash == sc_peek(&cell->hash);
}

size_t sc_task_handler_name(const struct sc_tasks *tasks, const struct sc_cell *task,
			    char text[SHMCOORD_NAME_MAX + 1])
{
	struct sc_handler_name name;
	if (sc_handler_read(tasks, sc_peek(&task->task.handler), text, &name) &&
	    name.hash == sc_peek(&task->hash))
		return name.size;
	text[0] = '\0';
	return 0;
}

static _Atomic uint32_t *bucket_of(const struct sc_tasks *tasks, uint32_t hash)
{
	return &tasks->ledger->buckets[hash % SC_HANDLER_BUCKETS];
}

struct sc_cell *sc_handler_find(struct sc_tasks *tasks, const struct sc_handler_name *name,
				uint32_t *index)
{
	struct sc_walk walk =
		sc_walk_begin(sc_cell_timers(tasks), sc_peek(bucket_of(tasks, name->hash)));
	for (struct sc_timer *timer; (timer = sc_walk_next(&walk));) {
		struct sc_cell *cell = sc_cell_of(timer);
		char text[SHMCOORD_NAME_MAX + 1];
		if (sc_peek(&cell->hash) == name->hash && sc_role_of(cell) == SC_CELL_HANDLER &&
		    sc_cell_read(tasks, walk.index, cell, text, SHMCOORD_NAME_MAX) ==
			    (int32_t)name->size &&
		    memcmp(text, name->text, name->size) == 0) {
			*index = walk.index;
			return cell;
		}
	}
	return NULL;
}

bool sc_handler_link(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler)
{
	sc_adjust(&tasks->ledger->handlers, 1);
	return sc_timers_append(sc_cell_timers(tasks), bucket_of(tasks, sc_peek(&handler->hash)),
				index, &handler->timer);
}

uint32_t sc_handler_cells_needed(struct sc_tasks *tasks, const struct sc_handler_name *name)
{
	uint32_t index = 0;
	return sc_handler_find(tasks, name, &index) ? 0 : sc_cells_for(name->size, SC_INLINE_BYTES);
}

static int make(struct sc_tasks *tasks, const struct sc_handler_name *name, uint32_t *index)
{
	if (sc_peek(&tasks->ledger->handlers) >= SHMCOORD_HANDLERS_MAX)
		return sc_fail(ENOSPC,
			       "the wheel's tasks name %d handlers, which is the limit; put what "
			       "differs in the payload",
			       SHMCOORD_HANDLERS_MAX);
	uint64_t serial = sc_next_serial(tasks->ledger);
	struct sc_cell *cell = sc_cell_take(tasks, index);
	if (!cell ||
	    !sc_cell_write(tasks, *index, cell, serial, name->text, name->size, SC_INLINE_BYTES))
		return sc_fail_broken();
	sc_poke(&cell->hash, name->hash);
	sc_poke(&cell->handler.ready, 0);
	sc_poke(&cell->handler.tasks, 0);
	sc_poke(&cell->handler.periodic_tasks, 0);
	sc_cell_commit(cell, serial, SC_CELL_HANDLER);
	return sc_handler_link(tasks, *index, cell) ? 0 : sc_fail_broken();
}

int sc_handler_provide(struct sc_tasks *tasks, const struct sc_handler_name *name)
{
	// The fences are for a child that another thread forks meanwhile.
	struct sc_recent_handler *recent = &tasks->recent;
	recent->cell = NULL;
	atomic_signal_fence(memory_order_seq_cst);
	int result = sc_handler_find(tasks, name, &recent->index)
			     ? 0
			     : make(tasks, name, &recent->index);
	struct sc_cell *cell = sc_cell_as(tasks, recent->index, SC_CELL_HANDLER);
	if (result < 0 || !cell)
		return result < 0 ? result : sc_fail_broken();
	recent->state = sc_peek(&cell->state);
	memcpy(recent->name, name->text, name->size);
	recent->name[name->size] = '\0';
	atomic_signal_fence(memory_order_seq_cst);
	recent->cell = cell;
	return 0;
}

bool sc_handler_unlink(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler)
{
	sc_adjust(&tasks->ledger->handlers, -1);
	return sc_timers_remove(sc_cell_timers(tasks), bucket_of(tasks, sc_peek(&handler->hash)),
				index, &handler->timer);
}

bool sc_handler_free(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler)
{
	if (!sc_handler_unlink(tasks, index, handler))
		return false;
	sc_cell_give(tasks, index, handler);
	return sc_spills_free(tasks, sc_peek(&handler->more));
}
