/* SPDX-License-Identifier: MIT */
/* One object of each kind, with contents by which it can be recognised. */
#ifndef TESTS_OBJECTS_SPECIMENS_H
#define TESTS_OBJECTS_SPECIMENS_H

#include "../support/support.h"

struct specimen {
	enum shmcoord_kind kind;
	void (*make)(struct shmcoord *segment, const char *name);
	/* It has what `make` gave it, nothing of it is held, and it works. */
	void (*verify)(struct shmcoord *segment, const char *name);
	/* Holds it through `segment`; NULL for a kind that nothing holds. */
	void (*hold)(struct shmcoord *segment, const char *name);
	/* Opens it, and returns the result. */
	int (*probe)(struct shmcoord *segment, const char *name);
};

static void make_pool(struct shmcoord *segment, const char *name)
{
	struct shmcoord_sem *sem = open_sem(segment, name);

	require_ok(shmcoord_sem_set_labels(sem, 2, (const char *[]){"left", "right"}));
	undo_now(sem);
}

static void verify_pool(struct shmcoord *segment, const char *name)
{
	const struct shmcoord_object_info *info = inspect_object(segment, name);
	struct shmcoord_sem *sem = open_sem(segment, name);

	require_equal(info->label_count, 2);
	require_text(info->labels[0], "left");
	require_text(info->labels[1], "right");
	require_free(sem, 2);
	undo_now(sem);
}

static void hold_pool(struct shmcoord *segment, const char *name)
{
	take_permit(open_sem(segment, name));
}

static int probe_pool(struct shmcoord *segment, const char *name)
{
	struct shmcoord_sem *sem = NULL;
	const int result = shmcoord_sem_open(segment, name, SHMCOORD_EXISTING, &sem);

	shmcoord_sem_close(sem);
	return result;
}

static void make_mutex(struct shmcoord *segment, const char *name)
{
	undo_now(open_mutex(segment, name));
}

static void verify_mutex(struct shmcoord *segment, const char *name)
{
	struct shmcoord_mutex *mutex = open_mutex(segment, name);

	require_range(shmcoord_mutex_acquire(mutex, 0), 0, SHMCOORD_OWNER_DIED);
	require_ok(shmcoord_mutex_release(mutex));
	undo_now(mutex);
}

static void hold_mutex(struct shmcoord *segment, const char *name)
{
	require_ok(shmcoord_mutex_acquire(open_mutex(segment, name), 0));
}

static int probe_mutex(struct shmcoord *segment, const char *name)
{
	struct shmcoord_mutex *mutex = NULL;
	const int result = shmcoord_mutex_open(segment, name, SHMCOORD_EXISTING, &mutex);

	shmcoord_mutex_close(mutex);
	return result;
}

static uint64_t take_lock(struct shmcoord *segment, const char *name, bool keep)
{
	struct shmcoord_lock *lock = NULL;
	uint64_t token = 0;

	require_ok(shmcoord_lock_open(segment, name, 0, &lock));
	require_ok(shmcoord_lock_acquire(lock, keep ? "keeper" : "visitor", 0, PATIENCE, &token));
	if (!keep)
		require_ok(shmcoord_lock_release(lock, "visitor"));
	shmcoord_lock_close(lock);
	return token;
}

static void use_lock(struct shmcoord *segment, const char *name)
{
	require(take_lock(segment, name, false) > 0);
}

static void hold_lock(struct shmcoord *segment, const char *name)
{
	require(take_lock(segment, name, true) > 0);
}

static int probe_lock(struct shmcoord *segment, const char *name)
{
	struct shmcoord_lock *lock = NULL;
	const int result = shmcoord_lock_open(segment, name, SHMCOORD_EXISTING, &lock);

	shmcoord_lock_close(lock);
	return result;
}

static void make_log(struct shmcoord *segment, const char *name)
{
	const struct shmcoord_journal_options options = {
		.size = sizeof(options), .bytes = 8192, .partitions = 2};
	struct shmcoord_journal *journal = NULL;

	require_ok(shmcoord_journal_open(segment, name, 0, &options, &journal));
	require_ok(shmcoord_journal_append(journal, 1, 7, "first", 6, 0));
	shmcoord_journal_close(journal);
}

static void verify_log(struct shmcoord *segment, const char *name)
{
	struct shmcoord_journal *journal = NULL;
	struct shmcoord_reader *reader = NULL;
	struct shmcoord_record record;

	require_ok(shmcoord_journal_open(segment, name, SHMCOORD_EXISTING, NULL, &journal));
	require_ok(shmcoord_reader_open(journal, 1, 0, NULL, &reader));
	require_equal(shmcoord_reader_read(reader, 1, 1, 0, &record), 1);
	require_equal(record.type, 7);
	require_text(record.data, "first");
	require(shmcoord_journal_append(journal, 0, 0, "", 0, 0) >= 0);
	shmcoord_reader_close(reader);
	shmcoord_journal_close(journal);
}

static int probe_log(struct shmcoord *segment, const char *name)
{
	struct shmcoord_journal *journal = NULL;
	const int result = shmcoord_journal_open(segment, name, SHMCOORD_EXISTING, NULL, &journal);

	shmcoord_journal_close(journal);
	return result;
}

static struct shmcoord_wheel *open_timers(struct shmcoord *segment, const char *name)
{
	const struct shmcoord_wheel_options options = {
		.size = sizeof(options), .step = SHMCOORD_SEC(1000), .slots = 64, .max_errors = 2};
	struct shmcoord_wheel *wheel = NULL;

	require_ok(shmcoord_wheel_open(segment, name, 0, &options, &wheel));
	return wheel;
}

static int refuse_task(const struct shmcoord_task *task, void *context)
{
	(void)context;
	return (int)task->size;
}

static void make_timers(struct shmcoord *segment, const char *name)
{
	struct shmcoord_wheel *wheel = open_timers(segment, name);

	require_ok(shmcoord_wheel_handle(wheel, "now", refuse_task, NULL));
	require_ok(shmcoord_wheel_add(wheel, 0, "now", "failed", 6, NULL));
	require_ok(shmcoord_wheel_add(wheel, SHMCOORD_SEC(3600), "later", "pending", 7, NULL));
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	shmcoord_wheel_close(wheel);
}

static int verify_task(const struct shmcoord_task *task, void *context)
{
	(void)context;
	require_text(task->handler, "later");
	require_text(task->data, "pending");
	require_range(task->delay, SHMCOORD_SEC(3000), SHMCOORD_SEC(3600));
	return 1;
}

static int verify_task_error(const struct shmcoord_task_error *error, void *context)
{
	(void)context;
	require_text(error->task->data, "failed");
	require_equal(error->result, 6);
	return 0;
}

static void verify_timers(struct shmcoord *segment, const char *name)
{
	struct shmcoord_wheel *wheel = open_timers(segment, name);
	struct shmcoord_id id;

	require_equal(shmcoord_wheel_list(wheel, verify_task, NULL), 1);
	require_equal(shmcoord_wheel_errors(wheel, &(int64_t){0}, 0, verify_task_error, NULL), 1);
	require_ok(shmcoord_wheel_add(wheel, 0, "now", NULL, 0, &id));
	require_ok(shmcoord_wheel_cancel(wheel, &id));
	shmcoord_wheel_close(wheel);
}

static int probe_timers(struct shmcoord *segment, const char *name)
{
	struct shmcoord_wheel *wheel = NULL;
	const int result = shmcoord_wheel_open(segment, name, SHMCOORD_EXISTING, NULL, &wheel);

	shmcoord_wheel_close(wheel);
	return result;
}

static const struct specimen specimens[] = {
	{SHMCOORD_KIND_SEM, make_pool, verify_pool, hold_pool, probe_pool},
	{SHMCOORD_KIND_MUTEX, make_mutex, verify_mutex, hold_mutex, probe_mutex},
	{SHMCOORD_KIND_LOCK, use_lock, use_lock, hold_lock, probe_lock},
	{SHMCOORD_KIND_JOURNAL, make_log, verify_log, NULL, probe_log},
	{SHMCOORD_KIND_WHEEL, make_timers, verify_timers, NULL, probe_timers},
};

/* Runs the body for each, on a fresh segment. */
#define for_each_specimen(it)                                                                      \
	for (const struct specimen *(it) = specimens;                                              \
	     (it) < specimens + COUNT_OF(specimens) &&                                             \
	     (fixture_reset(), set_context("%s", shmcoord_kind_name((it)->kind)), true);           \
	     (it)++)

static inline void require_specimen(const struct specimen *specimen, struct shmcoord *segment,
				    const char *name)
{
	require_equal(shmcoord_object_exists(segment, name), specimen->kind);
	specimen->verify(segment, name);
}

static inline void require_missing(struct shmcoord *segment, const char *name)
{
	require_equal(shmcoord_object_exists(segment, name), 0);
}

static inline struct shmcoord *open_other(const char *name, uint64_t flags)
{
	return open_segment_at(test_file(name), (struct shmcoord_options){.flags = flags});
}

static inline void free_dump(void *data)
{
	shmcoord_dump_free(data);
}

static inline unsigned char *take_dump(struct shmcoord *segment, const char *name, size_t *size)
{
	void *data = NULL;

	require_ok(shmcoord_dump(segment, name, &data, size));
	defer(free_dump, data);
	return data;
}

#endif
