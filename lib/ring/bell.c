// SPDX-License-Identifier: MIT
#include "ring/bell.h"

#define RINGS_PER_TICK 4U
#define ASKED 0x100U
#define ASKED_FROM_QUEUE 0x200U

#define FIRST_NAP SC_US(100)
#define PERIOD SC_MS(850)

// Each poll takes a cache line from the writer, so they grow further apart.
#define SPIN_FIRST 500
#define SPIN_LAST SC_US(16)

static void wake_sleepers(struct sc_bell *bell)
{
	atomic_fetch_add(&bell->rung, 1);
	(void)sc_futex_wake(&bell->rung, INT32_MAX, SC_FUTEX_ANY);
}

// Whoever lessens what is owed wakes everyone afterwards, so they all judge it anew.
void sc_bell_pay(struct shmcoord *segment, struct sc_bell *bell, int64_t time)
{
	uint32_t left = sc_peek(&bell->owed) % ASKED;
	bool ticked = atomic_exchange(&bell->tick, time) != time;
	if (ticked) {
		left = RINGS_PER_TICK;
		sc_poke(&bell->used_at, sc_now(segment));
	}
	uint32_t owed = atomic_exchange(&bell->owed, left > 0 ? left - 1 : 0);
	wake_sleepers(bell);
	// A writer that took the flag before us may be stopped.
	if (ticked || (owed & ASKED_FROM_QUEUE))
		sc_queue_wake_all(segment, &bell->queue);
}

void sc_bell_ring(struct shmcoord *segment, struct sc_bell *bell)
{
	wake_sleepers(bell);
	sc_queue_wake_all(segment, &bell->queue);
}

int64_t sc_bell_next_period(int64_t now)
{
	return (now / PERIOD + 1) * PERIOD;
}

// Returns whether the next writer to take its lock will ring.
static bool ask(struct sc_vigil *vigil, bool queued)
{
	struct sc_bell *bell = vigil->bell;
	if (sc_read_only(vigil->segment))
		return atomic_load(&bell->owed) != 0 || atomic_load(&bell->tick) != sc_bell_time();
	atomic_fetch_or(&bell->owed, queued ? ASKED_FROM_QUEUE : ASKED);
	return true;
}

static int look(struct sc_vigil *vigil, bool queued)
{
	// Read before anything else: a later ring then makes the next sleep fail.
	vigil->rung = atomic_load(&vigil->bell->rung);
	bool sure = ask(vigil, queued) && !vigil->writing(vigil);
	int result = vigil->poll(vigil);
	if (result != SC_BUSY)
		return result;
	int64_t now = sc_now(vigil->segment);
	vigil->nap = sure ? 0 : SC_MIN(SC_MAX(2 * vigil->nap, FIRST_NAP), PERIOD);
	vigil->due = sure ? sc_bell_next_period(now) : now + vigil->nap;
	return SC_BUSY;
}

int sc_vigil_look(struct sc_vigil *vigil, struct sc_request *request)
{
	request->wakes = atomic_load(&request->member.waiter->wake);
	int result = look(vigil, true);
	if (result != SC_BUSY)
		return result;
	request->due = SC_MIN(vigil->due, request->deadline);
	atomic_store(&request->member.waiter->due, request->due);
	return sc_now(vigil->segment) >= request->deadline ? -ETIMEDOUT : SC_BUSY;
}

static int spin(struct sc_vigil *vigil, int64_t until, int64_t wait)
{
	int result = SC_BUSY;
	for (int64_t gap = SPIN_FIRST; result == SC_BUSY && gap <= SC_MIN(SPIN_LAST, wait);
	     gap *= 2) {
		for (until += gap; sc_now(vigil->segment) < until;)
			sc_cpu_relax();
		result = vigil->poll(vigil);
	}
	return result;
}

int sc_vigil_keep(struct sc_vigil *vigil, int64_t wait)
{
	int result = vigil->poll(vigil);
	if (result != SC_BUSY || wait <= 0)
		return result;
	struct shmcoord *segment = vigil->segment;
	int64_t start = sc_now(segment);
	int64_t deadline = sc_after(start, wait);
	vigil->nap = 0;
	result = spin(vigil, start, wait);
	while (result == SC_BUSY && sc_now(segment) < deadline &&
	       (result = look(vigil, false)) == SC_BUSY) {
		if (sc_sleep(segment, &vigil->bell->rung, vigil->rung, SC_MIN(vigil->due, deadline),
			     SC_FUTEX_ANY) == -EINTR &&
		    (segment->flags & SHMCOORD_INTERRUPTIBLE))
			return sc_fail_static(EINTR, "a signal interrupted the wait");
		// Without asking, which would cost the writer another ring.
		result = vigil->poll(vigil);
		if (sc_peek(&vigil->bell->rung) != vigil->rung)
			vigil->nap = 0;
	}
	return result;
}
