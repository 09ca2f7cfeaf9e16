// SPDX-License-Identifier: MIT
#ifndef SC_PRIMITIVES_SEM_LIMIT_H
#define SC_PRIMITIVES_SEM_LIMIT_H

#include "primitives/sem/permits.h"

// The commit point of every change of the limit. The table must be long enough. Returns
// false if the limit word is no longer `from`.
bool sc_limit_change(struct sc_permits *permits, uint64_t from, int32_t limit, uint64_t flags);

// Counts the permits held, after clearing away those that have ended.
int sc_limit_count_held(struct sc_permits *permits, uint32_t *held);

// Ends a seizure, if `death` ends its seizer's holds. Returns whether it did.
bool sc_limit_unseize(const struct sc_permits *permits, const struct sc_death *death);

#endif
