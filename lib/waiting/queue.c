// SPDX-License-Identifier: MIT
#include "waiting/queue.h"

// The flags that outlast a front.
#define LASTING (((UINT64_C(1) << SC_GATE_FRONT_SHIFT) - 1) & ~(uint64_t)FRONT_FLAGS)
#define FRONT_FLAGS (SC_GATE_CLOSED | SC_GATE_ARMED | SC_GATE_DOZING)

// Reading the clock costs about 1% of grants that are this far apart.
#define QUICK_GRANT SC_US(4)
#define QUICK_STREAK 32

#define CHUNK_BITS 48
#define ONE_JOIN (UINT64_C(1) << CHUNK_BITS)

static const struct sc_member nobody;

void sc_queue_init(struct sc_queue *queue)
{
	atomic_store(&queue->gate, SC_GATE_TIMED);
	atomic_store(&queue->deadline, SC_NEVER);
}

static uint64_t ticket_of(struct sc_member member)
{
	return atomic_load(&member.waiter->ticket);
}

static uint32_t owner_of(struct sc_member member)
{
	return sc_waiter_owner(atomic_load(&member.waiter->word));
}

// How the gate names a waiter. A choice is passed on in this form, with the ticket that it was
// made for: by the time it is appointed, the record may be a newcomer's.
static uint64_t name(uint64_t ticket, uint32_t index)
{
	return ticket << SC_GATE_TICKET_SHIFT | (uint64_t)index << SC_GATE_FRONT_SHIFT;
}

static uint64_t gate_bits(struct sc_member front)
{
	return front.waiter ? name(ticket_of(front), front.index) : 0;
}

// The waiter at a hinted index, if it is in this queue.
static struct sc_member member_at(struct shmcoord *segment, const struct sc_queue *queue,
				  uint32_t index)
{
	struct sc_waiter *waiter = sc_waiter_at(segment, index);
	if (!waiter || sc_waiter_queue(atomic_load(&waiter->word)) != sc_queue_id(segment, queue))
		return nobody;
	return (struct sc_member){waiter, index};
}

static struct sc_member front_of(struct shmcoord *segment, const struct sc_queue *queue,
				 uint64_t gate)
{
	struct sc_member front = member_at(segment, queue, sc_gate_front(gate));
	return (gate_bits(front) ^ gate) >> SC_GATE_FRONT_SHIFT ? nobody : front;
}

static bool fit(struct sc_member member, uint32_t unless_owner, int64_t now)
{
	return member.waiter && sc_waiter_ready(member.waiter, now) &&
	       owner_of(member) != unless_owner;
}

static uint64_t oldest(struct shmcoord *segment, const struct sc_queue *queue,
		       uint32_t unless_owner, int64_t now)
{
	uint64_t best = 0;
	struct sc_member member = nobody;
	uint64_t best_ticket = UINT64_MAX;
	uint32_t id = sc_queue_id(segment, queue);
	while ((member.waiter = sc_waiter_next(segment, id, &member.index))) {
		uint64_t ticket = ticket_of(member);
		if (ticket < best_ticket && fit(member, unless_owner, now)) {
			best = name(ticket, member.index);
			best_ticket = ticket;
		}
	}
	return best;
}

// Who is said to follow a waiter.
struct link {
	uint64_t ticket;
	uint32_t index;
};

static struct link link_of(struct sc_member member)
{
	return (struct link){atomic_load(&member.waiter->next_ticket),
			     sc_peek(&member.waiter->next)};
}

// The first fit waiter from `link` on. It searches the table only where the hints fail. An older
// waiter that it misses is stalled, set aside or still joining, and claims its place at its next
// look.
static uint64_t follow(struct shmcoord *segment, const struct sc_queue *queue, struct link link,
		       uint32_t unless_owner, int64_t now)
{
	for (uint32_t steps = sc_waiter_count(segment); steps > 0; steps--) {
		if (link.ticket == atomic_load(&queue->tickets))
			return 0;
		struct sc_member next = member_at(segment, queue, link.index);
		if (!next.waiter)
			break;
		// The ticket is read last, as it vouches for the rest.
		bool found = fit(next, unless_owner, now);
		struct link after = link_of(next);
		if (ticket_of(next) != link.ticket)
			break;
		if (found)
			return name(link.ticket, link.index);
		link = after;
	}
	return oldest(segment, queue, unless_owner, now);
}

// A new front is dozing until it has been signalled: if we are stopped first, the
// next release does that. It may have left since it was chosen, without knowing that it
// had to appoint another, so the caller reads the gate again.
static bool appoint(struct sc_queue *queue, uint64_t gate, uint64_t front, uint64_t flags)
{
	return sc_swap64(&queue->gate, gate, (gate & LASTING) | (front ? front | flags : 0));
}

static uint64_t chunk_bit(uint32_t chunk)
{
	return UINT64_C(1) << chunk % CHUNK_BITS;
}

void sc_queue_wake_all(struct shmcoord *segment, struct sc_queue *queue)
{
	uint64_t chunks = atomic_load(&queue->chunks);
	if (chunks % ONE_JOIN == 0)
		return;
	int64_t now = sc_now(segment);
	uint32_t id = sc_queue_id(segment, queue);
	uint64_t occupied = chunks - chunks % ONE_JOIN;
	for (uint32_t chunk = 0; chunk * SC_WAITERS_PER_CHUNK < sc_waiter_count(segment); chunk++) {
		if (!(chunks & chunk_bit(chunk)))
			continue;
		uint32_t index = 0;
		for (struct sc_waiter *waiter;
		     (waiter = sc_waiter_next_in(segment, id, chunk, &index));) {
			(void)sc_waiter_signal(segment, index, waiter, now);
			occupied |= chunk_bit(chunk);
		}
	}
	// A waiter that we missed sets its bit after this swap, or makes it fail.
	if (occupied != chunks)
		sc_swap64(&queue->chunks, chunks, occupied);
}

// Returns false for a dozing waiter that was not in its futex: it is stopped or dead.
static bool alert(struct shmcoord *segment, struct sc_member member, bool at_once, int64_t now)
{
	bool dozing = atomic_load(&member.waiter->due) > now + SC_ALERT;
	if (!dozing && !at_once)
		return true;
	return sc_waiter_signal(segment, member.index, member.waiter, now) || !dozing;
}

// With no deputy on record, every waiter is in the front's process: any other
// would have volunteered.
static struct sc_member deputy_for(struct shmcoord *segment, struct sc_queue *queue,
				   struct sc_member front, int64_t now)
{
	uint32_t index = atomic_load(&queue->deputy);
	struct sc_member deputy = member_at(segment, queue, index);
	uint32_t owner = owner_of(front);
	if (index == 0 || fit(deputy, owner, now))
		return deputy;
	deputy = front_of(segment, queue, follow(segment, queue, link_of(front), owner, now));
	sc_swap32(&queue->deputy, index, deputy.index);
	return deputy;
}

// If either does not answer, all are signalled, so that however many are stopped
// they stall together, and a live one is alert to see it.
static void stir(struct shmcoord *segment, struct sc_queue *queue, struct sc_member front,
		 bool at_once, int64_t now)
{
	uint64_t gate = atomic_load(&queue->gate);
	bool answered = alert(segment, front, at_once || (gate & SC_GATE_DOZING), now);
	struct sc_member deputy = deputy_for(segment, queue, front, now);
	// A deputy in the midst of a look may have missed the release, and be about to doze.
	bool looking = at_once && deputy.waiter && atomic_load(&deputy.waiter->due) <= now;
	if (!answered || (deputy.waiter && !alert(segment, deputy, looking, now)))
		sc_queue_wake_all(segment, queue);
	if ((gate & SC_GATE_DOZING) && sc_gate_front(gate) == front.index)
		sc_swap64(&queue->gate, gate, gate & ~(uint64_t)SC_GATE_DOZING);
}

struct sc_member sc_queue_settle(struct shmcoord *segment, struct sc_queue *queue,
				 struct sc_member caller, int64_t now)
{
	bool eligible = fit(caller, 0, now);
	for (bool appointed = false;;) {
		uint64_t gate = atomic_load(&queue->gate);
		struct sc_member front = front_of(segment, queue, gate);
		bool ready = fit(front, 0, now);
		if (ready && !(eligible && ticket_of(caller) < ticket_of(front))) {
			if (appointed)
				stir(segment, queue, front, true, now);
			return front;
		}
		bool vacant = sc_gate_front(gate) == 0;
		if (vacant && !eligible)
			return nobody;

		uint64_t own = gate_bits(caller);
		uint64_t next = ready || vacant ? own : oldest(segment, queue, 0, now);
		if (!appoint(queue, gate, next,
			     (gate & SC_GATE_CLOSED) | (next != own ? SC_GATE_DOZING : 0)))
			continue;
		if (front.waiter && !ready && !sc_waiter_aside(front.waiter))
			sc_queue_wake_all(segment, queue);
		if (next == 0 || next == own)
			return next ? caller : nobody;
		appointed = true;
	}
}

static void stir_front(struct shmcoord *segment, struct sc_queue *queue, bool at_once)
{
	if (sc_gate_front(atomic_load(&queue->gate)) == 0)
		return;
	int64_t now = sc_now(segment);
	struct sc_member front = sc_queue_settle(segment, queue, nobody, now);
	if (front.waiter)
		stir(segment, queue, front, at_once, now);
}

bool sc_queue_volunteer(struct shmcoord *segment, struct sc_queue *queue, struct sc_member front,
			struct sc_member caller, int64_t now)
{
	uint32_t index = atomic_load(&queue->deputy);
	uint32_t owner = owner_of(front);
	if (fit(member_at(segment, queue, index), owner, now))
		return index == caller.index;
	return fit(caller, owner, now) && sc_swap32(&queue->deputy, index, caller.index);
}

void sc_queue_join(struct shmcoord *segment, struct sc_queue *queue, struct sc_member member)
{
	uint64_t ticket = atomic_fetch_add(&queue->tickets, 1);
	sc_poke(&member.waiter->ticket, ticket);
	sc_poke(&member.waiter->next_ticket, ticket + 1);
	// This and the joiner's next look at the front pair with sc_queue_leave(): the
	// leaver finds us, or we find it gone.
	sc_waiter_publish(member.waiter, sc_queue_id(segment, queue));
	uint64_t bit = chunk_bit((member.index - 1) / SC_WAITERS_PER_CHUNK);
	for (uint64_t seen = atomic_load(&queue->chunks);
	     !atomic_compare_exchange_weak(&queue->chunks, &seen, (seen | bit) + ONE_JOIN);)
		;
	struct sc_member last =
		member_at(segment, queue, atomic_exchange(&queue->last, member.index));
	sc_poke(&member.waiter->previous, last.index);
	if (last.waiter && last.waiter != member.waiter)
		sc_poke(&last.waiter->next, member.index);
}

// Links the neighbours of a waiter that is leaving, as one that gives up leaves from anywhere.
static void close_gap(struct shmcoord *segment, struct sc_queue *queue, struct sc_member member,
		      struct link link)
{
	struct sc_member previous = member_at(segment, queue, sc_peek(&member.waiter->previous));
	if (!previous.waiter ||
	    !sc_swap64(&previous.waiter->next_ticket, ticket_of(member), link.ticket))
		return;
	sc_poke(&previous.waiter->next, link.index);
	struct sc_member next = member_at(segment, queue, link.index);
	if (next.waiter && ticket_of(next) == link.ticket)
		sc_poke(&next.waiter->previous, previous.index);
	sc_swap32(&queue->last, member.index, previous.index);
}

void sc_queue_leave(struct shmcoord *segment, struct sc_queue *queue, struct sc_member member,
		    bool strict)
{
	uint64_t own_bits = gate_bits(member);
	struct link link = link_of(member);
	close_gap(segment, queue, member, link);
	sc_waiter_free(segment, member.index, member.waiter);

	int64_t now = sc_now(segment);
	for (;;) {
		uint64_t gate = atomic_load(&queue->gate);
		if ((gate ^ own_bits) >> SC_GATE_FRONT_SHIFT)
			break;
		uint64_t next = follow(segment, queue, link, 0, now);
		if (appoint(queue, gate, next,
			    (strict ? gate & SC_GATE_CLOSED : 0) | SC_GATE_DOZING)) {
			stir_front(segment, queue, true);
			return;
		}
	}
	if (atomic_load(&queue->deputy) == member.index)
		sc_queue_rouse(segment, queue);
}

uint64_t sc_queue_demand(struct shmcoord *segment, const struct sc_queue *queue, int64_t now)
{
	uint64_t demand = 0;
	uint32_t id = sc_queue_id(segment, queue);
	uint32_t index = 0;
	for (struct sc_waiter *waiter; (waiter = sc_waiter_next(segment, id, &index));)
		if (sc_waiter_ready(waiter, now))
			demand += sc_peek(&waiter->count);
	return demand;
}

void sc_queue_rouse(struct shmcoord *segment, struct sc_queue *queue)
{
	stir_front(segment, queue, false);
}

void sc_queue_wake(struct shmcoord *segment, struct sc_queue *queue)
{
	// Disarm first: the front then arms again after any look that the signal misses.
	if (sc_peek(&queue->gate) & SC_GATE_ARMED)
		atomic_fetch_and(&queue->gate, ~(uint64_t)SC_GATE_ARMED);
	stir_front(segment, queue, true);
}

void sc_queue_condemn(struct shmcoord *segment, struct sc_queue *queue)
{
	atomic_fetch_or(&queue->gate, SC_GATE_DELETED);
	sc_queue_wake_all(segment, queue);
}

void sc_queue_time_grant(struct sc_queue *queue, struct sc_hold *hold, struct sc_state granted,
			 int64_t now)
{
	sc_hold_stamp(hold, granted, now);
	int64_t gap = sc_since(sc_peek(&queue->timed_at), now);
	sc_poke(&queue->timed_at, now);
	if (!(sc_peek(&queue->gate) & SC_GATE_TIMED)) {
		// Unless they slow down, only grants at a checkpoint come here.
		if (gap > QUICK_GRANT * (int64_t)(SC_HOLD_CHECKPOINT / SC_HOLD_GENERATION))
			atomic_fetch_or(&queue->gate, SC_GATE_TIMED);
		return;
	}
	uint32_t streak = gap < QUICK_GRANT ? sc_peek(&queue->streak) + 1 : 0;
	sc_poke(&queue->streak, streak < QUICK_STREAK ? streak : 0);
	if (streak >= QUICK_STREAK)
		atomic_fetch_and(&queue->gate, ~(uint64_t)SC_GATE_TIMED);
}
