// SPDX-License-Identifier: MIT
// Labels name what permits stand for. Each grant picks one that no holder has, so slots
// keep their own rules whichever labels come and go.
#ifndef SC_PRIMITIVES_SEM_LABELS_H
#define SC_PRIMITIVES_SEM_LABELS_H

#include "primitives/sem/batch.h"

// A text is written only while it is neither offered nor held. A new list is written
// to the bank that is not in use, and the swap of the limit word commits it.
struct sc_labels {
	_Atomic uint16_t offered[2][SHMCOORD_LABELS_MAX]; // indices; as many as the limit
	char texts[SHMCOORD_LABELS_MAX][SHMCOORD_LABEL_SIZE];
};

// NULL if the semaphore never had labels.
struct sc_labels *sc_labels_of(const struct sc_permits *permits);

// The index of the `which`th label that the limit word offers.
uint32_t sc_label_offered(const struct sc_labels *labels, uint64_t limit, uint32_t which);

// Notes a label in each slot that the batch has claimed, which are the first words of `claims`.
int sc_labels_assign(struct sc_batch *batch, uint64_t limit, uint32_t count,
		     const struct shmcoord_id claims[]);

// Checks and sets them, under the structure latch.
int sc_labels_set(struct sc_permits *permits, uint32_t count, const char *const texts[]);

// A holder's label, or its slot in decimal.
void sc_label_text(const struct sc_permits *permits, uint32_t slot, struct sc_state state,
		   char text[SHMCOORD_LABEL_SIZE]);

#endif
