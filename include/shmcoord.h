/* SPDX-License-Identifier: MIT */
/*
 * shmcoord: crash-safe coordination of processes through shared memory.
 *
 * Programs include this header alone. The comment on each declaration in its
 * parts is that function's contract, and the source of its manual page.
 */
#ifndef SHMCOORD_H
#define SHMCOORD_H

#ifndef __LP64__
#error "shmcoord needs a 64-bit program: a 32-bit one cannot share its segments"
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Each part builds on those before it. */
#include "shmcoord/base.h"
#include "shmcoord/segment.h"
#include "shmcoord/sem.h"
#include "shmcoord/mutex.h"
#include "shmcoord/lock.h"
#include "shmcoord/worker.h"
#include "shmcoord/journal.h"
#include "shmcoord/events.h"
#include "shmcoord/wheel.h"
#include "shmcoord/async.h"
#include "shmcoord/listener.h"
#include "shmcoord/object.h"
#include "shmcoord/inspect.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
