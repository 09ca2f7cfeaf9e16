// SPDX-License-Identifier: MIT
// The lease wheel's memory, and telling it of a deadline without a lock.
//
// Each object has one alarm, for the earlier of its queue's deadline and its own expiry.
// Those two are the truth. Whoever brings one forward marks the object's group, and the
// next to advance the wheel (services/expiry.c) sets that group's alarms again.
#ifndef SC_OBJECTS_ALARM_H
#define SC_OBJECTS_ALARM_H

#include "objects/object.h"
#include "participants/seats.h"
#include "wheel/wheel.h"

#define SC_ALARM_GROUP 16U
#define SC_LEASE_WHEEL_BITS 6U

// All zeroes is an alarm that is not set.
struct sc_alarm {
	struct sc_timer timer; // under the wheel's latch; `due` is 0 unless it is on the wheel
	// The earliest time that it has been told, less SC_NEVER. It stands in for a deadline
	// that a stopped process has yet to store.
	_Atomic int64_t told;
	_Atomic int64_t rests_until; // it does not go off before this
};

static_assert(sizeof(struct sc_alarm) == 32, "the layout is the format");

struct sc_leases {
	struct sc_seats seats;
	struct sc_latch latch; // only ever tried: nobody waits for it
	// Less SC_NEVER: unless groups are marked or the latch is held, nothing is due before it.
	_Atomic int64_t next;
	alignas(SC_CACHE_LINE) _Atomic uint64_t marks[SHMCOORD_OBJECTS_MAX / SC_ALARM_GROUP / 64];
	uint64_t wheel[SC_WHEEL_SIZE(SC_LEASE_TICK_SHIFT, SC_LEASE_WHEEL_BITS) / 8];
};

static_assert(sizeof(struct sc_leases) <= sizeof(((struct sc_header *)0)->leases_room), "fits");

static inline struct sc_leases *sc_leases(const struct shmcoord *segment)
{
	return (struct sc_leases *)(void *)segment->header->leases_room;
}

static inline struct sc_alarm *sc_alarm_at(struct shmcoord *segment, uint32_t object)
{
	return sc_table_at(segment, SC_TABLE_ALARMS, object);
}

static inline void sc_alarm_mark(struct shmcoord *segment, uint32_t object)
{
	uint32_t group = object / SC_ALARM_GROUP;
	atomic_fetch_or(&sc_leases(segment)->marks[group / 64], UINT64_C(1) << group % 64);
}

// Sees to it that the object is looked at once `time` has come. Call it before storing that
// time, in case we are stopped afterwards.
static inline void sc_alarm_tell(const struct sc_ref *ref, int64_t time)
{
	struct sc_alarm *alarm = sc_alarm_at(ref->segment, ref->index);
	if (!alarm || time == SC_NEVER)
		return;
	(void)sc_lower_time(&alarm->told, SC_MAX(time, 1) - SC_NEVER);
	sc_alarm_mark(ref->segment, ref->index);
	sc_summon(ref->segment, SC_MAX(time, sc_peek(&alarm->rests_until)));
}

// Call this after storing it, in case the alarm has gone off in between.
static inline void sc_alarm_remind(const struct sc_ref *ref, int64_t time)
{
	const struct sc_alarm *alarm = sc_alarm_at(ref->segment, ref->index);
	if (alarm && sc_after(atomic_load(&alarm->told), SC_NEVER) > time)
		sc_alarm_tell(ref, time);
}

#endif
