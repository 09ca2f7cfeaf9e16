# SPDX-License-Identifier: MIT
lib_LTLIBRARIES = libshmcoord.la
include_HEADERS = include/shmcoord.h
pkginclude_HEADERS = \
	include/shmcoord/async.h include/shmcoord/base.h include/shmcoord/events.h \
	include/shmcoord/inspect.h include/shmcoord/journal.h include/shmcoord/listener.h \
	include/shmcoord/lock.h include/shmcoord/mutex.h include/shmcoord/object.h \
	include/shmcoord/segment.h include/shmcoord/sem.h include/shmcoord/wheel.h \
	include/shmcoord/worker.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = lib/shmcoord.pc

libshmcoord_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/lib
libshmcoord_la_CFLAGS = $(AM_CFLAGS) $(ARCH_CFLAGS) -fvisibility=hidden -fno-semantic-interposition
# nodelete: fork handlers and keeper threads must outlive a dlclose().
libshmcoord_la_LDFLAGS = -version-info 1:0:0 -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(top_srcdir)/lib/shmcoord.map
libshmcoord_la_LIBADD =
EXTRA_libshmcoord_la_DEPENDENCIES = lib/shmcoord.map
EXTRA_DIST += lib/shmcoord.map

libshmcoord_la_SOURCES = lib/services/version.c
