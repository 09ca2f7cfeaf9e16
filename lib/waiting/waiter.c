// SPDX-License-Identifier: MIT
#include "waiting/waiter.h"

#define USE (UINT64_C(1) << (SC_PARTICIPANT_BITS + SC_WAITER_QUEUE_BITS))

// Records tried before the table is extended instead.
#define NEAR_SEARCH 64U

// A driver that was awake this recently is taken to be at work rather than stopped.
#define AT_WORK SC_MS(5)

struct sc_waiter *sc_waiter_next_in(struct shmcoord *segment, uint32_t queue, uint32_t chunk,
				    uint32_t *index)
{
	uint32_t at = SC_MAX(*index, chunk * SC_WAITERS_PER_CHUNK);
	uint32_t end = SC_MIN((chunk + 1) * SC_WAITERS_PER_CHUNK, sc_waiter_count(segment));
	for (struct sc_waiter *waiter = sc_waiter_at(segment, at + 1); waiter && at < end;
	     at++, waiter++) {
		uint64_t word = atomic_load(&waiter->word);
		if (queue ? sc_waiter_queue(word) == queue : sc_waiter_owner(word) != 0) {
			*index = at + 1;
			return waiter;
		}
	}
	return NULL;
}

struct sc_waiter *sc_waiter_next(struct shmcoord *segment, uint32_t queue, uint32_t *index)
{
	struct sc_waiter *waiter = NULL;
	uint32_t count = sc_waiter_count(segment);
	for (uint32_t chunk = *index / SC_WAITERS_PER_CHUNK;
	     !waiter && chunk * SC_WAITERS_PER_CHUNK < count; chunk++)
		waiter = sc_waiter_next_in(segment, queue, chunk, index);
	return waiter;
}

static struct sc_waiter *take(struct shmcoord *segment, uint32_t index)
{
	struct sc_waiter *waiter = sc_waiter_at(segment, index);
	uint64_t word = waiter ? atomic_load(&waiter->word) : 0;
	bool taken = waiter && sc_waiter_owner(word) == 0 &&
		     sc_swap64(&waiter->word, word, (word & ~(USE - 1)) | sc_self(segment));
	return taken ? waiter : NULL;
}

// The next search goes on from where this one ends, so every free record is found in time.
static struct sc_waiter *search(struct shmcoord *segment, uint32_t count, uint32_t tries,
				uint32_t *index)
{
	struct sc_waiter *waiter = NULL;
	*index = sc_peek(&segment->header->waiter_cursor);
	for (uint32_t i = 0; !waiter && i < SC_MIN(tries, count); i++) {
		*index = *index % count + 1;
		waiter = take(segment, *index);
	}
	sc_poke(&segment->header->waiter_cursor, *index);
	return waiter;
}

static int extend(struct shmcoord *segment, uint32_t count)
{
	if (count == SHMCOORD_WAITERS_MAX)
		return sc_fail(ENOSPC, "%d requests are already waiting in %s, which is the limit",
			       SHMCOORD_WAITERS_MAX, segment->path);
	void *record = NULL;
	int result = sc_table_provide(segment, SC_TABLE_WAITERS, count, &record);
	if (result < 0)
		return result;
	sc_raise32(&segment->header->waiter_count, count + 1);
	return 0;
}

int sc_waiter_claim(struct shmcoord *segment, uint32_t *index, struct sc_waiter **out)
{
	struct sc_participant *self = sc_participant_at(segment, sc_self(segment));
	if (!self)
		return sc_damaged("a participant has no record");
	if (!sc_peek(&self->waited))
		atomic_store(&self->waited, 1);
	for (;;) {
		uint32_t count = sc_waiter_count(segment);
		*out = search(segment, count, NEAR_SEARCH, index);
		if (*out)
			return 0;
		int result = extend(segment, count);
		if (result < 0) {
			(void)sc_reap_all(segment, SC_PROBE_SUSPECTS);
			*out = search(segment, count, count, index);
			return *out ? 0 : result;
		}
		*index = count + 1;
		*out = take(segment, *index);
		if (*out)
			return 0;
	}
}

void sc_waiter_publish(struct sc_waiter *waiter, uint32_t queue)
{
	atomic_store(&waiter->word,
		     sc_peek(&waiter->word) | (uint64_t)queue << SC_PARTICIPANT_BITS);
}

static uint64_t freed(uint64_t word)
{
	return (word | (USE - 1)) + 1;
}

void sc_waiter_free(struct shmcoord *segment, uint32_t index, struct sc_waiter *waiter)
{
	atomic_store(&waiter->word, freed(sc_peek(&waiter->word)));
	sc_poke(&segment->header->waiter_cursor, index - 1);
}

void sc_waiter_sweep(struct shmcoord *segment, const struct sc_death *death)
{
	const struct sc_participant *dead = sc_participant_at(segment, death->participant);
	if (!dead || !atomic_load(&dead->waited))
		return;
	uint32_t index = 0;
	for (struct sc_waiter *waiter; (waiter = sc_waiter_next(segment, 0, &index));) {
		uint64_t word = atomic_load(&waiter->word);
		if (sc_waiter_owner(word) == death->participant && sc_unburied(segment, death))
			sc_swap64(&waiter->word, word, freed(word));
	}
}

// A driver is often out of its futex, as it serves many waiters.
static bool signal_driver(struct shmcoord *segment, uint32_t index, uint32_t owner, int64_t now)
{
	struct sc_participant *participant = sc_participant_at(segment, owner);
	uint32_t word = (index - 1) / 64;
	_Atomic uint64_t *signals = sc_table_at(segment, SC_TABLE_SIGNALS, word);
	if (!participant || !signals)
		return false;
	atomic_fetch_or(signals, UINT64_C(1) << (index - 1) % 64);
	atomic_fetch_or(&participant->woken, UINT64_C(1) << word / SC_SIGNAL_GROUP);
	atomic_fetch_add(&participant->wake, 1);
	if (sc_futex_wake(&participant->wake, 1, SC_FUTEX_ANY) == 0)
		return owner == sc_self(segment) || sc_peek(&participant->awake_at) > now - AT_WORK;
	sc_poke(&participant->awake_at, now);
	return true;
}

// A late signal may reach the record's next user, which then merely looks once more.
bool sc_waiter_signal(struct shmcoord *segment, uint32_t index, struct sc_waiter *waiter,
		      int64_t now)
{
	int64_t due = atomic_load(&waiter->due);
	atomic_fetch_add(&waiter->wake, 1);
	bool asleep = atomic_load(&waiter->flags) & SC_WAITER_ASYNC
			      ? signal_driver(segment, index,
					      sc_waiter_owner(atomic_load(&waiter->word)), now)
			      : sc_futex_wake(&waiter->wake, 1, SC_FUTEX_ANY) > 0;
	// Only now, or our being stopped would make the waiter look stalled; and only
	// if it has not looked meanwhile.
	if (due > now)
		atomic_compare_exchange_strong(&waiter->due, &due, now);
	return asleep;
}
