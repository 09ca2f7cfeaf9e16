// SPDX-License-Identifier: MIT
#include "primitives/tasks/request.h"

#include "primitives/tasks/bindings.h"

// Once tasks are ready that nobody here can run, every runner must look.
static void announce(struct sc_tasks *tasks, uint32_t readied)
{
	if (sc_peek(&tasks->ledger->announced) == readied || sc_peek(&tasks->ledger->ready) == 0)
		return;
	sc_queue_wake_all(tasks->ref->segment, &tasks->body->runners);
	sc_poke(&tasks->ledger->announced, readied);
}

static int examine_latched(const struct sc_task_request *runner, struct sc_survey *survey)
{
	struct sc_tasks *tasks = &runner->wheel->tasks;
	struct sc_work work;
	if (!sc_tasks_reclaim(tasks, NULL, survey->probe, &survey->suspects) ||
	    !sc_tasks_advance(tasks, survey->now) || !sc_bindings_find_work(runner->wheel, &work))
		return sc_fail_broken();
	if (runner->drains && !work.undrained)
		return SC_TASKS_OVER;
	if (runner->drains)
		sc_poke(&tasks->ledger->draining, 1);
	return runner->runs && work.task ? SC_TASK_DUE : SC_BUSY;
}

// Returns the request's result, or SC_BUSY.
static int examine(const struct sc_task_request *runner, struct sc_survey *survey)
{
	if (runner->quitting && atomic_load(runner->quitting))
		return SC_TASKS_OVER;
	struct sc_tasks *tasks = &runner->wheel->tasks;
	struct sc_ledger *ledger = tasks->ledger;
	bool due = sc_tasks_due(tasks, survey->now);
	if (!due && !runner->drains && sc_peek(&ledger->running) == 0)
		return SC_BUSY;

	int result = sc_tasks_locked(tasks,
				     sc_latch_seize(runner->request.segment, &tasks->body->latch));
	if (result == SC_BUSY) {
		// Nothing will tell us when the latch is free.
		survey->suspects = true;
		return runner->drains || due ? SC_TASK_DUE : SC_BUSY;
	}
	if (result < 0)
		return result;
	result = examine_latched(runner, survey);
	uint32_t readied = sc_peek(&ledger->readied);
	if (sc_tasks_unlock(tasks, result) == SC_BUSY)
		announce(tasks, readied);
	return result;
}

static const struct sc_task_request *runner_of(const struct sc_request *request)
{
	return SC_CONTAINER(request, struct sc_task_request, request);
}

static int take(struct sc_request *request)
{
	return examine(runner_of(request), &(struct sc_survey){.now = sc_now(request->segment),
							       .probe = SC_PROBE_MARKED});
}

static int survey(struct sc_request *request, struct sc_survey *found)
{
	const struct sc_task_request *runner = runner_of(request);
	int result = examine(runner, found);
	found->free = result >= 0;
	found->changes_at = atomic_load(&runner->wheel->tasks.ledger->next);
	return result == SC_BUSY ? 0 : SC_MIN(result, 0);
}

int sc_task_request_init(struct sc_task_request *request, struct shmcoord_wheel *wheel)
{
	static const struct sc_request_ops ops = {
		.take = take, .survey = survey, .unordered = true};
	int result = sc_wheel_enter(wheel);
	if (result < 0)
		return result;
	*request = (struct sc_task_request){.request = sc_handle_request(&wheel->handle, &ops, 1),
					    .wheel = wheel,
					    .runs = true};
	request->request.counters = NULL;
	return 0;
}
