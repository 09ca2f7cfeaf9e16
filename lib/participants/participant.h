// SPDX-License-Identifier: MIT
// Who is attached, and who has died.
//
// The truth is a lock on one byte of the file, which a mapping holds for exactly as
// long as the process's address space lives. PIDs are only shown. As a probe of
// that lock is a system call, the usual hint of a death comes from the keeper
// thread, whose exit the kernel marks in the participant's life word.
#ifndef SC_PARTICIPANTS_PARTICIPANT_H
#define SC_PARTICIPANTS_PARTICIPANT_H

#include "os/futex.h"
#include "segment/space.h"

// Participants count from 1, so that 0 can mean nobody.
#define SC_PARTICIPANT_BITS 13
#define SC_PARTICIPANT_MASK ((UINT32_C(1) << SC_PARTICIPANT_BITS) - 1)

// A life word. Its high half, the life, changes at each claim and burial: odd is attached.
// Its low half is a robust futex: the keeper's TID, 0 without a keeper, or
// FUTEX_OWNER_DIED. An index is claimed again only after its holds are swept.
static inline uint32_t sc_life_of(uint64_t word)
{
	return (uint32_t)(word >> 32);
}

// Whether its keeper has exited, or it has none.
static inline bool sc_life_suspect(uint64_t word)
{
	return (word & FUTEX_OWNER_DIED) || (uint32_t)word == 0;
}

struct sc_participant {
	_Atomic uint32_t life; // the life that its process's details describe
	_Atomic int32_t pid;
	_Atomic uint32_t uid;
	_Atomic uint32_t waited; // it may own waiter records; cleared with the pins
	_Atomic uint64_t pid_namespace;
	_Atomic int64_t attached_at;
	_Atomic uint32_t pinned_groups; // see objects/pins.c; outlives a life
	// For the thread that drives its asynchronous requests: see waiting/waiter.h.
	_Atomic uint32_t wake;
	_Atomic uint64_t woken;
	_Atomic int64_t awake_at; // hint: when that thread was last seen out of its futex
	uint64_t spare[1];
	char command[192];
};

static_assert(sizeof(struct sc_participant) == 256, "the layout is the format");

// A participant that is known to be dead, or that is leaving.
struct sc_death {
	uint32_t participant;
	uint32_t life;
	bool orderly; // it closed the segment
};

static inline struct sc_participant *sc_participant_at(struct shmcoord *segment,
						       uint32_t participant)
{
	return sc_table_at(segment, SC_TABLE_PARTICIPANTS, participant - 1);
}

static inline uint32_t sc_participant_count(const struct shmcoord *segment)
{
	uint32_t count = atomic_load(&segment->header->participant_count);
	return SC_MIN(count, SHMCOORD_PARTICIPANTS_MAX);
}

// The life word, or 0 for a number that is no participant.
static inline uint64_t sc_life_word(const struct shmcoord *segment, uint32_t participant)
{
	if (participant - 1 >= SHMCOORD_PARTICIPANTS_MAX)
		return 0;
	return atomic_load(&segment->header->lives[participant - 1]);
}

static inline bool sc_participant_attached(const struct shmcoord *segment, uint32_t participant)
{
	return sc_life_of(sc_life_word(segment, participant)) & 1;
}

// A sweeper asks this after reading a hold and before freeing it. If it is false,
// another sweeper has finished, and the hold may be a successor's.
static inline bool sc_unburied(const struct shmcoord *segment, const struct sc_death *death)
{
	return sc_life_of(sc_life_word(segment, death->participant)) == death->life;
}

// Attaches the handle unless it is attached, as it is not in a forked child.
static inline int sc_attach(struct shmcoord *segment)
{
	return sc_likely(atomic_load(&segment->attachment->tag) != 0)
		       ? 0
		       : segment->upcalls->attach(segment);
}

// Begins a public call on a segment that may write to it.
static inline int sc_enter(struct shmcoord *segment)
{
	if (!segment)
		return sc_null_argument();
	return sc_destroyed(segment) ? sc_fail_destroyed() : sc_attach(segment);
}

static inline uint32_t sc_self(const struct shmcoord *segment)
{
	return segment->attachment->participant;
}

// Takes a vacant index and the lock that goes with it; or, unless `inherited` is 0, the
// index of that dead participant, with all that it holds. Returns -EUSERS, with no
// sentence, if there is none.
int sc_participant_join(struct shmcoord *segment, uint32_t inherited);
// Sweeps this handle's holds, and gives up its index.
void sc_participant_leave(struct shmcoord *segment);
// Drops the lock, after leaving.
void sc_participant_unanchor(struct shmcoord *segment);

// Returns a new descriptor that also holds this participant's lock.
int sc_participant_lifeline(struct shmcoord *segment);

// Run by the keeper: makes its exit mark this participant and ring the bell.
void sc_participant_arm(struct shmcoord *segment, struct sc_exit_notice *notice);

// Whether this life is over. A probe that fails says no.
bool sc_participant_dead(struct shmcoord *segment, uint32_t participant, uint32_t life);

enum sc_probe {
	SC_PROBE_MARKED,   // those whose keeper has exited
	SC_PROBE_SUSPECTS, // and those that have none
	SC_PROBE_ALL,
};

enum sc_verdict {
	SC_ALIVE,   // and the bell will tell of its death
	SC_SUSPECT, // alive, but only looking again will tell
	SC_BURIED,  // dead, and all that it held is free
};

// Buries a participant if it is dead. The caller must be attached.
enum sc_verdict sc_reap(struct shmcoord *segment, uint32_t participant, enum sc_probe probe);

// Reaps everyone, and returns a mask of 1 << verdict.
unsigned sc_reap_all(struct shmcoord *segment, enum sc_probe probe);

// Frees an index whose holds have been swept. Returns whether this call did.
bool sc_participant_vacate(struct shmcoord *segment, const struct sc_death *death);

// Writes "process 12 (command)" for a message.
void sc_participant_name(struct shmcoord *segment, uint32_t participant, char *text, size_t size);

#endif
