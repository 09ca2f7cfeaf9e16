// SPDX-License-Identifier: MIT
#include "services/expiry.h"

#include "objects/lifecycle.h"
#include "objects/pins.h"
#include "objects/report.h"

// An object that takes longer than this to expire gets a tenth of a processor at most.
#define LONG_SCAN SC_US(250)
#define REST_FACTOR 9
// Likewise for searching every object, while the wheel's latch is held.
#define REST_PER_OBJECT 200

static struct sc_timer *timer_at(void *segment, uint32_t index)
{
	struct sc_alarm *alarm = sc_alarm_at(segment, index - 1);
	return alarm ? &alarm->timer : NULL;
}

static struct sc_timers timers_of(struct shmcoord *segment)
{
	return (struct sc_timers){timer_at, segment, SHMCOORD_OBJECTS_MAX};
}

static struct sc_wheel wheel_of(const struct shmcoord *segment)
{
	return sc_wheel_at(sc_leases(segment)->wheel, SC_LEASE_TICK_SHIFT, SC_LEASE_WHEEL_BITS);
}

static int64_t lease_deadline(const struct sc_ref *ref)
{
	const struct sc_kind *kind = sc_kind_of(ref);
	return kind && kind->expire ? atomic_load(&sc_object_queue(ref)->deadline) : SC_NEVER;
}

// It needs no pin, as it only reads the record.
static int64_t deadline_of(const struct sc_ref *ref)
{
	if (sc_object_life(ref->state) != SC_OBJECT_LIVE)
		return SC_NEVER;
	int64_t lease = lease_deadline(ref);
	int64_t expiry = atomic_load(&ref->object->expires_at);
	return SC_MIN(lease, expiry);
}

// When an object's alarm is to go off; never 0.
static int64_t due_of(struct shmcoord *segment, uint32_t object, const struct sc_alarm *alarm)
{
	struct sc_ref ref;
	int64_t told = sc_after(atomic_load(&alarm->told), SC_NEVER);
	int64_t deadline = sc_ref_at(segment, object, &ref) ? deadline_of(&ref) : SC_NEVER;
	int64_t rest = sc_peek(&alarm->rests_until);
	return SC_MAX(SC_MIN(told, deadline), SC_MAX(rest, 1));
}

// Returns the processor time that it took.
static int64_t end_leases(const struct sc_ref *ref, int64_t now)
{
	const struct sc_kind *kind = sc_kind_of(ref);
	if (!kind || lease_deadline(ref) > now || sc_pin(ref) < 0)
		return 0;
	int64_t start = sc_clock_read(CLOCK_THREAD_CPUTIME_ID);
	kind->expire(ref, now);
	int64_t cost = sc_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	sc_object_put(ref, NULL);
	return cost;
}

static void end_object(const struct sc_ref *ref, int64_t now)
{
	if (atomic_load(&ref->object->expires_at) > now)
		return;
	struct shmcoord *segment = ref->segment;
	uint32_t holder = sc_owner(sc_hold_read(&sc_catalogue(segment)->latch.hold));
	if (holder != 0)
		(void)sc_reap(segment, holder, SC_PROBE_SUSPECTS);
	if (!sc_structure_try_lock(segment))
		return;
	if (sc_ref_current(ref) && atomic_load(&ref->object->expires_at) <= now)
		sc_object_delete(ref);
	sc_structure_unlock(segment);
}

// Any number of processes may do this at once: one swap or one latch ends each thing.
static void serve(struct shmcoord *segment, uint32_t object, struct sc_alarm *alarm)
{
	int64_t now = sc_now(segment);
	int64_t told = atomic_load(&alarm->told);
	if (told > 0 || told <= now - SC_NEVER)
		atomic_compare_exchange_strong(&alarm->told, &told, 0);
	struct sc_ref ref;
	if (!sc_ref_at(segment, object, &ref) || deadline_of(&ref) > now)
		return;
	int64_t cost = end_leases(&ref, now);
	end_object(&ref, now);
	int64_t rest = cost > LONG_SCAN ? cost * REST_FACTOR : 0;
	// The structure latch was busy. The longer it stays so, the less we try.
	int64_t deadline = sc_ref_at(segment, object, &ref) ? deadline_of(&ref) : SC_NEVER;
	if (deadline <= now)
		rest += SC_MIN(sc_since(deadline, now) + SC_LEASE_TICK, SC_SECOND);
	if (rest > 0)
		sc_poke(&alarm->rests_until, sc_now(segment) + rest);
}

// For when another has the latch, and may be stopped. It leaves the wheel and the marks alone.
static int64_t search_objects(struct shmcoord *segment, int64_t now)
{
	int64_t next = SC_NEVER;
	uint32_t count = sc_object_count(segment);
	for (uint32_t object = 0; object < count; object++) {
		struct sc_alarm *alarm = sc_alarm_at(segment, object);
		if (alarm && due_of(segment, object, alarm) <= now)
			serve(segment, object, alarm);
		int64_t due = alarm ? due_of(segment, object, alarm) : SC_NEVER;
		next = SC_MIN(next, due);
	}
	return SC_MAX(next, now + (int64_t)count * REST_PER_OBJECT);
}

static bool set_alarm(struct shmcoord *segment, const struct sc_wheel *wheel, uint32_t object)
{
	struct sc_alarm *alarm = sc_alarm_at(segment, object);
	if (!alarm)
		return true;
	int64_t old = sc_peek(&alarm->timer.due);
	int64_t due = due_of(segment, object, alarm);
	if (due == SC_NEVER)
		due = 0;
	if (due == old)
		return true;
	if (old != 0 && !sc_wheel_remove(wheel, timers_of(segment), object + 1, &alarm->timer))
		return false;
	sc_poke(&alarm->timer.due, due);
	return due == 0 || sc_wheel_insert(wheel, timers_of(segment), object + 1, &alarm->timer);
}

static bool set_marked_alarms(struct shmcoord *segment, const struct sc_wheel *wheel)
{
	struct sc_leases *leases = sc_leases(segment);
	for (uint32_t word = 0; word < SC_COUNT(leases->marks); word++) {
		uint64_t marks = atomic_load(&leases->marks[word]);
		if (marks != 0)
			marks = atomic_exchange(&leases->marks[word], 0);
		for (; marks != 0; marks &= marks - 1) {
			uint32_t first =
				(word * 64 + (uint32_t)__builtin_ctzll(marks)) * SC_ALARM_GROUP;
			for (uint32_t object = first; object < first + SC_ALARM_GROUP; object++)
				if (!set_alarm(segment, wheel, object))
					return false;
		}
	}
	return true;
}

static void rebuild(struct shmcoord *segment, const struct sc_wheel *wheel, int64_t now)
{
	sc_wheel_reset(wheel, now);
	struct sc_alarm *alarm = NULL;
	for (uint32_t object = 0; (alarm = sc_alarm_at(segment, object)); object++) {
		if (sc_peek(&alarm->timer.due) != 0)
			sc_poke(&alarm->timer.due, 0);
		if (sc_peek(&alarm->rests_until) > now + SC_SECOND)
			sc_poke(&alarm->rests_until, 0);
		if (object % SC_ALARM_GROUP == 0 && object < sc_object_count(segment))
			sc_alarm_mark(segment, object);
	}
}

static bool go_off(void *segment, uint32_t index, struct sc_timer *timer)
{
	sc_poke(&timer->due, 0);
	serve(segment, index - 1, SC_CONTAINER(timer, struct sc_alarm, timer));
	sc_alarm_mark(segment, index - 1);
	return true;
}

// No alarm is due before this. Marks are taken under the latch, so read them first.
static int64_t next_hint(const struct sc_leases *leases)
{
	for (uint32_t word = 0; word < SC_COUNT(leases->marks); word++)
		if (atomic_load(&leases->marks[word]) != 0)
			return 0;
	if (atomic_load(&leases->latch.hold.low) & SC_HOLD_STATE)
		return 0;
	return sc_after(atomic_load(&leases->next), SC_NEVER);
}

// Alarms up to `ahead` go off too; those that are not yet due are set again.
static int64_t advance(struct shmcoord *segment, int64_t ahead)
{
	struct sc_leases *leases = sc_leases(segment);
	int64_t now = sc_now(segment);
	int64_t until = now + ahead;
	int64_t next = next_hint(leases);
	if (next > until || sc_destroyed(segment))
		return sc_destroyed(segment) ? SC_NEVER : next;
	int taken = sc_latch_seize(segment, &leases->latch);
	if (taken < 0)
		return search_objects(segment, now);

	struct sc_wheel wheel = wheel_of(segment);
	if (taken == SHMCOORD_OWNER_DIED)
		rebuild(segment, &wheel, now);
	if (sc_wheel_time_of(&wheel, sc_peek(wheel.hand)) > sc_now(segment) + SC_LEASE_TICK ||
	    !set_marked_alarms(segment, &wheel) ||
	    !sc_wheel_advance(&wheel, timers_of(segment), until, go_off) ||
	    !set_marked_alarms(segment, &wheel)) {
		sc_latch_abandon(segment, &leases->latch);
		return search_objects(segment, now);
	}
	next = sc_wheel_next(&wheel, timers_of(segment));
	atomic_store(&leases->next, next - SC_NEVER);
	sc_latch_release(segment, &leases->latch);
	return next;
}

int64_t sc_expiry_advance(struct shmcoord *segment)
{
	return advance(segment, 0);
}

void sc_expiry_tick(struct shmcoord *segment)
{
	(void)advance(segment, SC_LEASE_TICK);
}

void sc_expiry_sweep(struct shmcoord *segment, const struct sc_death *death)
{
	struct sc_leases *leases = sc_leases(segment);
	bool summon = sc_latch_sweep(segment, &leases->latch, death);
	summon |= sc_seats_sweep(segment, death);
	if (!death) {
		sc_latch_abandon(segment, &leases->latch);
		return;
	}
	struct sc_ref ref;
	uint32_t cursor = 0;
	for (uint32_t index = 0;
	     !death->orderly && sc_next_used(segment, death->participant, &cursor, &index);)
		if (sc_ref_at(segment, index, &ref) && deadline_of(&ref) != SC_NEVER)
			sc_alarm_mark(segment, index);
	// The dead may also have been on its way to a seat, or to summon another.
	int64_t next = summon || !death->orderly ? next_hint(leases) : SC_NEVER;
	if (next != SC_NEVER)
		sc_summon(segment, next);
}

static bool is_set(const struct sc_timer *timer)
{
	return sc_peek(&timer->due) != 0;
}

static const char *fault_of(struct shmcoord *segment)
{
	struct sc_wheel wheel = wheel_of(segment);
	int64_t set = 0;
	for (uint32_t object = 0; object < sc_object_count(segment); object++) {
		const struct sc_alarm *alarm = sc_alarm_at(segment, object);
		if (!alarm)
			return "has no alarm for an object";
		set += is_set(&alarm->timer);
	}
	if (sc_wheel_verify(&wheel, timers_of(segment), is_set) != set)
		return "does not hold just the alarms that are set";
	if (sc_after(atomic_load(&sc_leases(segment)->next), SC_NEVER) >
	    sc_wheel_next(&wheel, timers_of(segment)))
		return "has an alarm that nobody would wake for";
	return NULL;
}

// The latch serves as a sequence lock.
void sc_expiry_check(struct shmcoord *segment, struct sc_checker *checker)
{
	const struct sc_latch *latch = &sc_leases(segment)->latch;
	sc_check_latch(checker, NULL, latch);
	uint64_t before = atomic_load(&latch->hold.low);
	const char *fault =
		(before & SC_HOLD_STATE) || segment->before_reboot ? NULL : fault_of(segment);
	atomic_thread_fence(memory_order_acquire);
	if (fault && atomic_load(&latch->hold.low) == before)
		sc_fault(checker, "the lease wheel %s", fault);
}
