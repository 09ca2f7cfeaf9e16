// SPDX-License-Identifier: MIT
#include "waiting/request.h"

// How long running processes may overtake a front.
#define OVERTAKING SC_MS(1)
// A front that waited this long shows that holds are long, and strict order cheap.
#define LONG_WAIT SC_MS(4)
// A mutex is released by a plain store, which a front that is just arming can miss.
#define FIRST_SLEEP SC_MS(1)

// Dozing waiters look once a period, which bounds recovery at 1 s. They all do so at
// the same instants, which spares the machine many wake-ups: fronts first, and the
// others once a front that failed to has stalled.
#define PERIOD SC_MS(850)
#define FOLLOW_UP (SC_GRACE + SC_MS(2))

// Before it queues, a request tries again after these gaps, each twice the last.
// Gaps leave the holder its cache line, where a tight spin would slow it down.
#define SPIN_FIRST 250
#define SPIN_LAST SC_US(8)

static int refusal(struct sc_request *request)
{
	if (sc_queue_deleted(request->queue) || sc_destroyed(request->segment))
		return sc_fail_deleted();
	return request->ops->admit ? request->ops->admit(request) : 0;
}

static int survey(struct sc_request *request, struct sc_survey *out, uint64_t enough,
		  enum sc_probe probe, int64_t now)
{
	*out = (struct sc_survey){
		.now = now, .enough = enough, .probe = probe, .changes_at = SC_NEVER};
	int result = request->ops->survey(request, out);
	// Nobody sweeps a deleted object, so there a hold outlasts its owner.
	return result == -EUCLEAN && sc_queue_deleted(request->queue) ? sc_fail_deleted() : result;
}

static bool gate_closed(const struct sc_request *request)
{
	return (atomic_load(&request->queue->gate) & SC_GATE_CLOSED) != 0;
}

static int try_quickly(struct sc_request *request)
{
	int result = refusal(request);
	if (result < 0)
		return result;
	return gate_closed(request) ? SC_BUSY : request->ops->take(request);
}

// Returns 0 if there is enough for the request after `demand`, else SC_BUSY or an error.
static int left_over(struct sc_request *request, uint64_t demand, int64_t now)
{
	struct sc_survey found;
	int result = survey(request, &found, request->count + demand, SC_PROBE_MARKED, now);
	return result < 0 || found.free >= request->count + demand ? result : SC_BUSY;
}

// The front alone usually wants all that is free, which spares a search for the others.
static int left_by_waiters(struct sc_request *request, int64_t now)
{
	struct shmcoord *segment = request->segment;
	struct sc_member front =
		sc_queue_settle(segment, request->queue, (struct sc_member){0}, now);
	int result = front.waiter ? left_over(request, sc_peek(&front.waiter->count), now) : 0;
	if (result == 0)
		result = left_over(request, sc_queue_demand(segment, request->queue, now), now);
	if (result == SC_BUSY)
		sc_queue_rouse(segment, request->queue);
	return result;
}

// If the kernel has not marked a dead holder, those who never wait for a whole period would
// be shut out for good. So one newcomer in each probes them all.
static enum sc_probe newcomers_probe(const struct sc_request *request, int64_t now)
{
	uint32_t period = (uint32_t)(now / PERIOD + 1);
	if (sc_peek(&request->queue->probed) == period)
		return SC_PROBE_SUSPECTS;
	sc_poke(&request->queue->probed, period);
	return SC_PROBE_ALL;
}

// Clears away the dead and the stalled first. Behind a closed gate, a newcomer may
// still have what is left over after every waiter.
static int try_thoroughly(struct sc_request *request)
{
	struct shmcoord *segment = request->segment;
	struct sc_survey found = {0};
	int64_t now = sc_now(segment);
	int result = refusal(request);
	if (result == 0)
		result =
			survey(request, &found, request->count, newcomers_probe(request, now), now);
	if (result < 0 || found.free < request->count)
		return result < 0 ? result : SC_BUSY;

	if (gate_closed(request)) {
		struct sc_member front =
			sc_queue_settle(segment, request->queue, (struct sc_member){0}, now);
		if (front.waiter)
			(void)sc_reap(segment, sc_waiter_owner(atomic_load(&front.waiter->word)),
				      SC_PROBE_SUSPECTS);
	}
	result = gate_closed(request) ? left_by_waiters(request, now) : 0;
	return result < 0 ? result : request->ops->take(request);
}

int sc_request_try(struct sc_request *request)
{
	int result = try_quickly(request);
	return result == SC_BUSY ? try_thoroughly(request) : result;
}

int sc_request_begin(struct sc_request *request, int64_t wait, uint32_t flags)
{
	struct sc_member *member = &request->member;
	int result = sc_waiter_claim(request->segment, &member->index, &member->waiter);
	if (result < 0)
		return result;
	int64_t now = sc_now(request->segment);
	request->since = now;
	request->deadline = sc_after(now, wait);
	request->alert_until = now + SC_ALERT;
	request->probed_at = now;
	request->wakes = atomic_load(&member->waiter->wake);
	// Relaxed: joining publishes them.
	sc_poke(&member->waiter->since, now);
	sc_poke(&member->waiter->due, now);
	sc_poke(&member->waiter->count, request->count);
	sc_poke(&member->waiter->flags, flags);
	sc_queue_join(request->segment, request->queue, *member);
	return 0;
}

// Changes the gate if we are still its front. Returns the word before, or 0.
static uint64_t change_gate(struct sc_request *request, uint64_t set, uint64_t clear)
{
	for (;;) {
		uint64_t gate = atomic_load(&request->queue->gate);
		if (sc_gate_front(gate) != request->member.index)
			return 0;
		uint64_t changed = (gate | set) & ~clear;
		if (changed == gate || sc_swap64(&request->queue->gate, gate, changed))
			return gate;
	}
}

static int64_t next_period(int64_t now, int64_t phase)
{
	return ((now - phase) / PERIOD + 1) * PERIOD + phase;
}

static int look_as_front(struct sc_request *request, int64_t now)
{
	if (request->front_since == 0)
		request->front_since = now;
	int result = request->ops->take(request);
	if (result != SC_BUSY)
		return result;

	// Arm, then look again: see sc_queue_after_release().
	int64_t closes_at = request->ops->unordered ? SC_NEVER : request->front_since + OVERTAKING;
	uint64_t closing = now >= closes_at ? SC_GATE_CLOSED : 0;
	uint64_t gate = change_gate(request, SC_GATE_ARMED | closing, 0);
	enum sc_probe probe = SC_PROBE_SUSPECTS;
	if (now >= next_period(request->probed_at, 0)) {
		probe = SC_PROBE_ALL;
		request->probed_at = now;
	}
	struct sc_survey found;
	result = survey(request, &found, request->count, probe, now);
	if (result == 0)
		result = found.free >= request->count ? request->ops->take(request) : SC_BUSY;
	if (result != SC_BUSY)
		return result;

	int64_t due = SC_MIN(next_period(now, 0), found.changes_at);
	if (found.suspects || found.free >= request->count ||
	    (request->segment->flags & SHMCOORD_NO_THREAD))
		due = SC_MIN(due, now + SC_ALERT);
	if (now < request->alert_until)
		due = SC_MIN(due, request->alert_until);
	if (!(gate & SC_GATE_ARMED))
		due = SC_MIN(due, now + FIRST_SLEEP);
	if (!((gate | closing) & SC_GATE_CLOSED))
		due = SC_MIN(due, closes_at);
	// It gives notice one look ahead: a releaser that has just found the flag clear may
	// be stopped after its swap.
	bool dozes = due > now + SC_ALERT;
	(void)change_gate(request, dozes ? SC_GATE_DOZING : 0, dozes ? 0 : SC_GATE_DOZING);
	request->due = gate & SC_GATE_DOZING ? due : SC_MIN(due, now + SC_ALERT);
	return SC_BUSY;
}

// Watches that the front does its job. Only the deputy, and those just signalled,
// watch closely: a thousand waiters must not all wake for one event.
static int look_from_behind(struct sc_request *request, struct sc_member front, int64_t now)
{
	struct shmcoord *segment = request->segment;
	bool deputy = sc_queue_volunteer(segment, request->queue, front, request->member, now);
	bool alert = now < request->alert_until;
	int64_t due = request->due;
	if (deputy) {
		struct sc_survey found;
		int result = survey(request, &found, request->count, SC_PROBE_MARKED, now);
		if (result < 0)
			return result;
		due = SC_MIN(due, sc_after(found.changes_at, FOLLOW_UP));
		// The front is saving up for more, or is stopped: only time will tell.
		if (found.free >= request->count) {
			sc_queue_rouse(segment, request->queue);
			due = SC_MIN(due, now + SC_ALERT);
		}
	}
	int64_t front_due = atomic_load(&front.waiter->due);
	if (front_due <= now - (deputy || alert ? 0 : SC_GRACE / 8))
		due = SC_MIN(due, SC_MAX(front_due, now - SC_GRACE) + FOLLOW_UP);
	request->due = due;
	return SC_BUSY;
}

int sc_request_look(struct sc_request *request)
{
	struct sc_waiter *waiter = request->member.waiter;
	// Read before anything else: a later signal then makes the next sleep fail.
	uint32_t wakes = atomic_load(&waiter->wake);
	int64_t now = sc_now(request->segment);
	if (wakes != request->wakes)
		request->alert_until = now + SC_ALERT;
	request->wakes = wakes;
	atomic_store(&waiter->due, now);

	int result = refusal(request);
	if (result < 0 && result != SC_BUSY)
		return result;
	bool aside = result == SC_BUSY;
	if (aside != sc_waiter_aside(waiter))
		atomic_fetch_xor(&waiter->flags, SC_WAITER_ASIDE);

	struct sc_member front =
		sc_queue_settle(request->segment, request->queue, request->member, now);
	if (front.waiter == waiter) {
		result = look_as_front(request, now);
	} else {
		request->front_since = 0;
		request->due = now < request->alert_until ? request->alert_until
							  : next_period(now, FOLLOW_UP);
		result = request->ops->unordered ? request->ops->take(request) : SC_BUSY;
		if (result == SC_BUSY && !aside && front.waiter)
			result = look_from_behind(request, front, now);
	}
	if (result != SC_BUSY)
		return result;
	if (now >= request->deadline)
		return sc_fail_static(ETIMEDOUT, "it was still busy when the wait ran out");
	request->due = SC_MIN(request->due, request->deadline);
	// Periods end at fixed times. The few nanoseconds keep a slow sc_waiter_signal() from
	// taking this sleep for the one that it ended, and making us look stalled.
	atomic_store(&waiter->due, request->due - wakes % 1024);
	// If we were held up during this look, others may have passed us over since we saw the
	// front, counting on another look. The clock is read after the store that ends the stall.
	int64_t later = sc_now(request->segment);
	if (later - now > SC_GRACE)
		request->due = SC_MIN(request->due, later + SC_ALERT);
	return SC_BUSY;
}

void sc_request_end(struct sc_request *request, int result)
{
	int64_t now = sc_now(request->segment);
	bool strict = request->front_since != 0 && now - request->front_since >= LONG_WAIT;
	sc_queue_leave(request->segment, request->queue, request->member, strict);
	request->member = (struct sc_member){0};
	if (request->counters) {
		sc_count(&request->counters->waits, 1);
		sc_count(&request->counters->wait_time, (uint64_t)(now - request->since));
		if (result == -ETIMEDOUT)
			sc_count(&request->counters->timeouts, 1);
	}
}

static int spin(struct sc_request *request, int64_t wait)
{
	int64_t until = sc_now(request->segment);
	int result = SC_BUSY;
	for (int64_t gap = SPIN_FIRST; gap <= SC_MIN(SPIN_LAST, wait); gap *= 2) {
		if (result != SC_BUSY || gate_closed(request))
			break;
		for (until += gap; sc_now(request->segment) < until;)
			sc_cpu_relax();
		result = try_quickly(request);
	}
	return result;
}

static int sleep_until_due(struct sc_request *request)
{
	int result = sc_sleep(request->segment, &request->member.waiter->wake, request->wakes,
			      request->due, SC_FUTEX_ANY);
	if (result == -EINTR && (request->segment->flags & SHMCOORD_INTERRUPTIBLE))
		return sc_fail_static(EINTR, "a signal interrupted the wait");
	return 0;
}

int sc_request_wait(struct sc_request *request, int64_t wait)
{
	int result = try_quickly(request);
	if (result == SC_BUSY && wait > 0)
		result = spin(request, wait);
	if (result == SC_BUSY)
		result = try_thoroughly(request);
	if (result != SC_BUSY)
		return result;
	if (wait <= 0)
		return sc_fail_busy();

	result = sc_request_begin(request, wait, 0);
	if (result < 0)
		return result;
	while ((result = sc_request_look(request)) == SC_BUSY) {
		result = sleep_until_due(request);
		if (result < 0)
			break;
	}
	sc_request_end(request, result);
	return result;
}
