/* SPDX-License-Identifier: MIT */
/* Looking at the whole segment: in the storm, and alone after each round. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "torture.h"

const struct activity *const activities[ACTIVITIES] = {
	&pool_activity,  &resized_activity, &labelled_activity,
	&mutex_activity, &lock_activity,    &journal_activity,
	&tasks_activity, &objects_activity, &inspection_activity,
};

/* The segment's own tables grow with the most processes, waiters and objects that it has had. */
#define TABLES_GROWTH (UINT64_C(256) << 10)

struct evidence {
	size_t object_count;
	uint64_t overhead;
};

static void report_fault(const char *fault, void *context)
{
	(void)context;
	fail("check: %s", fault);
}

static void look(struct actor *actor)
{
	struct shmcoord_snapshot *snapshot;

	switch (below(actor, 16)) {
	case 0:
		MUST(actor, shmcoord_check(actor->segment, report_fault, NULL));
		break;
	case 1:
		MUST(actor, shmcoord_inspect(actor->segment, NULL, &snapshot));
		shmcoord_snapshot_free(snapshot);
		break;
	default:
		MUST(actor, shmcoord_tick(actor->segment));
	}
}

/* Returns what the segment has when nobody else is attached. */
static struct evidence take_stock(struct actor *actor)
{
	struct shmcoord_snapshot *snapshot;

	MUST(actor, shmcoord_tick(actor->segment));
	MUST(actor, shmcoord_check(actor->segment, report_fault, NULL));
	MUST(actor, shmcoord_inspect(actor->segment, NULL, &snapshot));
	struct evidence stock = {snapshot->object_count, snapshot->memory};

	REQUIRE(snapshot->process_count == 1, "leak: %zu are attached", snapshot->process_count);
	for (size_t i = 0; i < snapshot->object_count; i++) {
		const struct shmcoord_object_info *object = snapshot->objects[i];

		REQUIRE(object->waiter_count == 0, "leak: %s has a waiter", object->name);
		stock.overhead -= object->memory;
	}
	shmcoord_snapshot_free(snapshot);
	return stock;
}

static void note_stock(struct actor *actor)
{
	*(struct evidence *)area(AREA_OBJECTS) = take_stock(actor);
}

static void audit_stock(struct actor *actor)
{
	const struct evidence *first = area(AREA_OBJECTS);
	const struct evidence stock = take_stock(actor);

	REQUIRE(stock.object_count == first->object_count, "leak: %zu objects have become %zu",
		first->object_count, stock.object_count);
	REQUIRE(stock.overhead <= first->overhead + TABLES_GROWTH,
		"leak: %" PRIu64 " bytes belong to no object", stock.overhead);
}

const struct activity inspection_activity = {"inspection", note_stock, look, audit_stock};

static _Noreturn void run_alone(bool preparing)
{
	const struct shmcoord_options options = {
		.size = sizeof(options), .flags = SHMCOORD_NO_THREAD, .max_size = 32 << 20};
	struct actor actor = {
		.post = stage->seats[0].posts, .random = (uint64_t)now(), .patient = true};

	MUST(&actor, shmcoord_open(stage->segment, &options, &actor.segment));
	MUST(&actor, shmcoord_check(actor.segment, report_fault, NULL));
	for (size_t i = 0; i < ACTIVITIES; i++)
		(preparing ? activities[i]->prepare : activities[i]->audit)(&actor);
	actor_close(&actor);
	_exit(EXIT_SUCCESS);
}

void prepare_all(void)
{
	run_alone(true);
}

void audit_all(void)
{
	run_alone(false);
}
