// SPDX-License-Identifier: MIT
#include "status.h"

static void summarize(const struct shmcoord_object_info *mutex)
{
	holds_summarize(mutex);
	if (mutex->owner_died)
		printf(", %sa holder died%s", style(STYLE_WARNING), style(STYLE_PLAIN));
}

static void add_json(json_t *json, const struct shmcoord_object_info *mutex)
{
	json_object_set_new(json, "owner_died", json_boolean(mutex->owner_died));
	holds_add_json(json, mutex);
}

const struct kind_view mutex_view = {summarize, holds_print, add_json};
