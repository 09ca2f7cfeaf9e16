// SPDX-License-Identifier: MIT
#include "segment/timebase.h"

#include "os/process.h"

// Far beyond any real time or offset, and small enough that sums cannot overflow.
#define PLAUSIBLE (INT64_C(1) << 61)

static int64_t plausible(int64_t time)
{
	return SC_MIN(SC_MAX(time, -PLAUSIBLE), PLAUSIBLE);
}

// Which boot this is, and how far this process's clock is ahead of the host's.
static int locate_clock(uint64_t *boot, int64_t *ahead)
{
	int result = sc_boot_id(boot);
	return result == 0 ? sc_clock_namespace_offset(ahead) : result;
}

// Stores the offset that gives segment time `own_offset` on this process's clock.
static int store_offset(struct sc_timebase *timebase, int64_t own_offset)
{
	uint64_t boot = 0;
	int64_t ahead = 0;
	int result = locate_clock(&boot, &ahead);
	if (result < 0)
		return result;
	atomic_store(&timebase->offset, own_offset + ahead);
	atomic_store(&timebase->boot, boot);
	return 0;
}

int sc_timebase_start(struct sc_timebase *timebase)
{
	// Time starts at one second, so that 0 is always long past.
	atomic_store(&timebase->wall_origin, sc_clock_read(CLOCK_REALTIME) - SC_SECOND);
	atomic_store(&timebase->reached, SC_SECOND);
	return store_offset(timebase, SC_SECOND - sc_clock_read(CLOCK_MONOTONIC));
}

int sc_timebase_adopt(struct shmcoord *segment)
{
	return store_offset(&segment->header->timebase, sc_peek(&segment->clock_offset));
}

int sc_timebase_join(struct shmcoord *segment)
{
	struct sc_timebase *timebase = &segment->header->timebase;
	uint64_t boot = 0;
	int64_t ahead = 0;
	int result = locate_clock(&boot, &ahead);
	if (result < 0)
		return result;

	segment->clock_ahead = ahead;
	// Some containers make up a boot id. A live participant proves that this
	// is the same boot all the same.
	if (atomic_load(&timebase->boot) == boot ||
	    sc_segment_locked(segment, SC_LOCK_LIVES, 0) != 0) {
		int64_t offset = atomic_load(&timebase->offset);
		sc_poke(&segment->clock_offset, plausible(offset) - ahead);
		if (offset != plausible(offset) || sc_now(segment) <= 0)
			return sc_damaged("its clock is wrong");
		return 0;
	}
	int64_t now = sc_clock_read(CLOCK_REALTIME) - plausible(sc_peek(&timebase->wall_origin));
	now = plausible(SC_MAX(now, SC_MAX(sc_peek(&timebase->reached), SC_SECOND)));
	sc_poke(&segment->clock_offset, now - sc_clock_read(CLOCK_MONOTONIC));
	return 1;
}

void sc_timebase_note(struct shmcoord *segment)
{
	struct sc_timebase *timebase = &segment->header->timebase;
	int64_t now = sc_now(segment);
	// The wall clock is read last, so an error makes timers late, never early.
	sc_poke(&timebase->wall_origin, sc_clock_read(CLOCK_REALTIME) - now);
	sc_poke(&timebase->reached, now);
}

bool sc_timebase_foreign(const struct shmcoord *segment)
{
	uint64_t boot = 0;
	return sc_boot_id(&boot) == 0 && atomic_load(&segment->header->timebase.boot) != boot;
}
