# SPDX-License-Identifier: MIT
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include
AM_CFLAGS = -std=c11 -Wall -Wextra -Wconversion -pthread

bin_PROGRAMS =
check_PROGRAMS =
TESTS =
# Those of TESTS that ./bootstrap check also runs under ThreadSanitizer, and under qemu for AArch64.
THREADED_TESTS =
EMULATED_TESTS =
dist_man_MANS =
EXTRA_DIST = LICENSE
CLEANFILES =

include lib/Makefile.inc
include tools/Makefile.inc
include tests/Makefile.inc
include bench/Makefile.inc
include doc/Makefile.inc
include scripts/Makefile.inc
