/* SPDX-License-Identifier: MIT */
/* A mutex, a tied lock or a semaphore of one permit, named "gate", for what is promised of all. */
#ifndef TESTS_GATE_H
#define TESTS_GATE_H

#include "actor.h"

enum gate_kind {
	GATE_SEM,
	GATE_MUTEX,
	GATE_LOCK
};

/* Each thread uses its own copy. */
struct gate {
	struct shmcoord *segment;
	struct shmcoord_sem *sem; /* one of these three */
	struct shmcoord_mutex *mutex;
	struct shmcoord_lock *lock;
	struct shmcoord_id id;
};

/* The kind that the running test is about. */
extern enum gate_kind gate_kind;

/* Three entries of a cmocka table, one for each kind. */
#define GATE_ENTRY(name) GATE_ENTRIES(#name, name, NULL)
#define GATE_SCENARIO(name) GATE_ENTRIES(#name, crash_entry, (void *)&(name))
#define GATE_ENTRIES(text, function, state)                                                        \
	{text "/sem", function, gate_setup_sem, fixture_teardown, state},                          \
		{text "/lock", function, gate_setup_lock, fixture_teardown, state},                \
	{                                                                                          \
		text "/mutex", function, gate_setup_mutex, fixture_teardown, state                 \
	}

/* One entry, for the semaphore alone. */
#define SEM_GATE_ENTRY(name) cmocka_unit_test_setup_teardown(name, gate_setup_sem, fixture_teardown)

int gate_setup_sem(void **state);
int gate_setup_mutex(void **state);
int gate_setup_lock(void **state);

/* Opens a new handle on the test's segment, and the gate in it. */
struct gate open_gate(uint64_t flags);
/* Returns 0 or an error; SHMCOORD_OWNER_DIED counts as 0. */
int gate_enter(struct gate *gate, int64_t wait);
int gate_leave(struct gate *gate);
/* Enters and leaves. */
void gate_pass(struct gate *gate);
struct request gate_request(void);

#endif
