/* SPDX-License-Identifier: MIT */
/* Snapshots and the checker. */
#include "../support/support.h"

TEST(a_snapshot_describes_the_segment)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_snapshot *missing = NULL;

	make_sem(segment, "b", 2);
	open_mutex(segment, "c");
	open_sem(segment, "a");
	const struct shmcoord_snapshot *snapshot = inspect(open_segment(SHMCOORD_READ_ONLY), NULL);
	require_text(snapshot->path, test_segment());
	require_equal(snapshot->format, 1);
	require_equal(snapshot->mode, 0600);
	require_equal(snapshot->uid, geteuid());
	require_equal(snapshot->gid, getegid());
	require_range(snapshot->memory, 1, file_size(test_segment()));
	require_equal(snapshot->process_count, 1);
	require_equal(snapshot->processes[0]->pid, getpid());
	require_equal(snapshot->object_count, 3);
	require_text(snapshot->objects[0]->name, "a");
	require_text(snapshot->objects[1]->name, "b");
	require_text(snapshot->objects[2]->name, "c");
	require_equal(snapshot->objects[1]->kind, SHMCOORD_KIND_SEM);
	require_equal(snapshot->objects[2]->kind, SHMCOORD_KIND_MUTEX);
	require_equal(snapshot->objects[2]->permits, 1);
	require_equal(snapshot->objects[2]->available, 1);
	require_equal(snapshot->objects[2]->ttl, SHMCOORD_FOREVER);
	require_range(snapshot->objects[2]->memory, 1, snapshot->memory);
	require_error(shmcoord_inspect(segment, "absent", &missing), -ENOENT, "absent");
}

TEST(a_stopped_holder_and_its_waiters_are_shown)
{
	const int64_t start = now();
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 2);
	const struct shmcoord_id id = take_permit(sem);
	struct child *holder =
		start_holder((struct request){.name = "pool", .lease = SHMCOORD_SEC(1000)});
	struct child *first = start_waiter(segment, (struct request){.name = "pool", .count = 2});
	struct child *second = start_waiter(segment, (struct request){.name = "pool"});

	child_stop(holder);
	const struct shmcoord_object_info *pool =
		inspect_object(open_segment(SHMCOORD_READ_ONLY), "pool");
	const int64_t elapsed = now() - start + SHMCOORD_MS(20); /* ages may use a coarse clock */
	require_equal(pool->permits, 2);
	require_equal(pool->available, 0);
	require_range(pool->age, 0, elapsed);
	require_equal(pool->holder_count, 2);

	const struct shmcoord_holder_info *own = pool->holders[slot_of(sem, &id)];
	const struct shmcoord_holder_info *other = pool->holders[1 - slot_of(sem, &id)];
	require_ok(memcmp(&own->id, &id, sizeof(id)));
	require_equal(own->lease_left, SHMCOORD_FOREVER);
	require(!own->process->stopped && !own->process->foreign && !own->wanted);
	require_equal(other->slot, slot_of(sem, &other->id));
	require_equal(other->process->pid, holder->pid);
	require_equal(other->process->uid, geteuid());
	require(other->process->stopped);
	require(other->process->participant != own->process->participant);
	require_range(other->process->age, 0, elapsed);
	require_range(other->age, 0, elapsed);
	require_range(other->lease_left, SHMCOORD_SEC(1000) - elapsed, SHMCOORD_SEC(1000));

	require_equal(pool->waiter_count, 2);
	require_equal(pool->waiters[0]->process->pid, first->pid);
	require_equal(pool->waiters[0]->count, 2);
	require_equal(pool->waiters[1]->process->pid, second->pid);
	require_range(pool->waiters[0]->age, pool->waiters[1]->age, elapsed);
}

TEST(looking_writes_nothing_and_leaves_out_what_has_ended)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 2);
	const struct request unheard = {.name = "pool", .open_flags = SHMCOORD_NO_THREAD};
	struct shmcoord_id id;

	struct child *holder = start_holder(unheard);
	struct child *waiter = start_waiter(
		segment,
		(struct request){.name = "pool", .count = 3, .open_flags = SHMCOORD_NO_THREAD});
	child_kill(waiter);
	require_ok(shmcoord_sem_acquire(sem, 0, SHMCOORD_MS(1), &id));
	child_kill(holder);
	outlast(SHMCOORD_MS(1));

	const char *before = read_file(test_segment());
	struct shmcoord *observer = open_segment(SHMCOORD_READ_ONLY);
	const struct shmcoord_snapshot *snapshot = inspect(observer, NULL);
	require_equal(snapshot->process_count, 1);
	require_equal(snapshot->objects[0]->holder_count, 0);
	require_equal(snapshot->objects[0]->waiter_count, 0);
	require_equal(snapshot->objects[0]->available, 2);
	require_sound(observer);
	inspect(segment, NULL);
	require_sound(segment);
	undo_now(observer);
	require_ok(memcmp(before, read_file(test_segment()), file_size(test_segment())));
}

TEST(a_read_only_handle_refuses_changes)
{
	make_sem(open_segment(SHMCOORD_NO_THREAD), "pool", 1);
	struct shmcoord *observer = open_segment(SHMCOORD_READ_ONLY);
	struct shmcoord_sem *sem = NULL;

	require(shmcoord_sem_open(observer, "new", 0, &sem) < 0);
	require_error(shmcoord_set_command(observer, "x"), -EROFS, "read-only");
	require_error(shmcoord_tick(observer), -EROFS, "read-only");
	require_error(shmcoord_lifeline(observer), -EROFS, "read-only");
	require_equal(inspect(observer, NULL)->object_count, 1);
}

TEST(a_named_snapshot_lists_only_the_objects_users)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	struct shmcoord *creator = open_segment(SHMCOORD_NO_THREAD);
	make_sem(creator, "pool", 2);
	undo_now(creator);
	struct child *holder = start_holder((struct request){.name = "pool", .count = 2});
	require_equal(inspect(segment, NULL)->process_count, 2);
	require_equal(inspect(segment, "pool")->process_count, 1);
	require_equal(inspect(segment, "pool")->processes[0]->pid, holder->pid);
}

TEST(the_command_is_the_programs_name_until_set)
{
	struct shmcoord *segment = open_segment(0);
	char command[300] = "";

	require_text(inspect(segment, NULL)->processes[0]->command, program_invocation_short_name);
	memset(command, 'c', sizeof(command) - 1);
	require_ok(shmcoord_set_command(segment, command));
	command[191] = '\0';
	require_text(inspect(segment, NULL)->processes[0]->command, command);
	require_ok(shmcoord_set_command(segment, "make all"));
	require_text(inspect(segment, NULL)->processes[0]->command, "make all");
}

TEST(counters_count)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct shmcoord_id id;

	for (int i = 0; i < 5; i++) {
		id = take_permit(sem);
		require_ok(shmcoord_sem_release(sem, &id));
	}
	require_ok(shmcoord_sem_acquire(sem, 0, 1, &id));
	outlast(1);
	require_ok(shmcoord_tick(segment));
	struct child *holder = start_holder((struct request){.name = "pool"});
	require_equal(shmcoord_sem_acquire(sem, SHMCOORD_MS(200), 1, &id), -ETIMEDOUT);
	child_kill(holder);
	require_ok(shmcoord_tick(segment));

	const struct shmcoord_counters *counters = inspect_object(segment, "pool")->counters;
	require_equal(counters->grants, 7);
	require_equal(counters->waits, 1);
	require_equal(counters->timeouts, 1);
	require_range(counters->wait_time, 1, PATIENCE);
	require_equal(counters->expiries, 1);
	require_equal(counters->deaths, 1);
}

static void count_fault(const char *fault, void *count)
{
	require(strlen(fault) > 0);
	++*(int *)count;
}

TEST(the_checker_reports_an_overwritten_object)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	const char *name = "a name to search for";
	int faults = 0;

	make_sem(segment, name, 4);
	require_ok(shmcoord_check(segment, count_fault, &faults));
	require_equal(faults, 0);
	undo_now(segment);

	const size_t size = file_size(test_segment());
	char *bytes = read_file(test_segment());
	char *found = memmem(bytes, size, name, strlen(name));
	require(found != NULL);
	memset(found - 128, 0xee, 256);
	write_file(test_segment(), bytes, size);

	struct shmcoord_snapshot *snapshot = NULL;
	segment = open_segment(SHMCOORD_READ_ONLY);
	require_equal(shmcoord_check(segment, NULL, NULL), -EUCLEAN);
	require_equal(shmcoord_check(segment, count_fault, &faults), -EUCLEAN);
	require(faults > 0);
	undo_now(segment);

	memset(bytes + size / 2, 0xee, size / 2);
	write_file(test_segment(), bytes, size);
	segment = open_segment(SHMCOORD_READ_ONLY);
	require_error(shmcoord_inspect(segment, name, &snapshot), -EUCLEAN, "damaged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_snapshot_describes_the_segment),
		ENTRY(a_stopped_holder_and_its_waiters_are_shown),
		ENTRY(looking_writes_nothing_and_leaves_out_what_has_ended),
		ENTRY(a_read_only_handle_refuses_changes),
		ENTRY(a_named_snapshot_lists_only_the_objects_users),
		ENTRY(the_command_is_the_programs_name_until_set),
		ENTRY(counters_count),
		ENTRY(the_checker_reports_an_overwritten_object),
	};

	return RUN_TESTS(tests);
}
