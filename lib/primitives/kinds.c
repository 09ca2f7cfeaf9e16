// SPDX-License-Identifier: MIT
#include "primitives/kinds.h"

#include "primitives/journal/journal.h"
#include "primitives/lock/lock.h"
#include "primitives/mutex/mutex.h"
#include "primitives/sem/permits.h"
#include "primitives/tasks/kind.h"

const struct sc_kind *sc_kind_find(uint32_t kind)
{
	static const struct sc_kind *const kinds[] = {
		[SHMCOORD_KIND_SEM] = &sc_sem_kind,     [SHMCOORD_KIND_MUTEX] = &sc_mutex_kind,
		[SHMCOORD_KIND_LOCK] = &sc_lock_kind,   [SHMCOORD_KIND_JOURNAL] = &sc_journal_kind,
		[SHMCOORD_KIND_WHEEL] = &sc_wheel_kind,
	};
	return kind < SC_COUNT(kinds) ? kinds[kind] : NULL;
}
