// SPDX-License-Identifier: MIT
#include "primitives/tasks/run.h"

#include "primitives/tasks/bindings.h"
#include "primitives/tasks/view.h"

#include <stdlib.h>

// The tasks that one call runs, one after another.
struct round {
	struct shmcoord_wheel *wheel;
	const struct round *outer; // a handler may tick
	struct sc_task_view *view;
	int (*run)(const struct shmcoord_task *task, void *context);
	void *context;
};

static _Thread_local const struct round *innermost;

bool sc_tasks_running_here(const struct shmcoord_wheel *wheel)
{
	const struct round *round = innermost;
	while (round && round->wheel != wheel)
		round = round->outer;
	return round != NULL;
}

static struct sc_task_view *run_of(const struct shmcoord_task *task)
{
	struct sc_task_view *view = task ? SC_CONTAINER(task, struct sc_task_view, task) : NULL;
	return view && view->outcome != SC_NOT_A_RUN ? view : NULL;
}

#define fail_not_a_run() sc_fail_static(EINVAL, "only a handler may decide about its task")

int shmcoord_task_retry(const struct shmcoord_task *task, int64_t delay)
{
	struct sc_task_view *view = run_of(task);
	if (!view)
		return fail_not_a_run();
	if (task->attempt >= view->max_attempts)
		return sc_fail(ERANGE, "the task has had all of its %u attempts",
			       view->max_attempts);
	view->outcome = SC_RUN_RETRY;
	view->retry_delay = delay;
	return 0;
}

int shmcoord_task_end(const struct shmcoord_task *task)
{
	struct sc_task_view *view = run_of(task);
	if (!view)
		return fail_not_a_run();
	view->outcome = SC_RUN_LAST;
	return 0;
}

// Under the latch.
static int begin(struct round *round, const struct sc_work *work, int64_t now)
{
	struct sc_tasks *tasks = &round->wheel->tasks;
	if (!round->view && !(round->view = sc_task_view_new()))
		return sc_no_memory();
	struct sc_task_view *view = round->view;
	if (!sc_task_view(tasks, work->index, work->task, now, view) ||
	    !sc_task_unlink(tasks, work->index, work->task) ||
	    !sc_task_begin(tasks, work->index, work->task))
		return sc_fail_broken();
	view->task.attempt++;
	view->task.running = true;
	view->outcome = SC_RUN_AS_USUAL;
	view->max_attempts = tasks->settings.max_attempts;
	round->run = work->binding->run;
	round->context = work->binding->context;
	sc_poke(&tasks->ledger->used_at, now);
	return 0;
}

// The first of a periodic task's times that is after `now`.
static int64_t next_beat(const struct sc_task_view *view, int64_t now)
{
	int64_t late = sc_since(view->origin, now);
	return sc_after(view->origin + (late - late % view->task.period), view->task.period);
}

// Under the latch. The task is another's in a child that the handler forked.
static bool finish(struct sc_tasks *tasks, const struct sc_task_view *view, int result, int64_t now)
{
	struct sc_cell *task = sc_cell_as(tasks, view->index, SC_TASK_RUNNING);
	if (!task || sc_serial_of(task) != view->serial ||
	    sc_peek(&task->task.runner) != sc_self(tasks->ref->segment))
		return true;
	if (!sc_task_unlink(tasks, view->index, task))
		return false;
	if (result != 0)
		return sc_task_fail(tasks, view->index, task, result);
	if (view->outcome == SC_RUN_RETRY)
		return sc_task_wait(tasks, view->index, task,
				    sc_task_due(tasks, now, view->retry_delay), view->origin,
				    (uint16_t)view->task.attempt);
	sc_poke(&tasks->ledger->completed, sc_peek(&tasks->ledger->completed) + 1);
	if (view->task.period == 0 || view->outcome == SC_RUN_LAST)
		return sc_task_end(tasks, view->index, task);
	return sc_task_wait(tasks, view->index, task, next_beat(view, now), view->origin, 0);
}

// Runs the handler without the latch, and returns with it unless it fails.
static int run_one(struct round *round, int64_t *now)
{
	struct sc_tasks *tasks = &round->wheel->tasks;
	(void)sc_tasks_unlock(tasks, 0);
	innermost = round;
	int verdict = round->run(&round->view->task, round->context);
	innermost = round->outer;
	// To give up here would leave the task running for as long as we live.
	int result = 0;
	do
		result = sc_wheel_lock(round->wheel);
	while (result == -ETIMEDOUT || result == -EINTR || result == -ENOSPC);
	if (result < 0)
		return result;
	*now = sc_now(tasks->ref->segment);
	return finish(tasks, round->view, verdict, *now) ? 0
							 : sc_tasks_unlock(tasks, sc_fail_broken());
}

static bool quitting(const struct sc_task_request *request)
{
	return request->quitting && atomic_load(request->quitting);
}

// Runs no more than are ready at its start, so handlers that add tasks cannot prolong it.
static int run_ready(const struct sc_task_request *request, struct round *round, bool *over)
{
	struct sc_tasks *tasks = &round->wheel->tasks;
	int result = sc_wheel_lock(round->wheel);
	if (result < 0)
		return result;
	int64_t now = sc_now(tasks->ref->segment);
	bool suspects = false;
	if (!sc_tasks_reclaim(tasks, NULL, SC_PROBE_SUSPECTS, &suspects) ||
	    !sc_tasks_advance(tasks, now))
		return sc_tasks_unlock(tasks, sc_fail_broken());
	uint32_t budget = request->runs ? SC_MIN(sc_peek(&tasks->ledger->ready), SC_CELLS_MAX) : 0;
	for (uint32_t count = 0;; count++) {
		struct sc_work work;
		if (!sc_bindings_find_work(round->wheel, &work))
			return sc_tasks_unlock(tasks, sc_fail_broken());
		*over = quitting(request) || (request->drains && !work.undrained);
		if (*over || count == budget || !work.binding)
			return sc_tasks_unlock(tasks, (int)count);
		result = begin(round, &work, now);
		if (result < 0)
			return sc_tasks_unlock(tasks, result);
		result = run_one(round, &now);
		if (result < 0)
			return result;
	}
}

static int run_round(const struct sc_task_request *request, bool *over)
{
	const struct sc_tasks *tasks = &request->wheel->tasks;
	if (!request->drains && sc_peek(&tasks->ledger->running) == 0 &&
	    !sc_tasks_due(tasks, sc_now(tasks->ref->segment)))
		return 0;
	struct round round = {.wheel = request->wheel, .outer = innermost};
	int result = run_ready(request, &round, over);
	free(round.view);
	return result;
}

int sc_tasks_serve(const struct sc_task_request *request, int64_t deadline, bool *over)
{
	for (*over = false;;) {
		int result = run_round(request, over);
		if (result != 0 || *over || deadline == 0)
			return result;
		int64_t now = sc_now(request->request.segment);
		if (now >= deadline)
			return 0;
		struct sc_task_request waiting = *request;
		result = sc_request_wait(&waiting.request, deadline - now);
		*over = result == SC_TASKS_OVER;
		if (result != SC_TASK_DUE)
			return result == -ETIMEDOUT || *over ? 0 : result;
	}
}

int shmcoord_wheel_tick(struct shmcoord_wheel *wheel, int64_t wait)
{
	struct sc_task_request request;
	int result = sc_task_request_init(&request, wheel);
	if (result < 0)
		return result;
	bool over = false;
	return sc_tasks_serve(
		&request, wait > 0 ? sc_after(sc_now(request.request.segment), wait) : 0, &over);
}
