/* SPDX-License-Identifier: MIT */
/* The segment's calls and the commands that look at it, each at two sizes. */
#include "peers/tool.h"
#include "rows/fill.h"
#include "trial/timing.h"

#include <unistd.h>

static void create_and_destroy(struct bench_trial *trial)
{
	BENCH_TIMED (trial) {
		shmcoord_close(bench_segment());
		BENCH_OK(shmcoord_destroy(BENCH_SEGMENT));
	}
}

static void time_attach(struct bench_trial *trial)
{
	BENCH_TIMED (trial)
		shmcoord_close(bench_segment());
}

static void attach_among_processes(struct bench_trial *trial)
{
	bench_fill_processes(trial->size);
	time_attach(trial);
}

static void attach_among_objects(struct bench_trial *trial)
{
	bench_fill_objects(trial->size);
	time_attach(trial);
}

static void open_existing(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_fill_objects(trial->size);
	struct bench_name *names = bench_shared((size_t)trial->size * sizeof(*names));
	struct shmcoord_sem *sem;

	for (int64_t i = 0; i < trial->size; i++)
		names[i] = bench_object_name(i);
	BENCH_TIMED (trial) {
		const char *name = names[bench_random((uint32_t)trial->size)].text;

		BENCH_OK(shmcoord_sem_open(segment, name, SHMCOORD_EXISTING, &sem));
		shmcoord_sem_close(sem);
	}
}

static void open_new(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_segment();
	int64_t first = bench_now();

	for (int64_t i = 0; i < trial->size; i++) {
		int64_t began = bench_now();

		shmcoord_sem_close(bench_sem(segment, bench_object_name(i).text, 4));
		bench_sample(trial, bench_now() - began);
	}
	bench_report(trial, (uint64_t)trial->size, bench_now() - first);
}

static void time_tick(struct bench_trial *trial, struct shmcoord *segment)
{
	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_tick(segment));
}

static void tick_among_objects(struct bench_trial *trial)
{
	time_tick(trial, bench_fill_objects(trial->size));
}

static void tick_among_processes(struct bench_trial *trial)
{
	time_tick(trial, bench_fill_processes(trial->size));
}

static void sync_segment(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_fill_objects(trial->size);

	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_sync(segment));
}

static void set_command(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_segment();

	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_set_command(segment, "make -j8 all"));
}

static void lifeline(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_fill_processes(trial->size);

	BENCH_TIMED (trial) {
		int fd = shmcoord_lifeline(segment);

		BENCH_CHECK(fd >= 0);
		close(fd);
	}
}

static void time_inspect(struct bench_trial *trial, struct shmcoord *segment, const char *name,
			 int64_t objects, int64_t processes)
{
	struct shmcoord_snapshot *snapshot;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_inspect(segment, name, &snapshot));
		BENCH_CHECK((int64_t)snapshot->object_count == objects);
		BENCH_CHECK((int64_t)snapshot->process_count == processes);
		shmcoord_snapshot_free(snapshot);
	}
}

static void inspect_one(struct bench_trial *trial)
{
	time_inspect(trial, bench_fill_objects(trial->size), bench_object_name(0).text, 1, 1);
}

static void inspect_objects(struct bench_trial *trial)
{
	time_inspect(trial, bench_fill_objects(trial->size), NULL, trial->size, 1);
}

static void inspect_processes(struct bench_trial *trial)
{
	time_inspect(trial, bench_fill_processes(trial->size), NULL, 0, trial->size + 1);
}

static void check(struct bench_trial *trial)
{
	struct shmcoord *segment = bench_fill_objects(trial->size);

	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_check(segment, NULL, NULL));
}

static void status(struct bench_trial *trial)
{
	bench_fill_objects(trial->size);
	bench_time_command(trial, BENCH_TOOL("status"));
}

static void status_json(struct bench_trial *trial)
{
	bench_fill_objects(trial->size);
	bench_time_command(trial, BENCH_TOOL("status", "--json"));
}

#define BY_PROCESSES(function, growth)                                                             \
	.max_rounds = 3, BENCH_GROWTH(function, 100, 1000, "processes", growth)
#define TO_FULL(function)                                                                          \
	.max_rounds = 1, .time_scale = 0.1,                                                        \
	.sides = {{"65536 objects", .run = (function), .size = SHMCOORD_OBJECTS_MAX,               \
		   .needs = &bench_tool},                                                          \
		  {"6554 objects", .run = (function),                                              \
		   .target = {BENCH_TIMES_SLOWER, BENCH_LINEAR}, .size = 6554,                     \
		   .needs = &bench_tool}}

/* Linux keeps a file's locks in a list, so whatever takes one is linear in the processes. */
const struct bench_row bench_segment_call_rows[] = {
	{"segment/create", "create, close and destroy a segment", .time_scale = 0.1,
	 .sides = {{"shmcoord", .run = create_and_destroy}}},
	{"segment/attach", "open and close a segment to which other processes are attached",
	 .max_rounds = 3,
	 BENCH_GROWTH(attach_among_processes, 400, 4000, "processes", BENCH_LINEAR)},
	{"segment/attach-full", "open and close a segment with many objects",
	 BY_OBJECTS(attach_among_objects, BENCH_FLAT)},
	{"segment/open", "open and close an object chosen at random",
	 BY_OBJECTS(open_existing, BENCH_FLAT)},
	{"segment/open-new", "create a semaphore and set its limit, on average while filling",
	 BY_OBJECTS(open_new, BENCH_FLAT)},
	{"segment/tick", "do the housekeeping among many objects",
	 BY_OBJECTS(tick_among_objects, BENCH_FLAT)},
	{"segment/tick-crowded", "do the housekeeping among many processes",
	 BY_PROCESSES(tick_among_processes, BENCH_LINEAR)},
	{"segment/sync", "write out a segment that has not changed",
	 BY_OBJECTS(sync_segment, BENCH_LINEAR)},
	{"segment/set-command", "set the command that inspection shows", .time_scale = 0.1,
	 .sides = {{"shmcoord", .run = set_command}}},
	{"segment/lifeline", "get and close a lifeline", BY_PROCESSES(lifeline, BENCH_LINEAR)},
	{"inspect/one", "take a snapshot of one object", BY_OBJECTS(inspect_one, BENCH_FLAT)},
	{"inspect/objects", "take a snapshot of many objects",
	 BY_OBJECTS(inspect_objects, BENCH_LINEAR)},
	{"inspect/processes", "take a snapshot of many processes", .max_rounds = 1,
	 BENCH_GROWTH(inspect_processes, 400, 4000, "processes", BENCH_LINEAR)},
	{"inspect/check", "verify a segment", BY_OBJECTS(check, BENCH_LINEAR)},
	{"command/status", "shmcoord status on a full segment", TO_FULL(status)},
	{"command/status-json", "shmcoord status --json on a full segment", TO_FULL(status_json)},
	{0},
};
