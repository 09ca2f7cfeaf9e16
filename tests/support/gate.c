/* SPDX-License-Identifier: MIT */
#include "gate.h"

#include "await.h"
#include "fixture.h"

enum gate_kind gate_kind;

int gate_setup_sem(void **state)
{
	gate_kind = GATE_SEM;
	return fixture_setup(state);
}

int gate_setup_mutex(void **state)
{
	gate_kind = GATE_MUTEX;
	return fixture_setup(state);
}

struct gate open_gate(uint64_t flags)
{
	struct gate gate = {.segment = open_segment(flags)};

	if (gate_kind == GATE_MUTEX) {
		gate.mutex = open_mutex(gate.segment, "gate");
		return gate;
	}
	gate.sem = open_sem(gate.segment, "gate");
	if (permits_of(gate.sem) == 0)
		require_ok(shmcoord_sem_set_permits(gate.sem, 1));
	return gate;
}

int gate_enter(struct gate *gate, int64_t wait)
{
	if (gate->sem)
		return shmcoord_sem_acquire(gate->sem, wait, SHMCOORD_FOREVER, &gate->id);

	const int result = shmcoord_mutex_acquire(gate->mutex, wait);
	return result == SHMCOORD_OWNER_DIED ? 0 : result;
}

int gate_leave(struct gate *gate)
{
	return gate->sem ? shmcoord_sem_release(gate->sem, &gate->id)
			 : shmcoord_mutex_release(gate->mutex);
}

void gate_pass(struct gate *gate)
{
	require_ok(gate_enter(gate, PATIENCE));
	require_ok(gate_leave(gate));
}

struct request gate_request(void)
{
	return (struct request){.name = "gate", .mutex = gate_kind == GATE_MUTEX};
}
