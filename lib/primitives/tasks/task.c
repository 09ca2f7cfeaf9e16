// SPDX-License-Identifier: MIT
#include "primitives/tasks/task.h"

#include "objects/notes.h"
#include "primitives/tasks/errors.h"

bool sc_task_unlink(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task)
{
	struct sc_ledger *ledger = tasks->ledger;
	if (sc_role_of(task) == SC_TASK_WAITING && sc_intake_has(task)) {
		sc_intake_remove(tasks->ledger, task);
		return true;
	}
	if (sc_role_of(task) == SC_TASK_WAITING)
		return sc_wheel_remove(&tasks->wheel, sc_cell_timers(tasks), index, &task->timer);
	if (sc_role_of(task) == SC_TASK_RUNNING) {
		sc_adjust(&ledger->running, -1);
		return sc_timers_remove(sc_cell_timers(tasks), &ledger->runs, index, &task->timer);
	}
	struct sc_cell *handler = sc_cell_as(tasks, sc_peek(&task->task.handler), SC_CELL_HANDLER);
	sc_adjust(&ledger->ready, -1);
	return handler && sc_timers_remove(sc_cell_timers(tasks), &handler->handler.ready, index,
					   &task->timer);
}

bool sc_handler_drained(struct sc_tasks *tasks, uint32_t index, struct sc_cell *handler)
{
	if (sc_peek(&tasks->ledger->draining)) {
		sc_queue_wake_all(tasks->ref->segment, &tasks->body->runners);
		sc_poke(&tasks->ledger->draining, 0);
	}
	return sc_peek(&handler->handler.tasks) != 0 || sc_handler_free(tasks, index, handler);
}

bool sc_tasks_clear_husk(struct sc_tasks *tasks)
{
	uint32_t index = sc_peek(&tasks->ledger->husk);
	if (index == 0)
		return true;
	sc_poke(&tasks->ledger->husk, 0);
	struct sc_cell *husk = sc_cell_as(tasks, index, SC_CELL_FREE);
	if (sc_unlikely(!husk || !sc_wheel_remove(&tasks->wheel, sc_cell_timers(tasks), index,
						  &husk->timer)))
		return false;
	sc_cell_list_as_free(tasks->ledger, index, husk);
	return true;
}

bool sc_task_leave_husk(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task)
{
	__builtin_prefetch(sc_cell_at(tasks, sc_peek(&task->timer.next)), 1);
	__builtin_prefetch(sc_cell_at(tasks, sc_peek(&task->timer.previous)), 1);
	if (!sc_tasks_clear_husk(tasks))
		return false;
	sc_poke(&tasks->ledger->husk, index);
	return sc_task_free(tasks, index, task, false);
}

void sc_tasks_replay(struct sc_tasks *tasks)
{
	struct sc_revision *revision = &tasks->ledger->revision;
	struct sc_cell *task = sc_cell_at(tasks, sc_peek(&revision->index));
	uint64_t state = sc_peek(&revision->state);
	// After a power cut, the revision may be older than the cell.
	if (task && sc_task_live(task) && sc_serial_of(task) == state >> SC_ROLE_BITS) {
		sc_poke(&task->timer.due, sc_peek(&revision->due));
		sc_poke(&task->attempts, sc_peek(&revision->attempts));
		sc_poke(&task->task.detail, sc_peek(&revision->detail));
		sc_poke(&task->task.runner, sc_peek(&revision->runner));
		if (sc_peek(&task->task.periodic))
			sc_poke(&task->beat.origin, sc_peek(&revision->origin));
		atomic_store_explicit(&task->state, state, memory_order_release);
	}
	atomic_store_explicit(&revision->index, 0, memory_order_release);
	atomic_thread_fence(memory_order_release);
}

struct change {
	enum sc_role role;
	int64_t due;
	int64_t origin;
	uint32_t detail;
	uint16_t attempts;
	uint16_t runner;
};

static void revise(struct sc_tasks *tasks, uint32_t index, const struct sc_cell *task,
		   struct change change)
{
	struct sc_revision *revision = &tasks->ledger->revision;
	sc_poke(&revision->state, sc_serial_of(task) << SC_ROLE_BITS | change.role);
	sc_poke(&revision->due, change.due);
	sc_poke(&revision->origin, change.origin);
	sc_poke(&revision->detail, change.detail);
	sc_poke(&revision->attempts, change.attempts);
	sc_poke(&revision->runner, change.runner);
	atomic_store_explicit(&revision->index, index, memory_order_release);
	atomic_thread_fence(memory_order_release);
	sc_tasks_replay(tasks);
}

bool sc_task_wait(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task, int64_t due,
		  int64_t origin, uint16_t attempts)
{
	sc_tasks_expect(tasks, due);
	revise(tasks, index, task,
	       (struct change){.role = SC_TASK_WAITING,
			       .due = due,
			       .origin = origin,
			       .attempts = attempts});
	return sc_intake_put(tasks, tasks->ledger, index, task, due);
}

bool sc_task_begin(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task)
{
	const struct sc_attachment *self = tasks->ref->segment->attachment;
	revise(tasks, index, task,
	       (struct change){
		       .role = SC_TASK_RUNNING,
		       .due = sc_peek(&task->timer.due),
		       .origin = sc_peek(&task->beat.origin),
		       .detail = self->life,
		       .attempts = (uint16_t)(sc_peek(&task->attempts) + 1),
		       .runner = (uint16_t)self->participant,
	       });
	sc_adjust(&tasks->ledger->running, 1);
	return sc_timers_append(sc_cell_timers(tasks), &tasks->ledger->runs, index, &task->timer);
}

bool sc_task_fail(struct sc_tasks *tasks, uint32_t index, struct sc_cell *task, int32_t result)
{
	revise(tasks, index, task,
	       (struct change){
		       .role = SC_TASK_FAILED,
		       .due = sc_errors_next(tasks),
		       .origin = sc_peek(&task->beat.origin),
		       .detail = (uint32_t)result,
		       .attempts = sc_peek(&task->attempts),
	       });
	sc_errors_record(tasks, index, task, result);
	return sc_task_end(tasks, index, task);
}

static bool make_ready(void *table, uint32_t index, struct sc_timer *timer)
{
	struct sc_tasks *tasks = table;
	struct sc_cell *task = sc_cell_of(timer);
	struct sc_cell *handler = sc_cell_as(tasks, sc_peek(&task->task.handler), SC_CELL_HANDLER);
	if (!handler || sc_role_of(task) != SC_TASK_WAITING)
		return false;
	if (sc_peek(&handler->handler.ready) == 0)
		sc_adjust(&tasks->ledger->readied, 1);
	sc_adjust(&tasks->ledger->ready, 1);
	sc_cell_commit(task, sc_serial_of(task), SC_TASK_READY);
	return sc_timers_append(sc_cell_timers(tasks), &handler->handler.ready, index, timer);
}

bool sc_tasks_advance(struct sc_tasks *tasks, int64_t now)
{
	if (sc_peek(&tasks->ledger->next) > now)
		return true;
	if (!sc_tasks_clear_husk(tasks) || !sc_intake_advance(tasks, now) ||
	    !sc_wheel_advance(&tasks->wheel, sc_cell_timers(tasks), now, make_ready))
		return false;
	int64_t next = sc_wheel_next(&tasks->wheel, sc_cell_timers(tasks));
	// A runner that reads this without the latch then sees the tasks that are ready.
	atomic_store(&tasks->ledger->next, SC_MIN(next, sc_peek(&tasks->ledger->intake_due)));
	return true;
}

static bool orphaned(struct shmcoord *segment, const struct sc_death *runner,
		     const struct sc_death *death, enum sc_probe probe, bool *suspects)
{
	if (death && death->participant == runner->participant && death->life == runner->life)
		return true;
	if (!death && sc_unburied(segment, runner))
		*suspects |= sc_reap(segment, runner->participant, probe) == SC_SUSPECT;
	return !(runner->life & 1) || !sc_unburied(segment, runner);
}

bool sc_tasks_reclaim(struct sc_tasks *tasks, const struct sc_death *death, enum sc_probe probe,
		      bool *suspects)
{
	struct sc_walk walk = sc_walk_begin(sc_cell_timers(tasks), sc_peek(&tasks->ledger->runs));
	for (struct sc_timer *timer; (timer = sc_walk_next(&walk));) {
		struct sc_cell *task = sc_cell_of(timer);
		struct sc_death runner = {sc_peek(&task->task.runner), sc_peek(&task->task.detail),
					  false};
		if (sc_role_of(task) != SC_TASK_RUNNING)
			return false;
		if (!orphaned(tasks->ref->segment, &runner, death, probe, suspects))
			continue;
		uint16_t attempts = sc_peek(&task->attempts);
		if (!sc_task_unlink(tasks, walk.index, task) ||
		    !(attempts >= tasks->settings.max_attempts
			      ? sc_task_fail(tasks, walk.index, task, -EOWNERDEAD)
			      : sc_task_wait(tasks, walk.index, task, sc_peek(&timer->due),
					     sc_peek(&task->beat.origin), attempts)))
			return false;
		sc_note_swept(tasks->ref,
			      (struct sc_held){.state.low = runner.participant & SC_HOLD_OWNER},
			      &runner);
	}
	return !walk.broken;
}
