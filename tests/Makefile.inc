# SPDX-License-Identifier: MIT
#
# Each folder's fragment adds its cmocka programs to C_TESTS, and those that
# qualify to THREADED_TESTS and EMULATED_TESTS. A program tests/x/y is built
# from tests/x/y.c and needs no other line.
C_TESTS =

include tests/support/Makefile.inc
include tests/objects/Makefile.inc
include tests/formats/Makefile.inc
include tests/segment/Makefile.inc
include tests/waiting/Makefile.inc
include tests/wheel/Makefile.inc
include tests/sem/Makefile.inc
include tests/mutex/Makefile.inc
include tests/lock/Makefile.inc
include tests/journal/Makefile.inc
include tests/bench/Makefile.inc
include tests/async/Makefile.inc
include tests/tool/Makefile.inc
include tests/torture/Makefile.inc
include tests/operator/Makefile.inc
include tests/examples/Makefile.inc
include tests/surroundings/Makefile.inc
include tests/fuzz/Makefile.inc

if HAVE_CMOCKA
check_PROGRAMS += $(C_TESTS)
TESTS += $(C_TESTS)
endif
EXTRA_DIST += tests/models doc/testing.md
