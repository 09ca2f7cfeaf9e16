/* SPDX-License-Identifier: MIT */
/* Operations on objects of any kind, and dumps, each at two sizes. */
#include "rows/fill.h"
#include "trial/timing.h"

#define RECORD_SIZE 100

static struct shmcoord *other_segment(void)
{
	struct shmcoord *other = NULL;

	BENCH_OK(shmcoord_open("./other", NULL, &other));
	return other;
}

static struct shmcoord *fill_with_one_idle(const struct bench_trial *trial)
{
	struct shmcoord *segment = bench_fill_objects(trial->size);

	shmcoord_sem_close(bench_sem(segment, "idle", 4));
	return segment;
}

static void look(struct bench_trial *trial)
{
	struct shmcoord *segment = fill_with_one_idle(trial);
	uint64_t memory;
	int64_t time;

	BENCH_TIMED (trial) {
		BENCH_CHECK(shmcoord_object_exists(segment, "idle") == SHMCOORD_KIND_SEM);
		BENCH_OK(shmcoord_object_memory(segment, "idle", &memory));
		BENCH_OK(shmcoord_object_idle_time(segment, "idle", &time));
		BENCH_OK(shmcoord_object_ttl(segment, "idle", &time));
	}
}

static void expire(struct bench_trial *trial)
{
	struct shmcoord *segment = fill_with_one_idle(trial);

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_object_touch(segment, "idle"));
		BENCH_CHECK(shmcoord_object_expire(segment, "idle", SHMCOORD_SEC(3600), 0) == 1);
	}
}

static void rename_and_back(struct bench_trial *trial)
{
	struct shmcoord *segment = fill_with_one_idle(trial);

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_object_rename(segment, "idle", "renamed", 0));
		BENCH_OK(shmcoord_object_rename(segment, "renamed", "idle", 0));
	}
}

static void copy_and_delete(struct bench_trial *trial)
{
	struct shmcoord *segment = fill_with_one_idle(trial);

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_object_copy(segment, "idle", NULL, "copy", 0));
		BENCH_OK(shmcoord_object_delete(segment, "copy", SHMCOORD_IF_UNUSED));
	}
}

static void move_and_back(struct bench_trial *trial)
{
	struct shmcoord *segment = fill_with_one_idle(trial);
	struct shmcoord *other = other_segment();

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_object_move(segment, "idle", other, NULL, 0));
		BENCH_OK(shmcoord_object_move(other, "idle", segment, NULL, 0));
	}
}

static void time_dump(struct bench_trial *trial, struct shmcoord *segment)
{
	void *data;
	size_t size;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_dump(segment, NULL, &data, &size));
		shmcoord_dump_free(data);
	}
}

/* Each restore replaces the last, for which the segment needs room for both. */
static void time_restore(struct bench_trial *trial, struct shmcoord *segment, int64_t objects)
{
	struct shmcoord *other = other_segment();
	void *data;
	size_t size;

	BENCH_OK(shmcoord_dump(segment, NULL, &data, &size));
	BENCH_TIMED (trial)
		BENCH_CHECK(shmcoord_restore(other, NULL, data, size, 0, SHMCOORD_REPLACE) ==
			    objects);
	shmcoord_dump_free(data);
}

static void dump_objects(struct bench_trial *trial)
{
	time_dump(trial, bench_fill_objects(trial->size));
}

static void restore_objects(struct bench_trial *trial)
{
	time_restore(trial, bench_fill_objects(trial->size), trial->size);
}

/* As many records in a journal as tasks in a wheel. */
static struct shmcoord *fill_with_data(int64_t count)
{
	static const char record[RECORD_SIZE];
	const struct shmcoord_journal_options options = {
		.size = sizeof(options), .bytes = (uint64_t)count * 2 * RECORD_SIZE};
	struct shmcoord *segment = bench_segment();
	struct shmcoord_journal *journal;
	struct shmcoord_wheel *wheel;
	struct shmcoord_id id;

	BENCH_OK(shmcoord_journal_open(segment, "journal", 0, &options, &journal));
	BENCH_OK(shmcoord_wheel_open(segment, "wheel", 0, NULL, &wheel));
	for (int64_t i = 0; i < count; i++) {
		BENCH_CHECK(shmcoord_journal_append(journal, 0, 0, record, sizeof(record), 0) == i);
		BENCH_OK(shmcoord_wheel_add(wheel, SHMCOORD_SEC(3600 + i), "h", record,
					    sizeof(record), &id));
	}
	return segment;
}

static void dump_data(struct bench_trial *trial)
{
	time_dump(trial, fill_with_data(trial->size));
}

static void restore_data(struct bench_trial *trial)
{
	time_restore(trial, fill_with_data(trial->size), 2);
}

#define FLAT(function) BY_OBJECTS(function, BENCH_FLAT)
#define BY_DATA(function)                                                                          \
	.max_rounds = 3, BENCH_GROWTH(function, 10000, 100000, "of each", BENCH_LINEAR)

const struct bench_row bench_object_rows[] = {
	{"object/look", "get an object's kind, memory, idle time and time to live", FLAT(look)},
	{"object/expire", "touch an object, and set its time to live", FLAT(expire)},
	{"object/rename", "rename an object, and back", FLAT(rename_and_back)},
	{"object/copy", "copy a semaphore, and delete the copy", FLAT(copy_and_delete)},
	{"object/move", "move a semaphore to another segment, and back", FLAT(move_and_back)},
	{"dump/objects", "dump many objects", BY_OBJECTS(dump_objects, BENCH_LINEAR)},
	{"dump/data", "dump records and tasks", BY_DATA(dump_data)},
	{"restore/objects", "restore many objects", .max_rounds = 3,
	 BENCH_GROWTH(restore_objects, 3000, 30000, "objects", BENCH_LINEAR)},
	{"restore/data", "restore records and tasks", BY_DATA(restore_data)},
	{0},
};
