/* SPDX-License-Identifier: MIT */
/* The segment's own events. */
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "../support/support.h"

#define RECORDERS 3
#define RESIZES 60

static struct shmcoord_events *events;

static void close_events(void *thing)
{
	shmcoord_events_close(thing);
}

static void listen_to(struct shmcoord *segment, int64_t start)
{
	require_ok(shmcoord_events_open(segment, start, &events));
	defer(close_events, events);
}

static const struct shmcoord_event *expect(enum shmcoord_event_type type, const char *name)
{
	const struct shmcoord_event *event = NULL;

	require_equal(shmcoord_events_read(events, PATIENCE, &event), 1);
	require_text(shmcoord_event_name(event->type), shmcoord_event_name(type));
	require_text(event->name, name);
	return event;
}

static void expect_no_more(void)
{
	const struct shmcoord_event *event = NULL;

	require_equal(shmcoord_events_read(events, 0, &event), 0);
}

static void require_id(const struct shmcoord_event *event, const struct shmcoord_id *id)
{
	require(memcmp(&event->id, id, sizeof(*id)) == 0);
}

TEST(the_life_of_an_object_is_recorded)
{
	struct shmcoord *segment = open_segment(0);
	struct stat status;

	require_ok(shmcoord_set_command(segment, "the test"));
	make_sem(segment, "pool", 3);
	require_range(shmcoord_object_rename(segment, "pool", "lake", 0), 0, 1);
	require_range(shmcoord_object_delete(segment, "lake", 0), 0, 1);
	open_mutex(segment, "lake");

	listen_to(open_segment(SHMCOORD_READ_ONLY), SHMCOORD_OLDEST);
	const struct shmcoord_event *event = expect(SHMCOORD_EVENT_CREATED, "pool");
	const uint64_t object = event->object;
	require_equal(event->kind, SHMCOORD_KIND_SEM);
	require_equal(event->pid, getpid());
	require_text(event->command, "the test");
	require(!event->own);
	require_range(event->time / SHMCOORD_SEC(1), time(NULL) - 100, time(NULL) + 1);
	require_equal(expect(SHMCOORD_EVENT_RESIZED, "pool")->value, 3);
	require_equal(expect(SHMCOORD_EVENT_RENAMED, "lake")->object, object);
	require_equal(expect(SHMCOORD_EVENT_DELETED, "lake")->object, object);
	require(expect(SHMCOORD_EVENT_CREATED, "lake")->object != object);
	expect_no_more();
	require_ok(stat(test_segment(), &status));
	require_range(status.st_blocks * 512, 0, 1 << 20);
}

TEST(a_holder_hears_how_its_permit_ended)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	struct shmcoord_sem *others = open_sem(open_segment(0), "pool");
	struct shmcoord_id id;

	listen_to(segment, SHMCOORD_NEXT);
	require_ok(shmcoord_sem_acquire(sem, 0, 1, &id));
	outlast(1);
	require_equal(available_of(others), 1);
	const struct shmcoord_event *event = expect(SHMCOORD_EVENT_LEASE_ENDED, "pool");
	require_id(event, &id);
	require(event->own);

	id = take_permit(sem);
	require_ok(shmcoord_sem_revoke(others, &id, 0));
	require_ok(shmcoord_sem_revoke(others, &id, SHMCOORD_FORCE));
	require_id(expect(SHMCOORD_EVENT_WANTED, "pool"), &id);
	event = expect(SHMCOORD_EVENT_REVOKED, "pool");
	require_id(event, &id);
	require(event->own);
	require_free(sem, 1);
	expect_no_more();
}

TEST(a_lapsed_lock_is_recorded_with_its_token)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_lock *lock = open_lock(segment, "lock");
	uint64_t token = 0;

	listen_to(segment, SHMCOORD_NEXT);
	require_ok(shmcoord_lock_acquire(lock, "a", 0, 1, &token));
	require_ok(shmcoord_lock_acquire(lock, "b", PATIENCE, PATIENCE, NULL));
	require_equal(expect(SHMCOORD_EVENT_LEASE_ENDED, "lock")->token, token);
	expect_no_more();
}

TEST(each_hold_of_the_dead_is_recorded_once)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	make_sem(segment, "pool", 2);
	open_mutex(segment, "guard");
	listen_to(segment, SHMCOORD_NEXT);
	struct child *holder = start_holder((struct request){.name = "pool", .count = 2});
	struct child *owner = start_holder((struct request){.name = "guard", .mutex = true});
	const pid_t pids[] = {holder->pid, owner->pid};
	child_kill(holder);
	require_ok(shmcoord_tick(segment));
	for (uint32_t slots = 0; slots != 3;) {
		const struct shmcoord_event *event = expect(SHMCOORD_EVENT_HOLDER_DIED, "pool");

		require_equal(event->pid, pids[0]);
		slots |= 1U << event->slot;
	}
	child_kill(owner);
	require_ok(shmcoord_tick(segment));
	require_equal(expect(SHMCOORD_EVENT_HOLDER_DIED, "guard")->pid, pids[1]);
	expect_no_more();
}

TEST(tracing_records_waits_and_holds)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	const int64_t start = now();

	listen_to(segment, SHMCOORD_NEXT);
	require_ok(shmcoord_trace(segment, "pool", true));
	require(inspect_object(segment, "pool")->traced);
	const struct shmcoord_id id = take_permit(sem);
	struct child *waiter = start_waiter(segment, (struct request){.name = "pool"});
	outlast(SHMCOORD_MS(3));
	child_stop(waiter);
	require_ok(shmcoord_sem_release(sem, &id));
	const int64_t held = now() - start;
	child_resume(waiter);
	require_ok(child_hear(waiter));

	require_equal(expect(SHMCOORD_EVENT_ACQUIRED, "pool")->value, 0);
	const struct shmcoord_event *event = expect(SHMCOORD_EVENT_RELEASED, "pool");
	require_id(event, &id);
	require_range(event->value, SHMCOORD_MS(3), held);
	event = expect(SHMCOORD_EVENT_ACQUIRED, "pool");
	require_equal(event->pid, waiter->pid);
	require_range(event->value, SHMCOORD_MS(3), now() - start);
	require_ok(shmcoord_trace(segment, "pool", false));
	require_ok(actor_release(waiter));
	expect_no_more();
	require_equal(shmcoord_trace(segment, "nothing", true), -ENOENT);
}

TEST(every_kind_of_grant_is_traced)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 2);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	struct shmcoord_lock *lock = open_lock(segment, "lock");
	static const char *const names[] = {"pool", "pool", "guard", "lock"};
	struct shmcoord_id ids[2];

	for (size_t i = 0; i < COUNT_OF(names); i++)
		require_ok(shmcoord_trace(segment, names[i], true));
	listen_to(segment, SHMCOORD_NEXT);
	const int64_t start = now();
	require_ok(shmcoord_sem_acquire_many(sem, 2, 0, PATIENCE, SHMCOORD_DETACHED, ids));
	require_ok(shmcoord_mutex_acquire(mutex, 0));
	require_ok(shmcoord_lock_acquire(lock, NULL, 0, PATIENCE, NULL));
	require_ok(shmcoord_sem_release_many(sem, 2, ids));
	require_ok(shmcoord_mutex_release(mutex));
	require_ok(shmcoord_lock_release(lock, NULL));
	/* A grant's time may be known only to a millisecond. */
	const int64_t longest = now() - start + SHMCOORD_MS(2);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		require(expect(SHMCOORD_EVENT_ACQUIRED, names[i])->own);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		require_range(expect(SHMCOORD_EVENT_RELEASED, names[i])->value, 1, longest);
	expect_no_more();
}

TEST(a_flood_of_traces_is_counted_and_overwrites_nothing_else)
{
	struct shmcoord *segment = open_segment(0);
	const struct shmcoord_event *event = NULL;
	int64_t seen = 0;

	listen_to(segment, SHMCOORD_NEXT);
	struct shmcoord_mutex *mutex = open_mutex(segment, "guard");
	require_ok(shmcoord_trace(segment, "guard", true));
	for (int i = 0; i < 5000; i++) {
		require_ok(shmcoord_mutex_acquire(mutex, 0));
		require_ok(shmcoord_mutex_release(mutex));
	}
	expect(SHMCOORD_EVENT_CREATED, "guard");
	while (shmcoord_events_read(events, 0, &event) == 1)
		seen++;
	require_range(seen, 500, 9999);
	require_equal(seen + shmcoord_events_lost(events), 10000);
	require_sound(segment);
}

static void grow(void *name)
{
	struct shmcoord_sem *sem = open_sem(open_segment(SHMCOORD_NO_THREAD), name);

	hear_parent();
	for (int i = 0; i < RESIZES; i++)
		require_ok(shmcoord_sem_add_permits(sem, 1));
}

TEST(each_recorder_is_heard_in_order)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	static char names[RECORDERS][2] = {"0", "1", "2"};
	struct child *recorders[RECORDERS];
	int64_t limits[RECORDERS] = {0};
	const struct shmcoord_event *event = NULL;

	for (int i = 0; i < RECORDERS; i++) {
		open_sem(segment, names[i]);
		recorders[i] = child_start(grow, names[i]);
	}
	listen_to(open_segment(SHMCOORD_READ_ONLY), SHMCOORD_NEXT);
	for (int i = 0; i < RECORDERS; i++)
		child_tell(recorders[i], 0);
	for (int i = 0; i < RECORDERS * RESIZES; i++) {
		require_equal(shmcoord_events_read(events, PATIENCE, &event), 1);
		require_equal(event->value, ++limits[event->name[0] - '0']);
	}
	require_ok(shmcoord_destroy(test_segment()));
	require_equal(shmcoord_events_read(events, PATIENCE, &event), -EIDRM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(the_life_of_an_object_is_recorded),
		ENTRY(a_holder_hears_how_its_permit_ended),
		ENTRY(a_lapsed_lock_is_recorded_with_its_token),
		ENTRY(each_hold_of_the_dead_is_recorded_once),
		ENTRY(tracing_records_waits_and_holds),
		ENTRY(every_kind_of_grant_is_traced),
		ENTRY(a_flood_of_traces_is_counted_and_overwrites_nothing_else),
		ENTRY(each_recorder_is_heard_in_order),
	};

	return RUN_TESTS(tests);
}
