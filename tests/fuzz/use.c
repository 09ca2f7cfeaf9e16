/* SPDX-License-Identifier: MIT */
/* The calls on each kind of object. */
#include <string.h>

#include "exercise.h"

/* Long enough to queue and to close the gate. */
#define WAIT SHMCOORD_MS(3)
#define LEASE SHMCOORD_SEC(1)

static const char filler[2000];

static void use_permit(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	char label[SHMCOORD_LABEL_SIZE];
	uint32_t slot = 0;
	int64_t left = 0;

	if (shmcoord_sem_slot(sem, id, &slot) == 0)
		expect(slot < SHMCOORD_PERMITS_MAX);
	if (shmcoord_sem_label(sem, id, label) == 0)
		consume_text(label, sizeof(label) - 1);
	(void)shmcoord_sem_lease_left(sem, id, &left);
	(void)shmcoord_sem_wanted(sem, id);
	(void)shmcoord_sem_renew(sem, id, LEASE);
	(void)shmcoord_sem_release(sem, id);
}

static void use_sem(struct shmcoord_sem *sem, const struct shmcoord_id *held)
{
	struct shmcoord_id ids[3] = {0};
	int32_t count = 0;

	(void)shmcoord_sem_available(sem, &count);
	(void)shmcoord_sem_held(sem, &count);
	if (shmcoord_sem_acquire(sem, WAIT, SHMCOORD_FOREVER, ids) == 0)
		use_permit(sem, ids);
	use_permit(sem, held);
	use_permit(sem, &the_image()->detached);
	if (shmcoord_sem_acquire_many(sem, 3, WAIT, LEASE, 0, ids) == 0) {
		(void)shmcoord_sem_revoke(sem, &ids[2], SHMCOORD_FORCE);
		(void)shmcoord_sem_release_many(sem, 2, ids);
	}
	(void)shmcoord_sem_suggest_permits(sem, 2);
	(void)shmcoord_sem_add_permits(sem, 130);
	(void)shmcoord_sem_acquire(sem, 0, LEASE, ids);
	(void)shmcoord_sem_add_permits(sem, -200);
	(void)shmcoord_sem_set_labels(sem, 3, (const char *[]){"0", "b", "z"});
	(void)shmcoord_sem_acquire(sem, 0, LEASE, ids);
}

static void use_mutex(struct shmcoord_mutex *mutex)
{
	(void)shmcoord_mutex_held_here(mutex);
	(void)shmcoord_mutex_acquire(mutex, WAIT);
	(void)shmcoord_mutex_release(mutex);
	(void)shmcoord_mutex_acquire(mutex, 0);
}

static void use_lock(struct shmcoord_lock *lock)
{
	char locker[SHMCOORD_LOCKER_SIZE];
	uint64_t token = 0;
	int64_t left = 0;

	if (shmcoord_lock_owner(lock, locker, &token, &left) > 0)
		consume_text(locker, SHMCOORD_LOCKER_MAX);
	(void)shmcoord_lock_acquire(lock, "rival", WAIT, LEASE, &token);
	(void)shmcoord_lock_release(lock, "rival");
	(void)shmcoord_lock_prolong(lock, LOCKER, LEASE);
	(void)shmcoord_lock_release(lock, LOCKER);
	(void)shmcoord_lock_acquire(lock, "another, " LOCKER, 0, LEASE, &token);
	(void)shmcoord_lock_release(lock, "another, " LOCKER);
	(void)shmcoord_lock_acquire_tied(lock, NULL, 0, LEASE, &token);
}

static void read_records(struct shmcoord_reader *reader, uint32_t count)
{
	struct shmcoord_record records[64];

	const int got = shmcoord_reader_read(reader, count, count, WAIT, records);
	expect(got <= (int)count);
	for (int i = 0; i < got; i++)
		consume(records[i].data, records[i].size);
	(void)shmcoord_reader_position(reader);
	(void)shmcoord_reader_lost(reader);
}

static bool is_odd(const struct shmcoord_record *record, void *context)
{
	(void)context;
	consume(record->data, record->size);
	return record->type % 2 != 0;
}

static void use_journal(struct shmcoord_journal *journal, struct shmcoord_reader *early)
{
	const struct shmcoord_reader_options odd = {.size = sizeof(odd), .predicate = is_odd};
	const struct shmcoord_record batch[] = {{.data = filler, .size = 900}, {.size = 0}};
	struct shmcoord_reader *reader = NULL;
	int64_t oldest = 0;
	int64_t newest = 0;

	read_records(early, 64);
	(void)shmcoord_journal_partition_of(journal, "key", 3);
	(void)shmcoord_journal_subscribe(journal, 0, &oldest, &newest);
	if (shmcoord_reader_open(journal, 0, oldest / 2 + newest / 2, &odd, &reader) == 0)
		read_records(reader, 2);
	(void)shmcoord_journal_append(journal, 0, 1, filler, 8, WAIT);
	(void)shmcoord_journal_append(journal, 1, 1, filler, sizeof(filler), WAIT);
	(void)shmcoord_journal_append_many(journal, 0, batch, COUNT(batch), 0);
	read_records(reader, 64);
	read_records(early, 64);
	shmcoord_reader_close(reader);
}

static int visit_task(const struct shmcoord_task *task, void *context)
{
	(void)context;
	expect(task->size <= SHMCOORD_PAYLOAD_MAX);
	consume(task->data, task->size + 1);
	consume_text(task->handler, SHMCOORD_NAME_MAX);
	return 0;
}

static int visit_error(const struct shmcoord_task_error *error, void *context)
{
	return visit_task(error->task, context);
}

static int run_task(const struct shmcoord_task *task, void *context)
{
	(void)visit_task(task, context);
	return task->size > 8 ? shmcoord_task_retry(task, SHMCOORD_MS(1)) : 0;
}

static void use_wheel(struct shmcoord_wheel *wheel, const struct shmcoord_id *added)
{
	struct shmcoord_wheel_info info = {.size = sizeof(info)};
	int64_t position = 0;

	if (shmcoord_wheel_describe(wheel, &info) == 0)
		consume_text(info.name, SHMCOORD_NAME_MAX);
	(void)shmcoord_wheel_list(wheel, visit_task, NULL);
	(void)shmcoord_wheel_add(wheel, SHMCOORD_MS(1), "new", filler, 200, NULL);
	(void)shmcoord_wheel_add(wheel, 0, HANDLER, filler, 8, NULL);
	(void)shmcoord_wheel_reschedule(wheel, added, SHMCOORD_MS(2));
	(void)shmcoord_wheel_cancel(wheel, &the_image()->task);
	(void)shmcoord_wheel_tick(wheel, WAIT);
	(void)shmcoord_wheel_handle(wheel, "wait", run_task, NULL);
	sandbox_pass_time(SHMCOORD_SEC(2));
	(void)shmcoord_wheel_tick(wheel, WAIT);
	(void)shmcoord_wheel_drain(wheel, WAIT);
	(void)shmcoord_wheel_errors(wheel, &position, WAIT, visit_error, NULL);
}

struct user user_start(struct shmcoord *segment, const char *name)
{
	const unsigned flags = SHMCOORD_EXISTING;
	struct user user = {0};

	if (shmcoord_sem_open(segment, name, flags, &user.sem) == 0) {
		(void)shmcoord_sem_acquire(user.sem, 0, LEASE, &user.id);
	} else if (shmcoord_mutex_open(segment, name, flags, &user.mutex) == 0) {
		(void)shmcoord_mutex_acquire(user.mutex, 0);
	} else if (shmcoord_lock_open(segment, name, flags, &user.lock) == 0) {
		(void)shmcoord_lock_acquire(user.lock, LOCKER, 0, LEASE, NULL);
	} else if (shmcoord_journal_open(segment, name, flags, NULL, &user.journal) == 0) {
		if (shmcoord_reader_open(user.journal, 0, SHMCOORD_OLDEST, NULL, &user.reader) == 0)
			read_records(user.reader, 1);
	} else if (shmcoord_wheel_open(segment, name, flags, NULL, &user.wheel) == 0) {
		(void)shmcoord_wheel_handle(user.wheel, HANDLER, run_task, NULL);
		(void)shmcoord_wheel_add(user.wheel, LEASE, HANDLER, filler, 8, &user.id);
	}
	return user;
}

void user_work(struct user *user)
{
	if (user->sem)
		use_sem(user->sem, &user->id);
	if (user->mutex)
		use_mutex(user->mutex);
	if (user->lock)
		use_lock(user->lock);
	if (user->journal)
		use_journal(user->journal, user->reader);
	if (user->wheel)
		use_wheel(user->wheel, &user->id);
}

void user_end(struct user *user)
{
	shmcoord_sem_close(user->sem);
	shmcoord_mutex_close(user->mutex);
	shmcoord_lock_close(user->lock);
	shmcoord_reader_close(user->reader);
	shmcoord_journal_close(user->journal);
	shmcoord_wheel_close(user->wheel);
}
