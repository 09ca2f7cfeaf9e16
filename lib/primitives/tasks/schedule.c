// SPDX-License-Identifier: MIT
// Adding, cancelling and rescheduling.
#include "primitives/tasks/guard.h"

static int grow(const struct sc_ref *ref, uint64_t cells)
{
	int result = sc_structure_lock(ref->segment);
	if (result < 0)
		return result;
	result = sc_cells_grow(ref, cells);
	sc_structure_unlock(ref->segment);
	return result;
}

// Sees to it that `recent` is the task's handler, and that `cells` are spare. It lets go of
// the latch while the pool grows, and for good if it fails.
static SC_NOINLINE int prepare(struct sc_tasks *tasks, const char *text, uint32_t cells)
{
	struct sc_handler_name name;
	int result = sc_handler_name(tasks, text, &name);
	while (result == 0) {
		if (sc_peek(&tasks->ledger->pending) >= tasks->settings.max_pending) {
			result = sc_fail(ENOSPC,
					 "the wheel is full, with %u tasks pending; run or cancel "
					 "some, or create it with a higher limit",
					 tasks->settings.max_pending);
			break;
		}
		if (!sc_tasks_clear_husk(tasks)) {
			result = sc_fail_broken();
			break;
		}
		uint32_t all = cells + sc_handler_cells_needed(tasks, &name);
		if (!sc_cells_spare(tasks, all))
			sc_cells_map(tasks);
		if (sc_cells_spare(tasks, all)) {
			result = sc_handler_provide(tasks, &name);
			break;
		}
		uint64_t wanted = (uint64_t)sc_peek(&tasks->ledger->used) + all;
		(void)sc_tasks_unlock(tasks, 0);
		result = grow(tasks->ref, wanted);
		if (result == 0)
			result = sc_tasks_lock(tasks);
		if (result < 0)
			return result;
	}
	return result < 0 ? sc_tasks_unlock(tasks, result) : 0;
}

static SC_NOINLINE int refuse_payload(size_t size)
{
	return sc_fail(EMSGSIZE, "a payload of %zu bytes is above the limit of %d", size,
		       SHMCOORD_PAYLOAD_MAX);
}

SC_INLINE int add(struct shmcoord_wheel *wheel, int64_t delay, int64_t period, const char *name,
		  const void *data, size_t size, struct shmcoord_id *out)
{
	if (sc_unlikely(!wheel || !name || (!data && size > 0)))
		return sc_null_argument();
	if (sc_unlikely(size > SHMCOORD_PAYLOAD_MAX))
		return refuse_payload(size);
	int result = sc_wheel_lock(wheel);
	if (sc_unlikely(result < 0))
		return result;

	struct sc_tasks *tasks = &wheel->tasks;
	struct sc_ledger *ledger = tasks->ledger;
	uint32_t cells = sc_cells_for((uint32_t)size, sc_task_room(period));
	if (sc_unlikely(!sc_handler_is_recent(tasks, name) || !sc_cells_spare(tasks, cells) ||
			sc_peek(&tasks->ledger->pending) >= tasks->settings.max_pending)) {
		result = prepare(tasks, name, cells);
		if (result < 0)
			return result;
	}
	// Only now: a forked child learns its clock as it attaches.
	int64_t now = sc_now(wheel->handle.ref.segment);
	int64_t due = sc_task_due(tasks, now, delay);
	struct sc_task_terms terms = {due, period, delay > 0 ? due : now, data, (uint32_t)size, 0};
	sc_poke(&ledger->used_at, now);
	uint64_t serial = sc_next_serial(ledger);
	uint32_t index = 0;
	struct sc_cell *task = sc_cell_take(tasks, &index);
	if (sc_unlikely(!task || !sc_task_make(tasks, index, task, serial, &terms)))
		return sc_tasks_unlock(tasks, sc_fail_broken());
	if (out)
		*out = sc_id_make(tasks->settings.key, index, serial);
	return sc_tasks_unlock(tasks, 0);
}

SC_FAST_PATH int shmcoord_wheel_add(struct shmcoord_wheel *wheel, int64_t delay,
				    const char *handler, const void *data, size_t size,
				    struct shmcoord_id *out)
{
	return add(wheel, delay, 0, handler, data, size, out);
}

int shmcoord_wheel_add_periodic(struct shmcoord_wheel *wheel, int64_t delay, int64_t period,
				const char *handler, const void *data, size_t size,
				struct shmcoord_id *out)
{
	if (period <= 0)
		return sc_fail_static(EINVAL, "a task's period must be above 0");
	return add(wheel, delay, period, handler, data, size, out);
}

SC_INLINE struct sc_cell *find(const struct sc_tasks *tasks, const struct shmcoord_id *id,
			       uint32_t *index)
{
	const uint64_t *key = tasks->settings.key;
	uint64_t slot = sc_id_slot(key, id);
	*index = (uint32_t)slot;
	struct sc_cell *task = sc_likely(slot == *index) ? sc_cell_at(tasks, *index) : NULL;
	return task && sc_task_live(task) && sc_id_matches(key, id, slot, sc_serial_of(task))
		       ? task
		       : NULL;
}

// For a task that is missing or running. Its runner may be dead.
static SC_NOINLINE int look_again(struct sc_tasks *tasks, const struct shmcoord_id *id)
{
	uint32_t index = 0;
	bool suspects = false;
	if (find(tasks, id, &index) && !sc_tasks_reclaim(tasks, NULL, SC_PROBE_SUSPECTS, &suspects))
		return sc_fail_broken();
	const struct sc_cell *task = find(tasks, id, &index);
	if (!task)
		return sc_fail_static(ESTALE, "no pending task has this id: it has run, was "
					      "cancelled, or belongs to another wheel");
	if (sc_role_of(task) == SC_TASK_RUNNING)
		return sc_fail_static(EBUSY, "the task is running; try again once it has ended");
	return 0;
}

// Takes the latch, and finds a task that is not running. A failure leaves the latch free.
SC_INLINE int lock_task(struct shmcoord_wheel *wheel, const struct shmcoord_id *id, uint32_t *index,
			struct sc_cell **task)
{
	int result = sc_likely(wheel && id) ? sc_wheel_lock(wheel) : sc_null_argument();
	if (sc_unlikely(result < 0))
		return result;
	struct sc_tasks *tasks = &wheel->tasks;
	*task = find(tasks, id, index);
	if (sc_unlikely(!*task || sc_role_of(*task) == SC_TASK_RUNNING))
		result = look_again(tasks, id);
	if (sc_unlikely(result == 0 && !*task))
		result = sc_fail_broken();
	return sc_likely(result == 0) ? 0 : sc_tasks_unlock(tasks, result);
}

SC_FAST_PATH int shmcoord_wheel_cancel(struct shmcoord_wheel *wheel, const struct shmcoord_id *id)
{
	uint32_t index = 0;
	struct sc_cell *task = NULL;
	int result = lock_task(wheel, id, &index, &task);
	if (sc_unlikely(result != 0))
		return result;
	struct sc_tasks *tasks = &wheel->tasks;
	bool whole = false;
	if (sc_unlikely(sc_role_of(task) != SC_TASK_WAITING)) {
		whole = sc_task_unlink(tasks, index, task) && sc_task_end(tasks, index, task);
	} else if (sc_intake_has(task)) {
		sc_intake_remove(tasks->ledger, task);
		whole = sc_task_end(tasks, index, task);
	} else {
		whole = sc_task_leave_husk(tasks, index, task);
	}
	return sc_tasks_unlock(tasks, sc_likely(whole) ? 0 : sc_fail_broken());
}

int shmcoord_wheel_reschedule(struct shmcoord_wheel *wheel, const struct shmcoord_id *id,
			      int64_t delay)
{
	uint32_t index = 0;
	struct sc_cell *task = NULL;
	int result = lock_task(wheel, id, &index, &task);
	if (result != 0)
		return result;
	struct sc_tasks *tasks = &wheel->tasks;
	int64_t now = sc_now(wheel->handle.ref.segment);
	int64_t due = sc_task_due(tasks, now, delay);
	sc_poke(&tasks->ledger->used_at, now);
	bool whole =
		sc_task_unlink(tasks, index, task) &&
		sc_task_wait(tasks, index, task, due, SC_MAX(due, now), sc_peek(&task->attempts));
	return sc_tasks_unlock(tasks, whole ? 0 : sc_fail_broken());
}
