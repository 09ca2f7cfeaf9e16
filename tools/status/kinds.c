// SPDX-License-Identifier: MIT
/* Which view shows which kind of object. */
#include "status.h"

extern const struct kind_view sem_view;
extern const struct kind_view mutex_view;
extern const struct kind_view lock_view;
extern const struct kind_view journal_view;
extern const struct kind_view wheel_view;

const struct kind_view *kind_view_of(enum shmcoord_kind kind)
{
	static const struct kind_view bare_view;
	static const struct kind_view *const views[] = {
		[SHMCOORD_KIND_SEM] = &sem_view,     [SHMCOORD_KIND_MUTEX] = &mutex_view,
		[SHMCOORD_KIND_LOCK] = &lock_view,   [SHMCOORD_KIND_JOURNAL] = &journal_view,
		[SHMCOORD_KIND_WHEEL] = &wheel_view,
	};

	return (size_t)kind < COUNT_OF(views) && views[kind] ? views[kind] : &bare_view;
}
