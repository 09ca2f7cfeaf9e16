// SPDX-License-Identifier: MIT
// A wheel's error queue: a ring whose writer is the holder of the wheel's latch.
#ifndef SC_PRIMITIVES_TASKS_ERRORS_H
#define SC_PRIMITIVES_TASKS_ERRORS_H

#include "objects/codec.h"
#include "primitives/tasks/cells.h"

// Under the structure latch.
int sc_errors_create(const struct sc_ref *ref, const struct sc_wheel_settings *settings);

// The numbers of the oldest error that is kept, and of the next.
int64_t sc_errors_oldest(const struct sc_tasks *tasks);
int64_t sc_errors_next(const struct sc_tasks *tasks);

// Under the wheel's latch. It records as much of the task as is whole.
void sc_errors_record(const struct sc_tasks *tasks, uint32_t index, const struct sc_cell *task,
		      int32_t result);
void sc_errors_repair(const struct sc_tasks *tasks, bool rebooted);

void sc_errors_condemn(const struct sc_ref *ref);
void sc_errors_check(const struct sc_tasks *tasks, struct sc_checker *checker);

int sc_errors_save(const struct sc_tasks *tasks, struct sc_packer *packer);
int sc_errors_load(const struct sc_tasks *tasks, struct sc_unpacker *unpacker);

#endif
