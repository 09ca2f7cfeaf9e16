/* SPDX-License-Identifier: MIT */
/* Every row. A file in this folder defines one list of them, and has one line in catalog.c. */
#ifndef BENCH_CATALOG_H
#define BENCH_CATALOG_H

#include "trial/row.h"

/* It ends with NULL. */
extern const struct bench_row *const bench_catalog[];

#endif
