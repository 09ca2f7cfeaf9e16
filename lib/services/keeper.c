// SPDX-License-Identifier: MIT
#include "services/keeper.h"

#include "os/process.h"
#include "services/ticker.h"

// The bell rings when one thread exits, but the lock lasts until the last has. It is
// probed again at growing intervals, until the waiters' own look is sure to take over.
#define FIRST_PROBE SC_US(20)
#define USUAL_EXIT SC_MS(1)
#define PROBING SC_SECOND

// A second death can ring just before we sleep again, and would go unheard.
#define SECOND_LOOK SC_MS(1)

struct sc_keeper {
	struct shmcoord *segment;
	pthread_t thread;
	_Atomic uint32_t armed; // a futex
	_Atomic bool stopping;
	int64_t rung_at;
	struct sc_ticker ticker;
	struct sc_exit_notice notice;
};

static_assert(sizeof(struct sc_keeper) <= sizeof(((struct sc_attachment *)0)->keeper_room), "fits");

static struct sc_keeper *keeper_of(const struct shmcoord *segment)
{
	return (struct sc_keeper *)(void *)segment->attachment->keeper_room;
}

// Returns when to come back.
static int64_t bury_the_marked(const struct sc_keeper *keeper)
{
	unsigned verdicts = sc_reap_all(keeper->segment, SC_PROBE_MARKED);
	int64_t now = sc_now(keeper->segment);
	int64_t waited = now - keeper->rung_at;
	if ((verdicts & 1U << SC_SUSPECT) && waited < PROBING)
		return now + SC_MAX(FIRST_PROBE, waited / (waited < USUAL_EXIT ? 16 : 4));
	return verdicts & 1U << SC_BURIED ? now + SECOND_LOOK : SC_NEVER;
}

static int64_t do_rounds(struct sc_keeper *keeper)
{
	struct shmcoord *segment = keeper->segment;
	if (sc_destroyed(segment))
		sc_segment_drop_name(segment);
	return bury_the_marked(keeper);
}

// Returns whether it slept. Whoever stops or summons us first says so, and then reads our
// classes: it wakes us, or we see that.
static bool sleep_until(struct sc_keeper *keeper, int64_t due)
{
	struct shmcoord *segment = keeper->segment;
	// Only damage makes the bell anything but zero, and it would never let us sleep.
	if (sc_peek(&segment->header->bell) != 0)
		sc_poke(&segment->header->bell, 0);
	atomic_store(&segment->attachment->keeper_classes, keeper->ticker.classes);
	bool sleeps = !atomic_load(&keeper->stopping) && !sc_ticker_summoned(&keeper->ticker);
	if (sleeps &&
	    sc_sleep(segment, &segment->header->bell, 0, due, keeper->ticker.classes) == 0)
		keeper->rung_at = sc_now(segment);
	atomic_store(&segment->attachment->keeper_classes, 0);
	return sleeps;
}

static void *run(void *argument)
{
	struct sc_keeper *keeper = argument;
	struct shmcoord *segment = keeper->segment;
	sc_participant_arm(segment, &keeper->notice);
	atomic_store(&segment->attachment->has_keeper, true);
	atomic_store(&keeper->armed, 1);
	(void)sc_futex_wake(&keeper->armed, 1, SC_FUTEX_ANY);
	sc_thread_prepare("shmcoord keeper");

	keeper->rung_at = -PROBING;
	sc_ticker_init(&keeper->ticker, segment);
	for (bool slept = false; !atomic_load(&keeper->stopping);) {
		int64_t due = do_rounds(keeper);
		sc_ticker_round(&keeper->ticker, slept);
		slept = sleep_until(keeper, SC_MIN(due, keeper->ticker.due));
	}
	atomic_store(&segment->attachment->has_keeper, false);
	// The ring that woke us may have been a death's.
	(void)sc_reap_all(segment, SC_PROBE_MARKED);
	sc_participant_leave(segment);
	sc_exit_notice_disarm(&keeper->notice);
	return NULL;
}

int sc_keeper_start(struct shmcoord *segment)
{
	struct sc_keeper *keeper = keeper_of(segment);
	keeper->segment = segment;
	int result = sc_thread_start(&keeper->thread, run, keeper);
	if (result < 0)
		return result;
	while (!atomic_load(&keeper->armed))
		(void)sc_futex_wait(&keeper->armed, 0, SC_NEVER, SC_FUTEX_ANY);
	return 0;
}

void sc_keeper_stop_and_leave(struct shmcoord *segment)
{
	struct sc_keeper *keeper = keeper_of(segment);
	atomic_store(&keeper->stopping, true);
	// The bell's value never changes, so a keeper on its way to sleep misses a wake-up.
	// Keepers share the bell, so this reaches the others of its class too.
	do {
		uint32_t classes = atomic_load(&segment->attachment->keeper_classes);
		if (classes != 0)
			(void)sc_futex_wake(&segment->header->bell, INT32_MAX, classes);
	} while (!sc_thread_join(keeper->thread, SC_US(500)));
}
