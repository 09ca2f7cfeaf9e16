// SPDX-License-Identifier: MIT
// Changing several permits as one.
//
// A semaphore has one batch word, laid out as a hold whose generation numbers the
// batches. A process opens it, claims or lists its slots, and commits with one swap of
// that word. Then it, or anyone, completes the slots and closes the word. Anyone may
// abort a batch that stays open too long, so a stopped process holds up nobody.
//
// A claimed slot has its batch's number in place of a deadline, and is void unless that
// batch commits. A listed slot has the number in its note, and is released if it commits.
// A word is closed only when no slot of its batch is left, so one whose batch has been
// succeeded never committed.
#ifndef SC_PRIMITIVES_SEM_BATCH_H
#define SC_PRIMITIVES_SEM_BATCH_H

#include "primitives/sem/permits.h"

// A slot's note is a batch's number over a label's index. The number only rises, so an
// aborted batch that runs late cannot overwrite a later one's.
#define SC_NOTE_LABEL_BITS 10
#define SC_NOTE_KEEP_LABEL UINT32_MAX

struct sc_batch {
	struct sc_permits *permits;
	struct sc_state word; // as we last swapped it
	uint32_t steps;
};

// Waits out, completes or aborts the batch in progress, if any. It takes 10 ms at most
// unless that one is making progress.
void sc_batch_settle(struct sc_permits *permits);

// The same for a sweep: it waits for no live process.
void sc_batch_sweep(struct sc_permits *permits, const struct sc_death *death);

void sc_batch_open(struct sc_batch *batch, struct sc_permits *permits);

// Call it for each slot visited. Returns false if the batch has been aborted.
bool sc_batch_progress(struct sc_batch *batch);

// Claims a free slot, and stores the serial that it will have.
bool sc_batch_claim(struct sc_batch *batch, uint32_t slot, uint64_t *serial);

// Writes the batch's number to a slot's note. Returns false if it was there already.
bool sc_batch_note(const struct sc_batch *batch, struct sc_hold *hold, uint32_t label);

// The commit points. Each returns false if the batch has been aborted.
bool sc_batch_commit_grant(struct sc_batch *batch, uint32_t owner, int64_t deadline, bool labelled);
bool sc_batch_commit_release(struct sc_batch *batch);

// Aborts an open batch, or closes a committed one whose slots are all complete.
void sc_batch_close(struct sc_batch *batch);

// What a slot that was just read as `state` is, given the batch word. It is still
// claimed only if its batch is open. This only reads.
struct sc_state sc_batch_resolve(const struct sc_sem *sem, const struct sc_hold *hold,
				 struct sc_state state);

// Makes a slot what sc_batch_resolve() says, and returns that. Sets *freed if it frees it.
struct sc_state sc_batch_complete(struct sc_permits *permits, uint32_t slot, bool *freed);

static inline uint32_t sc_note_label(const struct sc_hold *hold)
{
	return (uint32_t)atomic_load(&hold->note) & ((1U << SC_NOTE_LABEL_BITS) - 1);
}

#endif
