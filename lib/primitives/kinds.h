// SPDX-License-Identifier: MIT
#ifndef SC_PRIMITIVES_KINDS_H
#define SC_PRIMITIVES_KINDS_H

#include "objects/object.h"

// NULL for a number that is no kind of object.
const struct sc_kind *sc_kind_find(uint32_t kind);

#endif
