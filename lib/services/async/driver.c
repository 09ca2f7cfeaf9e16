// SPDX-License-Identifier: MIT
#include "services/async/driver.h"

#include "os/process.h"
#include "services/async/mailbox.h"

static uint32_t record_of(const struct sc_call *call)
{
	return call->request->member.index - 1;
}

static void finish(struct sc_driver *driver, struct sc_call *call, int result)
{
	uint32_t record = record_of(call);
	driver->owned[record / 64] &= ~(UINT64_C(1) << record % 64);
	driver->calls[record] = NULL;
	sc_agenda_clear(&driver->agenda, &call->reminder);
	sc_request_end(call->request, result);
	sc_mailbox_post(call->mailbox, call, result);
}

static void look(struct sc_driver *driver, struct sc_call *call)
{
	int result = call->ops->look ? call->ops->look(call) : sc_request_look(call->request);
	if (result == SC_BUSY)
		sc_agenda_set(&driver->agenda, &call->reminder, call->request->due);
	else
		finish(driver, call, result);
}

// Tells signallers, who do not find us in the futex, that we are not stopped.
static int64_t show_awake(struct sc_driver *driver)
{
	int64_t now = sc_now(driver->segment);
	sc_poke(&driver->self->awake_at, now);
	return now;
}

// A bit is cleared before the look, so a signal during the look brings another.
static void look_at_word(struct sc_driver *driver, uint32_t word)
{
	uint64_t bits = driver->owned[word] & atomic_load(&driver->signals[word]);
	if (bits != 0)
		atomic_fetch_and(&driver->signals[word], ~bits);
	for (; bits != 0; bits &= bits - 1) {
		look(driver, driver->calls[word * 64 + (uint32_t)__builtin_ctzll(bits)]);
		(void)show_awake(driver);
	}
}

static void look_at_signalled(struct sc_driver *driver)
{
	if (atomic_load(&driver->self->woken) == 0)
		return;
	for (uint64_t groups = atomic_exchange(&driver->self->woken, 0); groups != 0;
	     groups &= groups - 1) {
		uint32_t first = (uint32_t)__builtin_ctzll(groups) * SC_SIGNAL_GROUP;
		for (uint32_t word = first; word < first + SC_SIGNAL_GROUP; word++)
			look_at_word(driver, word);
	}
}

// Takes one reminder at a time, so that a grant does not wait while thousands doze off again.
// Returns when to come back, or 0 for at once.
static int64_t do_round(struct sc_driver *driver)
{
	look_at_signalled(driver);
	struct sc_agenda_item first = sc_agenda_first(&driver->agenda);
	if (!first.reminder || first.due > show_awake(driver))
		return first.due;
	look(driver, SC_CONTAINER(first.reminder, struct sc_call, reminder));
	return 0;
}

static void *run(void *argument)
{
	struct sc_driver *driver = argument;
	sc_thread_prepare("shmcoord async");
	for (bool stopping = false; !stopping;) {
		// Read before the round: a later signal then makes the sleep fail.
		uint32_t wakes = atomic_load(&driver->self->wake);
		(void)pthread_mutex_lock(&driver->lock);
		int64_t due = driver->sleeps_until = do_round(driver);
		stopping = driver->stopping;
		(void)pthread_mutex_unlock(&driver->lock);
		if (due != 0 && !stopping && atomic_load(&driver->self->wake) == wakes) {
			sc_poke(&driver->self->awake_at, 0);
			(void)sc_sleep(driver->segment, &driver->self->wake, wakes, due,
				       SC_FUTEX_ANY);
		}
	}
	return NULL;
}

static int start(struct sc_driver *driver)
{
	void *signals = NULL;
	int result = sc_table_provide(driver->segment, SC_TABLE_SIGNALS, 0, &signals);
	if (result < 0)
		return result;
	driver->signals = signals;
	driver->self = sc_participant_at(driver->segment, sc_self(driver->segment));
	if (!driver->self)
		return sc_damaged("a participant has no record");
	result = sc_thread_start(&driver->thread, run, driver);
	if (result < 0)
		driver->self = NULL;
	return result;
}

static void wake(struct sc_driver *driver)
{
	atomic_fetch_add(&driver->self->wake, 1);
	(void)sc_futex_wake(&driver->self->wake, 1, SC_FUTEX_ANY);
}

// The caller takes the first look, so the thread sleeps on unless its next reminder has changed.
int sc_driver_add(struct sc_driver *driver, struct sc_call *call, int64_t wait)
{
	(void)pthread_mutex_lock(&driver->lock);
	int result = driver->self ? 0 : start(driver);
	if (result == 0)
		result = sc_agenda_reserve(&driver->agenda);
	if (result == 0)
		result = sc_request_begin(call->request, wait,
					  SC_WAITER_ASYNC | call->ops->waiter_flags);
	if (result == 0 && driver->calls[record_of(call)])
		result = sc_damaged("a waiter's record was freed under it");
	if (result == 0) {
		uint32_t record = record_of(call);
		driver->owned[record / 64] |= UINT64_C(1) << record % 64;
		driver->calls[record] = call;
		look(driver, call);
	}
	bool sooner = sc_agenda_first(&driver->agenda).due < driver->sleeps_until;
	if (sooner)
		driver->sleeps_until = 0;
	(void)pthread_mutex_unlock(&driver->lock);
	if (sooner)
		wake(driver);
	return result;
}

void sc_driver_withdraw(struct sc_driver *driver, struct sc_call *call)
{
	(void)pthread_mutex_lock(&driver->lock);
	if (sc_peek(&call->result) == SC_BUSY)
		finish(driver, call, -ECANCELED);
	(void)pthread_mutex_unlock(&driver->lock);
}

void sc_driver_quiesce(struct sc_driver *driver)
{
	(void)pthread_mutex_lock(&driver->lock);
	(void)pthread_mutex_unlock(&driver->lock);
}

void sc_driver_stop(struct sc_driver *driver)
{
	if (!driver->self)
		return;
	(void)pthread_mutex_lock(&driver->lock);
	driver->stopping = true;
	(void)pthread_mutex_unlock(&driver->lock);
	wake(driver);
	(void)pthread_join(driver->thread, NULL);
	sc_agenda_free(&driver->agenda);
}
