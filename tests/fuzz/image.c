/* SPDX-License-Identifier: MIT */
/* One thread makes it all: each waiter's sleep starts the next, and the last takes the picture. */
#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define HOUR SHMCOORD_SEC(3600)

static const char filler[300] = "payload";

static struct image image;
static struct shmcoord *segments[3];

static struct shmcoord_sem *sem_with(struct shmcoord *segment, const char *name, int32_t permits)
{
	struct shmcoord_sem *sem = NULL;

	expect(shmcoord_sem_open(segment, name, 0, &sem) == 0);
	expect(shmcoord_sem_set_permits(sem, permits) == 0);
	return sem;
}

static void fill_sems(struct shmcoord *segment)
{
	struct shmcoord_id ids[200];

	struct shmcoord_sem *sem = sem_with(segment, POOL, 6);
	expect(shmcoord_trace(segment, POOL, true) == 0);
	expect(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, ids) == 0);
	expect(shmcoord_sem_revoke(sem, ids, 0) == 0);
	expect(shmcoord_sem_acquire_many(sem, 4, 0, SHMCOORD_SEC(2), 0, ids) == 0);
	expect(shmcoord_sem_acquire_many(sem, 1, 0, HOUR, SHMCOORD_DETACHED, &image.detached) == 0);
	shmcoord_sem_close(sem);

	sem = sem_with(segment, LARGE, 256);
	expect(shmcoord_sem_acquire_many(sem, 200, 0, HOUR, SHMCOORD_DETACHED, ids) == 0);
	expect(shmcoord_sem_release_many(sem, 190, ids) == 0);
	expect(shmcoord_sem_set_permits(sem, 195) == 0);
	expect(shmcoord_object_expire(segment, LARGE, HOUR, 0) == 1);
	shmcoord_sem_close(sem);

	sem = sem_with(segment, GPUS, 0);
	expect(shmcoord_sem_set_labels(sem, 3, (const char *[]){"a", "b", "c"}) == 0);
	expect(shmcoord_sem_acquire_many(sem, 1, 0, HOUR, SHMCOORD_DETACHED, ids) == 0);
	expect(shmcoord_sem_set_labels(sem, 3, (const char *[]){"b", "c", "d"}) == 0);
	shmcoord_sem_close(sem);
}

static void fill_locks(struct shmcoord *segment)
{
	struct shmcoord_mutex *mutex = NULL;
	struct shmcoord_lock *lock = NULL;

	expect(shmcoord_mutex_open(segment, GUARD, 0, &mutex) == 0);
	expect(shmcoord_mutex_acquire(mutex, 0) == 0);
	shmcoord_mutex_close(mutex);
	expect(shmcoord_lock_open(segment, LEADER, 0, &lock) == 0);
	expect(shmcoord_lock_acquire(lock, LOCKER, 0, SHMCOORD_SEC(2), NULL) == 0);
	shmcoord_lock_close(lock);
}

static void fill_journal(struct shmcoord *segment, const char *name,
			 struct shmcoord_journal_options options, uint32_t appends)
{
	const struct shmcoord_record batch[] = {{.data = filler, .size = 5}, {.size = 0}};
	struct shmcoord_journal *journal = NULL;

	options.size = sizeof(options);
	expect(shmcoord_journal_open(segment, name, 0, &options, &journal) == 0);
	for (uint32_t i = 0; i < appends; i++)
		expect(shmcoord_journal_append(journal, 0, i, filler, i * 37 % 300, 0) >= 0);
	expect(shmcoord_journal_append_many(journal, 0, batch, COUNT(batch), 0) >= 0);
	shmcoord_journal_close(journal);
}

static void take_picture(void)
{
	const int file = open(sandbox_path(), O_RDONLY | O_CLOEXEC);

	image.bytes = malloc(SANDBOX_SEGMENT_SIZE);
	expect(file >= 0 && image.bytes);
	const ssize_t size = read(file, image.bytes, SANDBOX_SEGMENT_SIZE);
	expect(size > 0 && close(file) == 0);
	image.size = (size_t)size;
}

static void wait_for_permits(struct shmcoord *segment, uint32_t count, void (*meanwhile)(void))
{
	struct shmcoord_sem *sem = NULL;
	struct shmcoord_id ids[2];

	expect(shmcoord_sem_open(segment, POOL, 0, &sem) == 0);
	sandbox_at_next_sleep(meanwhile);
	expect(shmcoord_sem_acquire_many(sem, count, SHMCOORD_MS(5), HOUR, 0, ids) == -ETIMEDOUT);
	shmcoord_sem_close(sem);
}

static void wait_as_second(void)
{
	wait_for_permits(segments[2], 2, take_picture);
}

static void wait_as_first(void)
{
	wait_for_permits(segments[1], 1, wait_as_second);
}

static int wait_for_mutex(const struct shmcoord_task *task, void *context)
{
	struct shmcoord_mutex *mutex = NULL;

	(void)task;
	(void)context;
	expect(shmcoord_mutex_open(segments[1], GUARD, 0, &mutex) == 0);
	sandbox_at_next_sleep(wait_as_first);
	expect(shmcoord_mutex_acquire(mutex, SHMCOORD_MS(5)) == -ETIMEDOUT);
	shmcoord_mutex_close(mutex);
	return 0;
}

static int fail_task(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	return 7;
}

static struct shmcoord_wheel *fill_wheel(struct shmcoord *segment)
{
	const struct shmcoord_wheel_options options = {
		.size = sizeof(options), .slots = 64, .max_errors = 4, .max_attempts = 2};
	struct shmcoord_wheel *wheel = NULL;

	expect(shmcoord_wheel_open(segment, JOBS, 0, &options, &wheel) == 0);
	expect(shmcoord_wheel_handle(wheel, "fail", fail_task, NULL) == 0);
	for (size_t i = 0; i < 2; i++) {
		expect(shmcoord_wheel_add(wheel, 0, "fail", filler, i * 70, NULL) == 0);
		expect(shmcoord_wheel_add(wheel, 0, HANDLER, filler, i * 70, NULL) == 0);
		expect(shmcoord_wheel_add(wheel, SHMCOORD_SEC(2), HANDLER, filler, 8, NULL) == 0);
	}
	expect(shmcoord_wheel_add(wheel, HOUR, "later", filler, 120, &image.task) == 0);
	expect(shmcoord_wheel_add_periodic(wheel, SHMCOORD_MS(30), SHMCOORD_SEC(1), HANDLER, filler,
					   8, NULL) == 0);
	expect(shmcoord_wheel_tick(wheel, 0) == 2);
	return wheel;
}

static void build(void)
{
	for (size_t i = 0; i < COUNT(segments); i++) {
		segments[i] = sandbox_open(0);
		expect(segments[i] != NULL);
	}
	struct shmcoord *segment = segments[0];
	fill_journal(segment, "freed", (struct shmcoord_journal_options){.bytes = 4096}, 1);
	fill_sems(segment);
	fill_locks(segment);
	fill_journal(segment, LOG,
		     (struct shmcoord_journal_options){.bytes = 8192, .partitions = 2}, 40);
	fill_journal(segment, RECENT,
		     (struct shmcoord_journal_options){
			     .bytes = 4096, .capacity = 6, .ttl = SHMCOORD_SEC(3)},
		     8);
	struct shmcoord_wheel *wheel = fill_wheel(segment);
	struct shmcoord_sem *pinned = sem_with(segment, "deleted", 10);
	expect(shmcoord_object_delete(segment, "deleted", 0) == 0);
	expect(shmcoord_object_delete(segment, "freed", 0) == 0);

	expect(shmcoord_wheel_handle(wheel, "wait", wait_for_mutex, NULL) == 0);
	expect(shmcoord_wheel_add(wheel, 0, "wait", filler, 20, NULL) == 0);
	expect(shmcoord_wheel_tick(wheel, 0) == 1);

	shmcoord_sem_close(pinned);
	shmcoord_wheel_close(wheel);
	for (size_t i = 0; i < COUNT(segments); i++)
		shmcoord_close(segments[i]);
}

const struct image *the_image(void)
{
	if (!image.bytes) {
		sandbox_enter(0);
		build();
		sandbox_leave();
		expect(image.bytes != NULL);
		image_survey(&image);
	}
	return &image;
}
