// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "status.h"

static void summarize(const struct shmcoord_object_info *object)
{
	const struct shmcoord_wheel_info *wheel = object->wheel;

	printf(", %" PRIu64 " pending", wheel->pending);
	if (wheel->running)
		printf(" (%" PRIu64 " running)", wheel->running);
	if (wheel->errors + wheel->errors_dropped)
		printf(", %s%" PRIu64 " failed%s", style(STYLE_WARNING),
		       wheel->errors + wheel->errors_dropped, style(STYLE_PLAIN));
}

static void print(const struct shmcoord_object_info *object, bool alone)
{
	const struct shmcoord_wheel_info *wheel = object->wheel;

	if (!alone)
		return;
	printf("%*sstep %s, %" PRIu32 " slots, %" PRIu32 " attempts", STATUS_INDENT, "",
	       duration_text(wheel->step).text, wheel->slots, wheel->max_attempts);
	if (wheel->max_pending)
		printf(", at most %" PRIu32 " pending", wheel->max_pending);
	printf("\n%*s%" PRIu64 " completed; %" PRIu64 " of at most %" PRIu32
	       " errors kept, %" PRIu64 " dropped; %zu idle runners\n",
	       STATUS_INDENT, "", wheel->completed, wheel->errors, wheel->max_errors,
	       wheel->errors_dropped, object->waiter_count);
}

static void add_json(json_t *json, const struct shmcoord_object_info *object)
{
	const struct shmcoord_wheel_info *wheel = object->wheel;
	const struct {
		const char *name;
		uint64_t value;
	} counts[] = {
		{"pending", wheel->pending},
		{"running", wheel->running},
		{"completed", wheel->completed},
		{"errors", wheel->errors},
		{"errors_dropped", wheel->errors_dropped},
		{"idle_runners", object->waiter_count},
		{"slots", wheel->slots},
		{"max_attempts", wheel->max_attempts},
		{"max_errors", wheel->max_errors},
	};

	for (size_t i = 0; i < COUNT_OF(counts); i++)
		json_object_set_new(json, counts[i].name, json_count(counts[i].value));
	json_object_set_new(json, "max_pending",
			    wheel->max_pending ? json_count(wheel->max_pending) : json_null());
	json_object_set_new(json, "step", json_duration(wheel->step));
}

const struct kind_view wheel_view = {summarize, print, add_json};
