# SPDX-License-Identifier: MIT
if HAVE_CMOCKA
check_LTLIBRARIES = tests/libsupport.la
endif
tests_libsupport_la_SOURCES = \
	tests/support/support.h \
	tests/support/actor.c tests/support/actor.h \
	tests/support/await.c tests/support/await.h \
	tests/support/child.c tests/support/child.h \
	tests/support/crash.c tests/support/crash.h \
	tests/support/fixture.c tests/support/fixture.h \
	tests/support/gate.c tests/support/gate.h \
	tests/support/random.c tests/support/random.h \
	tests/support/require.c tests/support/require.h \
	tests/support/tracer.c tests/support/tracer.h \
	tests/support/watch.c tests/support/watch.h

AM_CPPFLAGS += $(CMOCKA_CFLAGS)
# For every program that has no _LDADD of its own.
LDADD = tests/libsupport.la libshmcoord.la $(CMOCKA_LIBS)

C_TESTS += tests/support/tracer_test
