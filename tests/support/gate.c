/* SPDX-License-Identifier: MIT */
#include "gate.h"

#include <unistd.h>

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

int gate_setup_lock(void **state)
{
	gate_kind = GATE_LOCK;
	return fixture_setup(state);
}

struct gate open_gate(uint64_t flags)
{
	struct gate gate = {.segment = open_segment(flags)};

	if (gate_kind == GATE_MUTEX) {
		gate.mutex = open_mutex(gate.segment, "gate");
		return gate;
	}
	if (gate_kind == GATE_LOCK) {
		gate.lock = open_lock(gate.segment, "gate");
		return gate;
	}
	gate.sem = open_sem(gate.segment, "gate");
	if (permits_of(gate.sem) == 0)
		require_ok(shmcoord_sem_set_permits(gate.sem, 1));
	return gate;
}

/* Under a new locker id each time, so that it is no more re-entrant than the others. */
static int enter_lock(struct gate *gate, int64_t wait)
{
	const struct shmcoord_id id = {{(uint64_t)now(), (uint64_t)gettid()}};
	char locker[SHMCOORD_ID_TEXT_SIZE];

	shmcoord_id_format(&id, locker);
	const int result =
		shmcoord_lock_acquire_tied(gate->lock, locker, wait, SHMCOORD_SEC(1000), NULL);
	if (result == 0)
		gate->id = id;
	return result;
}

static int leave_lock(struct gate *gate)
{
	char locker[SHMCOORD_ID_TEXT_SIZE];

	shmcoord_id_format(&gate->id, locker);
	return shmcoord_lock_release(gate->lock, locker);
}

int gate_enter(struct gate *gate, int64_t wait)
{
	if (gate->lock)
		return enter_lock(gate, wait);
	if (gate->sem)
		return shmcoord_sem_acquire(gate->sem, wait, SHMCOORD_FOREVER, &gate->id);

	const int result = shmcoord_mutex_acquire(gate->mutex, wait);
	return result == SHMCOORD_OWNER_DIED ? 0 : result;
}

int gate_leave(struct gate *gate)
{
	if (gate->lock)
		return leave_lock(gate);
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
	return (struct request){
		.name = "gate", .mutex = gate_kind == GATE_MUTEX, .lock = gate_kind == GATE_LOCK};
}
