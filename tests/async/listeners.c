/* SPDX-License-Identifier: MIT */
/* Listeners: what they hear, what they cannot miss, and how they are removed. */
#include "puppet.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define HEARD_MAX 16
/* Far more events than the segment keeps. */
#define FLOOD 20000

struct ear {
	struct shmcoord_listener *listener;
	struct shmcoord_event events[HEARD_MAX];
	char names[HEARD_MAX][SHMCOORD_NAME_MAX + 1];
	_Atomic int heard;
	int checked;
	void (*then)(struct ear *ear); /* runs at the end of each callback */
};

static struct shmcoord *segment;
static struct shmcoord_sem *sem;

static void arrange(int32_t permits)
{
	segment = open_segment(0);
	sem = make_sem(segment, "pool", permits);
}

static void note(const struct shmcoord_event *event, void *context)
{
	struct ear *ear = context;

	require(ear->heard < HEARD_MAX);
	ear->events[ear->heard] = *event;
	(void)snprintf(ear->names[ear->heard], sizeof(ear->names[0]), "%s", event->name);
	ear->heard++;
	if (ear->then)
		ear->then(ear);
}

static void stop_listening(void *thing)
{
	struct ear *ear = thing;

	shmcoord_listener_remove(ear->listener);
	free(ear);
}

static struct ear *new_ear(void (*then)(struct ear *ear))
{
	struct ear *ear = calloc(1, sizeof(*ear));

	require(ear != NULL);
	ear->then = then;
	defer(stop_listening, ear);
	return ear;
}

static struct ear *listen_to(const char *name, uint64_t types, void (*then)(struct ear *ear))
{
	struct ear *ear = new_ear(then);

	require_ok(shmcoord_listen(segment, name, types, note, ear, &ear->listener));
	return ear;
}

static struct ear *listen_to_permit(const struct shmcoord_id *id)
{
	struct ear *ear = new_ear(NULL);

	require_ok(shmcoord_sem_listen(sem, id, note, ear, &ear->listener));
	return ear;
}

static const struct shmcoord_event *next_heard(struct ear *ear)
{
	await(ear->heard > ear->checked);
	ear->events[ear->checked].name = ear->names[ear->checked];
	return &ear->events[ear->checked++];
}

static const struct shmcoord_event *hear(struct ear *ear, enum shmcoord_event_type type)
{
	const struct shmcoord_event *event = next_heard(ear);

	require_text(shmcoord_event_name(event->type), shmcoord_event_name(type));
	return event;
}

static sem_t turn;

static void await_turn(struct ear *ear)
{
	(void)ear;
	require_ok(TEMP_FAILURE_RETRY(sem_wait(&turn)));
}

static void post_turn(void *thing)
{
	require_ok(sem_post(thing));
}

#define RESIZED SHMCOORD_EVENT_BIT(SHMCOORD_EVENT_RESIZED)

/* Returns once the listeners' thread is stuck in a callback, which it is until let_go(). */
static struct ear *hold_up(void)
{
	struct shmcoord_sem *trigger = open_sem(segment, "trigger");

	require_ok(sem_init(&turn, 0, 0));
	struct ear *ear = listen_to("trigger", RESIZED, await_turn);
	require_ok(shmcoord_sem_add_permits(trigger, 1));
	hear(ear, SHMCOORD_EVENT_RESIZED);
	defer(post_turn, &turn);
	return ear;
}

static void let_go(void)
{
	undo_now(&turn);
}

/* Every event so far has been passed on. */
static void catch_up(void)
{
	hold_up();
	let_go();
}

static void flood(void)
{
	struct shmcoord_sem *noise = open_sem(segment, "noise");

	for (int i = 0; i < FLOOD; i++)
		require_ok(shmcoord_sem_set_permits(noise, i % 2 + 1));
}

TEST(a_listener_follows_its_object_until_it_is_deleted)
{
	arrange(1);
	struct ear *ear = listen_to("pool", SHMCOORD_EVERY_EVENT, NULL);
	hold_up();
	make_sem(segment, "other", 5);
	require_ok(shmcoord_sem_set_permits(sem, 2));
	require_ok(shmcoord_object_rename(segment, "pool", "lake", 0));
	make_sem(segment, "pool", 7);
	require_ok(shmcoord_object_delete(segment, "lake", 0));
	let_go();

	require_equal(hear(ear, SHMCOORD_EVENT_RESIZED)->value, 2);
	require_text(hear(ear, SHMCOORD_EVENT_RENAMED)->name, "lake");
	require_equal(hear(ear, SHMCOORD_EVENT_DELETED)->pid, getpid());
}

TEST(a_listener_hears_only_later_events_of_its_types)
{
	arrange(1);
	hold_up();
	open_mutex(segment, "before");
	struct ear *ear = listen_to(NULL, SHMCOORD_EVENT_BIT(SHMCOORD_EVENT_CREATED), NULL);
	let_go();
	make_sem(segment, "first", 1);
	open_mutex(segment, "second");
	require_text(hear(ear, SHMCOORD_EVENT_CREATED)->name, "first");
	require_equal(hear(ear, SHMCOORD_EVENT_CREATED)->kind, SHMCOORD_KIND_MUTEX);
}

TEST(deaths_and_leases_are_heard_with_nobody_asking)
{
	struct child *holder = puppet_start();
	const pid_t pid = holder->pid;
	struct shmcoord_id id;

	arrange(1);
	puppet_do(holder, TAKE);
	struct ear *ear = listen_to("pool", SHMCOORD_EVERY_EVENT, NULL);
	child_kill(holder);
	require_equal(hear(ear, SHMCOORD_EVENT_HOLDER_DIED)->pid, pid);
	require_ok(shmcoord_sem_acquire(sem, 0, SHMCOORD_MS(2), &id));
	require_ok(memcmp(&hear(ear, SHMCOORD_EVENT_LEASE_ENDED)->id, &id, sizeof(id)));
}

TEST(the_expiry_of_an_object_is_heard)
{
	arrange(1);
	struct ear *ear = listen_to("pool", SHMCOORD_EVERY_EVENT, NULL);
	hold_up();
	struct shmcoord_events *events = NULL;
	const struct shmcoord_event *event = NULL;
	require_ok(shmcoord_events_open(segment, SHMCOORD_NEXT, &events));
	require_equal(shmcoord_object_expire(segment, "pool", SHMCOORD_MS(2), 0), 1);
	require_equal(shmcoord_events_read(events, PATIENCE, &event), 1);
	shmcoord_events_close(events);
	let_go();
	hear(ear, SHMCOORD_EVENT_EXPIRED);
}

TEST(a_holder_hears_once_that_its_permit_is_wanted_and_once_that_it_is_gone)
{
	arrange(2);
	const struct shmcoord_id id = take_permit(sem);
	const struct shmcoord_id other = take_permit(sem);
	struct ear *ear = listen_to_permit(&id);
	require_ok(shmcoord_sem_revoke(sem, &other, SHMCOORD_FORCE));
	require_ok(shmcoord_sem_revoke(sem, &id, 0));
	require_ok(memcmp(&hear(ear, SHMCOORD_EVENT_WANTED)->id, &id, sizeof(id)));
	hear(listen_to_permit(&id), SHMCOORD_EVENT_WANTED);

	hold_up();
	require_ok(shmcoord_sem_revoke(sem, &id, 0));
	require_ok(shmcoord_sem_revoke(sem, &id, SHMCOORD_FORCE));
	require_ok(shmcoord_object_delete(segment, "pool", 0));
	let_go();
	hear(ear, SHMCOORD_EVENT_REVOKED);
	undo_now(sem);
	struct ear *last = listen_to(NULL, SHMCOORD_EVERY_EVENT, NULL);
	open_mutex(segment, "last");
	hear(last, SHMCOORD_EVENT_CREATED);
	require_equal(ear->heard, 2);
}

/* If the thread that ends a lease stalls before it records that, the cause is unknown. */
static void hear_lease_end(struct ear *ear)
{
	const enum shmcoord_event_type type = next_heard(ear)->type;

	require(type == SHMCOORD_EVENT_LEASE_ENDED || type == SHMCOORD_EVENT_ENDED);
}

TEST(a_holder_hears_of_the_end_of_its_lease_and_no_sooner)
{
	arrange(1);
	const struct shmcoord_id id = take_permit(sem);
	struct ear *ear = listen_to_permit(&id);
	const int64_t began = now();
	require_ok(shmcoord_sem_renew(sem, &id, SHMCOORD_MS(30)));
	hear_lease_end(ear);
	require(now() - began >= SHMCOORD_MS(30));
}

TEST(the_owner_of_a_lock_hears_of_its_own_grant_alone)
{
	struct ear *ear = NULL;
	uint64_t old = 0;
	uint64_t token = 0;

	arrange(1);
	struct shmcoord_lock *lock = open_lock(segment, "leader");
	require_ok(shmcoord_lock_acquire(lock, "old", 0, 1, &old));
	require_ok(shmcoord_lock_acquire(lock, "new", PATIENCE, PATIENCE, &token));
	ear = new_ear(NULL);
	require_error(shmcoord_lock_listen(lock, old, note, ear, &ear->listener), -ESTALE, "token");
	require_ok(shmcoord_lock_listen(lock, token, note, ear, &ear->listener));
	hold_up();
	require_equal(ear->heard, 0);
	require_ok(shmcoord_lock_prolong(lock, "new", 1));
	require_ok(shmcoord_lock_acquire(lock, "next", PATIENCE, PATIENCE, NULL));
	let_go();
	hear_lease_end(ear);
	require(ear->events[0].token == token);
}

TEST(an_end_that_nobody_records_is_heard)
{
	arrange(1);
	const struct shmcoord_id id = take_permit(sem);
	struct ear *ear = listen_to_permit(&id);
	require_ok(shmcoord_sem_release(sem, &id));
	const struct shmcoord_event *event = hear(ear, SHMCOORD_EVENT_ENDED);
	require_text(event->name, "pool");
	require_ok(memcmp(&event->id, &id, sizeof(id)));
}

TEST(what_must_not_be_missed_survives_a_flood_of_events)
{
	arrange(2);
	open_mutex(segment, "guard");
	const struct shmcoord_id asked = take_permit(sem);
	const struct shmcoord_id taken = take_permit(sem);
	struct ear *wanted = listen_to_permit(&asked);
	struct ear *ended = listen_to_permit(&taken);
	struct ear *deleted = listen_to("guard", SHMCOORD_EVERY_EVENT, NULL);
	hold_up();
	require_ok(shmcoord_sem_revoke(sem, &asked, 0));
	require_ok(shmcoord_sem_revoke(sem, &taken, SHMCOORD_FORCE));
	require_ok(shmcoord_object_delete(segment, "guard", 0));
	flood();
	let_go();

	hear(wanted, SHMCOORD_EVENT_WANTED);
	hear(ended, SHMCOORD_EVENT_ENDED);
	require_range(hear(deleted, SHMCOORD_EVENT_MISSED)->value, 3, FLOOD + 4);
	require_text(hear(deleted, SHMCOORD_EVENT_DELETED)->name, "guard");
}

TEST(every_listener_hears_that_the_segment_was_destroyed)
{
	arrange(1);
	const struct shmcoord_id id = take_permit(sem);
	struct ear *ears[] = {listen_to_permit(&id), listen_to("pool", SHMCOORD_EVERY_EVENT, NULL),
			      listen_to(NULL, SHMCOORD_EVERY_EVENT, NULL)};
	require_ok(shmcoord_destroy(NULL));
	for (size_t i = 0; i < COUNT_OF(ears); i++)
		hear(ears[i], SHMCOORD_EVENT_DELETED);
}

TEST(a_stuck_callback_delays_no_recovery_and_no_grant)
{
	struct child *holder = puppet_start();
	struct shmcoord_id id;

	arrange(1);
	struct loop *loop = loop_open(segment);
	puppet_do(holder, TAKE);
	hold_up();
	const int64_t request = ask(loop, sem, &id);
	child_kill(holder);
	require_ok(loop_result(loop, request));
	let_go();
}

static _Atomic pid_t remover;
static _Atomic bool removed;

static void *remove_listener(void *listener)
{
	remover = gettid();
	shmcoord_listener_remove(listener);
	removed = true;
	return NULL;
}

TEST(removal_waits_for_a_running_callback)
{
	pthread_t thread;

	arrange(1);
	struct ear *ear = hold_up();
	undo_now(listen_to("pool", SHMCOORD_EVERY_EVENT, NULL)); /* another's does not */
	require_ok(pthread_create(&thread, NULL, remove_listener, ear->listener));
	ear->listener = NULL;
	await(removed || (remover != 0 && process_state(remover) == 'S'));
	require(!removed);
	let_go();
	require_ok(pthread_join(thread, NULL));

	catch_up();
	require_equal(ear->heard, 1);
}

static struct ear *neighbour;

static void remove_self_and_neighbour(struct ear *ear)
{
	shmcoord_listener_remove(ear->listener);
	shmcoord_listener_remove(neighbour->listener);
	ear->listener = neighbour->listener = NULL;
}

TEST(a_callback_may_remove_itself_and_the_next)
{
	arrange(1);
	struct ear *first = listen_to("pool", RESIZED, remove_self_and_neighbour);
	neighbour = new_ear(NULL);
	require_ok(
		shmcoord_listen(segment, "pool", RESIZED, note, neighbour, &neighbour->listener));
	struct ear *last = listen_to("pool", RESIZED, NULL);
	for (int32_t permits = 2; permits < 4; permits++) {
		require_ok(shmcoord_sem_set_permits(sem, permits));
		require_equal(hear(last, SHMCOORD_EVENT_RESIZED)->value, permits);
	}
	require(first->heard == 1 && neighbour->heard == 0);
}

static _Atomic pid_t closer;

static void close_everything(const struct shmcoord_event *event, void *listener)
{
	await_turn(NULL);
	shmcoord_close(segment);
	shmcoord_listener_remove(*(struct shmcoord_listener **)listener);
	require_text(event->name, "guard");
	closer = gettid();
}

TEST(a_callback_may_close_the_segment)
{
	struct shmcoord *other = open_segment(0);
	struct shmcoord_listener *listener = NULL;

	require_ok(sem_init(&turn, 0, 0));
	require_ok(shmcoord_open(NULL, NULL, &segment));
	require_ok(shmcoord_listen(segment, NULL, SHMCOORD_EVERY_EVENT, close_everything, &listener,
				   &listener));
	struct ear *ear = listen_to(NULL, SHMCOORD_EVERY_EVENT, NULL);
	post_turn(&turn);
	open_mutex(other, "guard");
	await(closer != 0 && process_state(closer) == 0);
	require_equal(ear->heard, 0);
	require_equal(inspect(other, NULL)->process_count, 1);
}

static void close_in_turn(struct ear *ear)
{
	await_turn(ear);
	shmcoord_close(segment);
	closer = gettid();
	await_turn(ear);
}

/* The first removal begins before the close, and the second after it. */
TEST(removal_waits_for_a_callback_that_closes_the_segment)
{
	struct shmcoord_sem *trigger = open_sem(open_segment(0), "trigger");
	pthread_t thread;

	for (int early = 1; early >= 0; early--) {
		closer = remover = 0;
		removed = false;
		require_ok(sem_init(&turn, 0, 0));
		require_ok(shmcoord_open(NULL, NULL, &segment));
		struct ear *ear = listen_to("trigger", RESIZED, close_in_turn);
		require_ok(shmcoord_sem_add_permits(trigger, 1));
		hear(ear, SHMCOORD_EVENT_RESIZED);
		if (!early) {
			post_turn(&turn);
			await(closer != 0);
		}
		require_ok(pthread_create(&thread, NULL, remove_listener, ear->listener));
		ear->listener = NULL;
		await(removed || (remover != 0 && process_state(remover) == 'S'));
		const bool too_soon = removed;
		post_turn(&turn);
		post_turn(&turn);
		require_ok(pthread_join(thread, NULL));
		await(closer != 0 && process_state(closer) == 0);
		require(!too_soon);
	}
}

static struct shmcoord_wheel *wheel;
static _Atomic pid_t runner;

static int note_runner(const struct shmcoord_task *task, void *context)
{
	(void)task;
	(void)context;
	runner = gettid();
	return 0;
}

static void start_tasks_during_the_close(struct ear *ear)
{
	(void)ear;
	await(closer != 0 && process_state(closer) == 'S');
	require_ok(shmcoord_wheel_start(wheel, 1));
	await(runner != 0);
}

TEST(closing_ends_the_threads_that_a_last_callback_starts)
{
	closer = 0;
	require_ok(shmcoord_open(NULL, NULL, &segment));
	require_ok(shmcoord_wheel_open(segment, "tasks", 0, NULL, &wheel));
	require_ok(shmcoord_wheel_handle(wheel, "note", note_runner, NULL));
	require_ok(shmcoord_wheel_add(wheel, 0, "note", NULL, 0, NULL));
	struct ear *ear = listen_to("tasks", SHMCOORD_EVERY_EVENT, start_tasks_during_the_close);
	require_ok(shmcoord_object_rename(segment, "tasks", "jobs", 0));
	hear(ear, SHMCOORD_EVENT_RENAMED);
	closer = gettid();
	shmcoord_close(segment);
	await(process_state(runner) == 0);
	shmcoord_wheel_close(wheel);
}

static void count_call(const struct shmcoord_event *event, void *count)
{
	(void)event;
	++*(int *)count;
}

static void *come_and_go(void *unused)
{
	for (int round = 0; round < 200; round++) {
		struct shmcoord_listener *listener = NULL;
		int *count = calloc(1, sizeof(*count));

		require_ok(shmcoord_listen(segment, round % 2 ? "pool" : NULL, RESIZED, count_call,
					   count, &listener));
		require_ok(shmcoord_sem_add_permits(sem, round % 2 ? -1 : 1));
		sched_yield();
		shmcoord_listener_remove(listener);
		free(count); /* a later callback would be a sanitizer's finding */
	}
	return unused;
}

TEST(threads_add_and_remove_listeners_while_events_flow)
{
	pthread_t threads[3];

	arrange(1);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		require_ok(pthread_create(&threads[i], NULL, come_and_go, NULL));
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		require_ok(pthread_join(threads[i], NULL));
	catch_up();
}

TEST(bad_arguments_add_no_listener)
{
	struct shmcoord_listener *listener = NULL;

	arrange(1);
	const struct shmcoord_id id = take_permit(sem);
	require_ok(shmcoord_sem_release(sem, &id));
	require_error(shmcoord_sem_listen(sem, &id, note, NULL, &listener), -ESTALE, "no permit");
	require_error(shmcoord_sem_listen(sem, NULL, note, NULL, &listener), -EINVAL, "NULL");
	require_error(shmcoord_lock_listen(NULL, 1, note, NULL, &listener), -EINVAL, "NULL");
	require_error(shmcoord_listen(segment, "pond", RESIZED, note, NULL, &listener), -ENOENT,
		      "pond");
	require_error(shmcoord_listen(segment, "pool", 0, note, NULL, &listener), -EINVAL,
		      "no type");
	require_error(shmcoord_listen(segment, "pool", RESIZED, NULL, NULL, &listener), -EINVAL,
		      "NULL");
	require_error(shmcoord_listen(open_segment(SHMCOORD_NO_THREAD), NULL, RESIZED, note, NULL,
				      &listener),
		      -ENOTSUP, "SHMCOORD_NO_THREAD");
	require_error(shmcoord_listen(open_segment(SHMCOORD_READ_ONLY), NULL, RESIZED, note, NULL,
				      &listener),
		      -EROFS, "read-only");
	require(listener == NULL);
	shmcoord_listener_remove(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_listener_follows_its_object_until_it_is_deleted),
		ENTRY(a_listener_hears_only_later_events_of_its_types),
		ENTRY(deaths_and_leases_are_heard_with_nobody_asking),
		ENTRY(the_expiry_of_an_object_is_heard),
		ENTRY(a_holder_hears_once_that_its_permit_is_wanted_and_once_that_it_is_gone),
		ENTRY(a_holder_hears_of_the_end_of_its_lease_and_no_sooner),
		ENTRY(the_owner_of_a_lock_hears_of_its_own_grant_alone),
		ENTRY(an_end_that_nobody_records_is_heard),
		ENTRY(what_must_not_be_missed_survives_a_flood_of_events),
		ENTRY(every_listener_hears_that_the_segment_was_destroyed),
		ENTRY(a_stuck_callback_delays_no_recovery_and_no_grant),
		ENTRY(removal_waits_for_a_running_callback),
		ENTRY(a_callback_may_remove_itself_and_the_next),
		ENTRY(a_callback_may_close_the_segment),
		ENTRY(removal_waits_for_a_callback_that_closes_the_segment),
		ENTRY(closing_ends_the_threads_that_a_last_callback_starts),
		ENTRY(threads_add_and_remove_listeners_while_events_flow),
		ENTRY(bad_arguments_add_no_listener),
	};
	return RUN_TESTS(tests);
}
