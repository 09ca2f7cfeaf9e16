# SPDX-License-Identifier: MIT
# It is no part of `make check`. Binding at start spares each of its short lives the lazy kind.
EXTRA_PROGRAMS = tests/torture/torture
CLEANFILES += tests/torture/torture
tests_torture_torture_SOURCES = \
	tests/torture/audit.c \
	tests/torture/calls.c \
	tests/torture/claim.c tests/torture/claim.h \
	tests/torture/journal.c \
	tests/torture/life.c \
	tests/torture/lock.c \
	tests/torture/main.c \
	tests/torture/mutex.c \
	tests/torture/objects.c \
	tests/torture/payload.h \
	tests/torture/permits.c \
	tests/torture/stage.c \
	tests/torture/supervisor.c tests/torture/supervisor.h \
	tests/torture/tasks.c \
	tests/torture/torture.h
tests_torture_torture_LDADD = libshmcoord.la
tests_torture_torture_LDFLAGS = -static -Wl,-z,now
