/* SPDX-License-Identifier: MIT */
/* All that a test program needs. doc/testing.md shows how it is used. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "actor.h"
#include "await.h"
#include "child.h"
#include "crash.h"
#include "fixture.h"
#include "gate.h"
#include "random.h"
#include "require.h"

#endif
