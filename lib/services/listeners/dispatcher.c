// SPDX-License-Identifier: MIT
#include "services/listeners/dispatcher.h"

#include "events/reader.h"
#include "os/process.h"
#include "services/service.h"

#include <stdlib.h>
#include <unistd.h>

// Listeners are chained by their object. Chain 0 has those that hear every object.
#define CHAINS 1024U

TAILQ_HEAD(chain, shmcoord_listener);

struct sc_dispatcher {
	struct sc_service service;
	struct shmcoord *segment;
	pthread_t thread;
	pid_t process;

	// Guards the rest. The thread drops it to sleep, and to run a callback, after which
	// that listener may have been freed and the segment closed.
	pthread_mutex_t lock;
	pthread_cond_t returned;
	const struct shmcoord_listener *running;
	struct shmcoord_listener *upcoming; // the next of the chain that is being walked
	_Atomic bool stopping;
	// The thread, and each listener: a removal may be waiting for a callback that closes.
	uint32_t users;

	// NULL while nobody listens, and once it has failed. Only the thread reads or closes it.
	struct shmcoord_events *events;
	int64_t lost;
	_Atomic uint32_t changes; // a futex, to sleep on without a reader
	int64_t sleeps_until;     // 0 while it is awake

	struct sc_agenda agenda; // has every listener
	struct chain chains[CHAINS];
};

static struct chain *chain_of(struct sc_dispatcher *dispatcher, uint64_t object)
{
	return &dispatcher->chains[object == 0 ? 0 : object % (CHAINS - 1) + 1];
}

static void call(struct sc_dispatcher *dispatcher, const struct shmcoord_listener *listener,
		 const struct shmcoord_event *event)
{
	void (*callback)(const struct shmcoord_event *, void *) = listener->callback;
	void *context = listener->context;
	dispatcher->running = listener;
	(void)pthread_mutex_unlock(&dispatcher->lock);
	callback(event, context);
	(void)pthread_mutex_lock(&dispatcher->lock);
	dispatcher->running = NULL;
	(void)pthread_cond_broadcast(&dispatcher->returned);
}

static void make_up(struct sc_dispatcher *dispatcher, const struct shmcoord_listener *listener,
		    enum shmcoord_event_type type, int64_t value)
{
	char name[sizeof(listener->name)];
	(void)sc_racy_text(name, listener->name, sizeof(name));
	struct shmcoord_event event = listener->subject;
	event.number = sc_events_next_number(dispatcher->segment);
	event.time = sc_clock_read(CLOCK_REALTIME);
	event.type = type;
	event.name = name;
	event.value = value;
	event.command = "";
	call(dispatcher, listener, &event);
}

// Steps through a chain from which callbacks may remove any listener.
static struct shmcoord_listener *step(struct sc_dispatcher *dispatcher)
{
	struct shmcoord_listener *listener = dispatcher->stopping ? NULL : dispatcher->upcoming;
	dispatcher->upcoming = listener ? TAILQ_NEXT(listener, link) : NULL;
	return listener;
}

static void tell(struct sc_dispatcher *dispatcher, uint64_t object,
		 const struct shmcoord_event *event)
{
	dispatcher->upcoming = TAILQ_FIRST(chain_of(dispatcher, object));
	for (struct shmcoord_listener *listener; (listener = step(dispatcher));) {
		if (listener->subject.object != object)
			continue;
		struct shmcoord_event told = *event;
		told.type = sc_listener_hear(listener, event);
		if (told.type != 0)
			call(dispatcher, listener, &told);
	}
}

// Each looks for itself, as any of those events may have been its last.
static void tell_of_loss(struct sc_dispatcher *dispatcher, int64_t count)
{
	for (uint32_t chain = 0; chain < CHAINS; chain++) {
		dispatcher->upcoming = TAILQ_FIRST(&dispatcher->chains[chain]);
		for (struct shmcoord_listener *listener; (listener = step(dispatcher));) {
			sc_agenda_set(&dispatcher->agenda, &listener->reminder, 0);
			if (count != 0 && !listener->handle && !listener->finished &&
			    (listener->types & SHMCOORD_EVENT_BIT(SHMCOORD_EVENT_MISSED)))
				make_up(dispatcher, listener, SHMCOORD_EVENT_MISSED, count);
		}
	}
}

static void close_reader(struct sc_dispatcher *dispatcher)
{
	shmcoord_events_close(dispatcher->events);
	dispatcher->events = NULL;
}

// Passes on one event. Returns whether there was one with a number below `horizon`.
static bool pass_on(struct sc_dispatcher *dispatcher, int64_t wait, uint64_t horizon)
{
	struct shmcoord_events *events = dispatcher->events;
	const struct shmcoord_event *event = NULL;
	(void)pthread_mutex_unlock(&dispatcher->lock);
	int result = shmcoord_events_read(events, wait, &event);
	(void)pthread_mutex_lock(&dispatcher->lock);
	dispatcher->sleeps_until = 0;

	int64_t newly_lost = shmcoord_events_lost(events) - dispatcher->lost;
	dispatcher->lost += newly_lost;
	bool failed = result < 0 && result != -EINTR;
	if (failed)
		close_reader(dispatcher);
	if (failed || newly_lost != 0)
		tell_of_loss(dispatcher, newly_lost);
	if (result != 1)
		return false;
	if (event->object != 0)
		tell(dispatcher, event->object, event);
	tell(dispatcher, 0, event);
	return event->number < horizon;
}

// It ends however fast events come.
static void do_round(struct sc_dispatcher *dispatcher)
{
	int64_t now = sc_now(dispatcher->segment);
	uint64_t horizon = sc_events_next_number(dispatcher->segment);
	while (!dispatcher->stopping && dispatcher->events && pass_on(dispatcher, 0, horizon))
		;
	for (struct sc_agenda_item first;
	     !dispatcher->stopping && (first = sc_agenda_first(&dispatcher->agenda)).due <= now;) {
		struct shmcoord_listener *listener =
			SC_CONTAINER(first.reminder, struct shmcoord_listener, reminder);
		enum shmcoord_event_type type = sc_listener_look(listener, now, &first.due);
		sc_agenda_set(&dispatcher->agenda, first.reminder, first.due);
		if (type != 0)
			make_up(dispatcher, listener, type, 0);
	}
}

static void rest(struct sc_dispatcher *dispatcher)
{
	int64_t due = dispatcher->sleeps_until = sc_agenda_first(&dispatcher->agenda).due;
	if (due == SC_NEVER)
		close_reader(dispatcher);
	if (dispatcher->events) {
		(void)pass_on(dispatcher, due - sc_now(dispatcher->segment), 0);
		return;
	}
	uint32_t changes = atomic_load(&dispatcher->changes);
	(void)pthread_mutex_unlock(&dispatcher->lock);
	(void)sc_sleep(dispatcher->segment, &dispatcher->changes, changes, due, SC_FUTEX_ANY);
	(void)pthread_mutex_lock(&dispatcher->lock);
	dispatcher->sleeps_until = 0;
}

// Drops the lock, and the last user frees it.
static void leave(struct sc_dispatcher *dispatcher)
{
	bool last = --dispatcher->users == 0;
	(void)pthread_mutex_unlock(&dispatcher->lock);
	if (!last)
		return;
	sc_agenda_free(&dispatcher->agenda);
	(void)pthread_cond_destroy(&dispatcher->returned);
	free(dispatcher);
}

static void *run(void *argument)
{
	struct sc_dispatcher *dispatcher = argument;
	sc_thread_prepare("shmcoord listen");
	(void)pthread_mutex_lock(&dispatcher->lock);
	while (!dispatcher->stopping) {
		do_round(dispatcher);
		if (!dispatcher->stopping)
			rest(dispatcher);
	}
	close_reader(dispatcher);
	leave(dispatcher);
	return NULL;
}

// A nudge wakes every reader of the segment's events, so it is kept for when it is needed.
static void rouse(struct sc_dispatcher *dispatcher)
{
	if (dispatcher->sleeps_until == 0)
		return;
	dispatcher->sleeps_until = 0;
	if (dispatcher->events)
		sc_events_nudge(dispatcher->events);
	atomic_fetch_add(&dispatcher->changes, 1);
	(void)sc_futex_wake(&dispatcher->changes, 1, SC_FUTEX_ANY);
}

static void stop(struct sc_service *service)
{
	struct sc_dispatcher *dispatcher = SC_CONTAINER(service, struct sc_dispatcher, service);
	pthread_t thread = dispatcher->thread;
	(void)pthread_mutex_lock(&dispatcher->lock);
	dispatcher->stopping = true;
	rouse(dispatcher);
	(void)pthread_mutex_unlock(&dispatcher->lock);
	if (pthread_equal(pthread_self(), thread))
		(void)pthread_detach(thread);
	else
		(void)pthread_join(thread, NULL);
}

static int create(struct shmcoord *segment, struct sc_service **out)
{
	struct sc_dispatcher *dispatcher = malloc(sizeof(*dispatcher));
	if (!dispatcher)
		return sc_no_memory();
	*dispatcher = (struct sc_dispatcher){.service.stop = stop,
					     .segment = segment,
					     .process = getpid(),
					     .users = 1,
					     .lock = PTHREAD_MUTEX_INITIALIZER,
					     .returned = PTHREAD_COND_INITIALIZER};
	for (uint32_t chain = 0; chain < CHAINS; chain++)
		TAILQ_INIT(&dispatcher->chains[chain]);
	int result = sc_thread_start(&dispatcher->thread, run, dispatcher);
	if (result < 0)
		free(dispatcher);
	else
		*out = &dispatcher->service;
	return result;
}

// The reader comes first, then the number, then the look: whatever that misses is an event for us.
static int enrol(struct sc_dispatcher *dispatcher, struct shmcoord_listener *listener)
{
	bool unread = !dispatcher->events;
	int result = sc_agenda_reserve(&dispatcher->agenda);
	if (result == 0 && unread) {
		dispatcher->lost = 0;
		result = shmcoord_events_open(dispatcher->segment, SHMCOORD_NEXT,
					      &dispatcher->events);
		rouse(dispatcher);
	}
	listener->first_event = sc_events_next_number(dispatcher->segment);
	int64_t due = 0;
	if (result == 0)
		result = sc_listener_begin(listener, &due);
	if (result < 0)
		return result;
	dispatcher->users++;
	listener->dispatcher = dispatcher;
	listener->tag = atomic_load(&dispatcher->segment->attachment->tag);
	TAILQ_INSERT_TAIL(chain_of(dispatcher, listener->subject.object), listener, link);
	sc_agenda_set(&dispatcher->agenda, &listener->reminder, due);
	if (due < dispatcher->sleeps_until)
		rouse(dispatcher);
	return 0;
}

int sc_dispatcher_add(struct shmcoord_listener *listener, struct shmcoord_listener **out)
{
	struct sc_service *service = NULL;
	int result = sc_service_obtain(listener->segment, SC_SERVICE_LISTENERS, "listeners", create,
				       &service);
	if (result < 0)
		return result;
	struct sc_dispatcher *dispatcher = SC_CONTAINER(service, struct sc_dispatcher, service);
	(void)pthread_mutex_lock(&dispatcher->lock);
	result = enrol(dispatcher, listener);
	if (result == 0)
		*out = listener;
	(void)pthread_mutex_unlock(&dispatcher->lock);
	return result;
}

// A close changes the tag too, but stops the dispatcher first.
static bool inherited(const struct shmcoord_listener *listener)
{
	return listener->tag != atomic_load(&listener->segment->attachment->tag) &&
	       !(listener->dispatcher->stopping && listener->dispatcher->process == getpid());
}

void sc_dispatcher_remove(struct shmcoord_listener *listener)
{
	// A forked child lacks the thread, which may have had the lock.
	struct sc_dispatcher *dispatcher = listener->dispatcher;
	if (!dispatcher || inherited(listener))
		return;
	(void)pthread_mutex_lock(&dispatcher->lock);
	if (dispatcher->upcoming == listener)
		dispatcher->upcoming = TAILQ_NEXT(listener, link);
	TAILQ_REMOVE(chain_of(dispatcher, listener->subject.object), listener, link);
	sc_agenda_clear(&dispatcher->agenda, &listener->reminder);
	while (dispatcher->running == listener &&
	       !pthread_equal(pthread_self(), dispatcher->thread))
		(void)pthread_cond_wait(&dispatcher->returned, &dispatcher->lock);
	// Another listener may be given the same address.
	if (dispatcher->running == listener)
		dispatcher->running = NULL;
	leave(dispatcher);
}
