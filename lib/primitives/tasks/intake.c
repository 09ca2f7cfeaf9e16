// SPDX-License-Identifier: MIT
#include "primitives/tasks/intake.h"

// A task that is due this soon would only have the whole intake filed.
#define NEAR SC_MS(50)

static int64_t tick_time(const struct sc_tasks *tasks, int64_t due)
{
	return sc_wheel_time_of(&tasks->wheel, sc_wheel_tick_of(&tasks->wheel, due));
}

void sc_tasks_hasten(struct sc_tasks *tasks, int64_t due)
{
	int64_t time = tick_time(tasks, due);
	if (time >= sc_peek(&tasks->ledger->next))
		return;
	// The front runner arms the gate, and then reads how long it may sleep.
	atomic_store(&tasks->ledger->next, time);
	sc_queue_after_release(tasks->ref->segment, &tasks->body->runners);
}

bool sc_intake_admit(struct sc_tasks *tasks, int64_t due)
{
	struct sc_ledger *ledger = tasks->ledger;
	int64_t time = tick_time(tasks, due);
	if (time < sc_peek(&ledger->intake_due) && sc_since(sc_peek(&ledger->used_at), due) < NEAR)
		return false;
	sc_poke(&ledger->intake_due, SC_MIN(time, sc_peek(&ledger->intake_due)));
	return true;
}

bool sc_intake_file(struct sc_tasks *tasks, uint32_t index)
{
	struct sc_cell *task = sc_cell_as(tasks, index, SC_TASK_WAITING);
	return task && sc_wheel_insert(&tasks->wheel, sc_cell_timers(tasks), index, &task->timer);
}

bool sc_intake_shorten(struct sc_tasks *tasks, uint32_t length)
{
	struct sc_ledger *ledger = tasks->ledger;
	uint32_t head = sc_peek(&ledger->intake_head);
	uint32_t tail = sc_peek(&ledger->intake_tail);
	if (head - tail > SC_INTAKE_SIZE)
		return false;
	for (; head - tail > length; tail++) {
		uint32_t index = sc_peek(&ledger->intake[tail % SC_INTAKE_SIZE]);
		if (index == 0)
			continue;
		sc_poke(&ledger->intake[tail % SC_INTAKE_SIZE], 0);
		if (!sc_intake_file(tasks, index))
			return false;
	}
	sc_poke(&ledger->intake_tail, tail);
	return true;
}

bool sc_intake_advance(struct sc_tasks *tasks, int64_t now)
{
	if (sc_peek(&tasks->ledger->intake_due) > now)
		return true;
	sc_poke(&tasks->ledger->intake_due, SC_NEVER);
	return sc_intake_shorten(tasks, 0);
}

void sc_intake_reset(struct sc_ledger *ledger)
{
	for (uint32_t place = 0; place < SC_INTAKE_SIZE; place++)
		if (sc_peek(&ledger->intake[place]) != 0)
			sc_poke(&ledger->intake[place], 0);
	sc_poke(&ledger->intake_tail, sc_peek(&ledger->intake_head));
	sc_poke(&ledger->intake_due, SC_NEVER);
}

int64_t sc_intake_verify(const struct sc_tasks *tasks)
{
	const struct sc_ledger *ledger = tasks->ledger;
	int64_t count = 0;
	uint32_t tail = sc_peek(&ledger->intake_tail);
	uint32_t length = sc_peek(&ledger->intake_head) - tail;
	for (uint32_t place = 0; place < SC_INTAKE_SIZE; place++) {
		uint32_t index = sc_peek(&ledger->intake[place]);
		if (index == 0)
			continue;
		const struct sc_cell *task = sc_cell_as(tasks, index, SC_TASK_WAITING);
		if (!task || (place - tail) % SC_INTAKE_SIZE >= length || !sc_intake_has(task) ||
		    sc_peek(&task->timer.previous) != place ||
		    tick_time(tasks, sc_peek(&task->timer.due)) < sc_peek(&ledger->intake_due))
			return -1;
		count++;
	}
	return sc_peek(&ledger->next) <= sc_peek(&ledger->intake_due) ? count : -1;
}
