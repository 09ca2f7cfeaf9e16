# SPDX-License-Identifier: MIT
C_TESTS += tests/fuzz/damage
tests_fuzz_damage_SOURCES = \
	tests/fuzz/damage.c \
	tests/fuzz/exercise.h tests/fuzz/look.c tests/fuzz/use.c \
	tests/fuzz/image.c tests/fuzz/image.h tests/fuzz/survey.c \
	tests/fuzz/sandbox.c tests/fuzz/sandbox.h \
	tests/fuzz/trial.c tests/fuzz/trial.h tests/fuzz/patches.c
tests_fuzz_damage_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/lib $(ZLIB_CFLAGS)
tests_fuzz_damage_LDADD = $(LDADD) $(ZLIB_LIBS) -ldl
EXTRA_DIST += tests/fuzz/fuzzers.mk tests/fuzz/fuzz_restore.c tests/fuzz/fuzz_segment.c
