// SPDX-License-Identifier: MIT
#ifndef SC_PRIMITIVES_TASKS_KIND_H
#define SC_PRIMITIVES_TASKS_KIND_H

#include "objects/transfer.h"

extern const struct sc_kind sc_wheel_kind;
extern const struct sc_transfer sc_wheel_transfer;

void sc_wheel_check(const struct sc_ref *ref, struct sc_checker *checker);

#endif
