/* SPDX-License-Identifier: MIT */
#include "rows/catalog.h"

/* In the order in which they run. */
/* clang-format off */
#define LISTS(X) \
	X(bench_permit_rows) \
	X(bench_mutex_rows) \
	X(bench_async_rows) \
	X(bench_lock_rows) \
	X(bench_journal_rows) \
	X(bench_task_rows) \
	X(bench_recovery_rows) \
	X(bench_lateness_rows) \
	X(bench_command_rows) \
	X(bench_idle_rows) \
	X(bench_sem_call_rows) \
	X(bench_object_rows) \
	X(bench_segment_call_rows)
/* clang-format on */

#define DECLARE(list) extern const struct bench_row list[];
#define ENTRY(list) list,

LISTS(DECLARE)

const struct bench_row *const bench_catalog[] = {LISTS(ENTRY) NULL};
