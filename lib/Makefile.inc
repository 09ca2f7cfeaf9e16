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

libshmcoord_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/lib $(URCU_CFLAGS) $(ZLIB_CFLAGS)
libshmcoord_la_CFLAGS = $(AM_CFLAGS) $(ARCH_CFLAGS) -fvisibility=hidden -fno-semantic-interposition -fno-plt
# nodelete: fork handlers and keeper threads must outlive a dlclose().
libshmcoord_la_LDFLAGS = -version-info 1:0:0 -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(top_srcdir)/lib/shmcoord.map
libshmcoord_la_LIBADD = $(URCU_LIBS) $(ZLIB_LIBS)
EXTRA_libshmcoord_la_DEPENDENCIES = lib/shmcoord.map
EXTRA_DIST += lib/shmcoord.map

# One list for each folder, from the lowest layer up.
libshmcoord_la_SOURCES = \
	lib/os/clock.c \
	lib/os/clock.h \
	lib/os/compiler.h \
	lib/os/error.c \
	lib/os/error.h \
	lib/os/file.c \
	lib/os/file.h \
	lib/os/flag.c \
	lib/os/flag.h \
	lib/os/futex.c \
	lib/os/futex.h \
	lib/os/process.c \
	lib/os/process.h \
	lib/os/racy.h

libshmcoord_la_SOURCES += \
	lib/segment/fork.c \
	lib/segment/layout.h \
	lib/segment/name.c \
	lib/segment/name.h \
	lib/segment/segment.c \
	lib/segment/segment.h \
	lib/segment/space.c \
	lib/segment/space.h \
	lib/segment/storage.c \
	lib/segment/storage.h \
	lib/segment/timebase.c \
	lib/segment/timebase.h

libshmcoord_la_SOURCES += \
	lib/participants/join.c \
	lib/participants/life_lock.c \
	lib/participants/life_lock.h \
	lib/participants/participant.h \
	lib/participants/reap.c \
	lib/participants/seats.c \
	lib/participants/seats.h

libshmcoord_la_SOURCES += \
	lib/waiting/hold.c \
	lib/waiting/hold.h \
	lib/waiting/latch.c \
	lib/waiting/latch.h \
	lib/waiting/queue.c \
	lib/waiting/queue.h \
	lib/waiting/request.c \
	lib/waiting/request.h \
	lib/waiting/waiter.c \
	lib/waiting/waiter.h

libshmcoord_la_SOURCES += \
	lib/ring/append.h \
	lib/ring/arena.c \
	lib/ring/arena.h \
	lib/ring/audit.c \
	lib/ring/bell.c \
	lib/ring/bell.h \
	lib/ring/cursor.c \
	lib/ring/cursor.h \
	lib/ring/frame.c \
	lib/ring/frame.h \
	lib/ring/ring.c \
	lib/ring/ring.h \
	lib/ring/span.c \
	lib/ring/span.h \
	lib/ring/sum.h

libshmcoord_la_SOURCES += \
	lib/wheel/list.c \
	lib/wheel/list.h \
	lib/wheel/wheel.c \
	lib/wheel/wheel.h

libshmcoord_la_SOURCES += \
	lib/events/lanes.c \
	lib/events/lanes.h \
	lib/events/reader.c \
	lib/events/reader.h

libshmcoord_la_SOURCES += \
	lib/objects/alarm.h \
	lib/objects/checker.c \
	lib/objects/codec.c \
	lib/objects/codec.h \
	lib/objects/directory.c \
	lib/objects/directory.h \
	lib/objects/handle.c \
	lib/objects/handle.h \
	lib/objects/heap.c \
	lib/objects/heap.h \
	lib/objects/history.c \
	lib/objects/history.h \
	lib/objects/id.c \
	lib/objects/lifecycle.c \
	lib/objects/lifecycle.h \
	lib/objects/notes.c \
	lib/objects/notes.h \
	lib/objects/object.h \
	lib/objects/pins.c \
	lib/objects/pins.h \
	lib/objects/report.c \
	lib/objects/report.h \
	lib/objects/salvage.c \
	lib/objects/salvage.h \
	lib/objects/transfer.h

libshmcoord_la_SOURCES += \
	lib/primitives/kinds.c \
	lib/primitives/kinds.h

libshmcoord_la_SOURCES += \
	lib/primitives/sem/acquire.c \
	lib/primitives/sem/acquire.h \
	lib/primitives/sem/acquire_batch.c \
	lib/primitives/sem/audit.c \
	lib/primitives/sem/batch.c \
	lib/primitives/sem/batch.h \
	lib/primitives/sem/labels.c \
	lib/primitives/sem/labels.h \
	lib/primitives/sem/limit.c \
	lib/primitives/sem/limit.h \
	lib/primitives/sem/permit.c \
	lib/primitives/sem/permits.c \
	lib/primitives/sem/permits.h \
	lib/primitives/sem/sem.c \
	lib/primitives/sem/transfer.c

libshmcoord_la_SOURCES += \
	lib/primitives/mutex/mutex.c \
	lib/primitives/mutex/mutex.h

libshmcoord_la_SOURCES += \
	lib/primitives/lock/acquire.c \
	lib/primitives/lock/acquire.h \
	lib/primitives/lock/card.c \
	lib/primitives/lock/card.h \
	lib/primitives/lock/lock.c \
	lib/primitives/lock/lock.h \
	lib/primitives/lock/state.h \
	lib/primitives/lock/token.c \
	lib/primitives/lock/token.h \
	lib/primitives/lock/transfer.c

libshmcoord_la_SOURCES += \
	lib/primitives/journal/append.c \
	lib/primitives/journal/journal.c \
	lib/primitives/journal/journal.h \
	lib/primitives/journal/kind.c \
	lib/primitives/journal/reader.c \
	lib/primitives/journal/reader.h \
	lib/primitives/journal/transfer.c

libshmcoord_la_SOURCES += \
	lib/primitives/tasks/bindings.c \
	lib/primitives/tasks/bindings.h \
	lib/primitives/tasks/cells.c \
	lib/primitives/tasks/cells.h \
	lib/primitives/tasks/check.c \
	lib/primitives/tasks/errors.c \
	lib/primitives/tasks/errors.h \
	lib/primitives/tasks/guard.c \
	lib/primitives/tasks/guard.h \
	lib/primitives/tasks/handlers.c \
	lib/primitives/tasks/handlers.h \
	lib/primitives/tasks/intake.c \
	lib/primitives/tasks/intake.h \
	lib/primitives/tasks/kind.c \
	lib/primitives/tasks/kind.h \
	lib/primitives/tasks/request.c \
	lib/primitives/tasks/request.h \
	lib/primitives/tasks/run.c \
	lib/primitives/tasks/run.h \
	lib/primitives/tasks/schedule.c \
	lib/primitives/tasks/task.c \
	lib/primitives/tasks/task.h \
	lib/primitives/tasks/transfer.c \
	lib/primitives/tasks/view.c \
	lib/primitives/tasks/view.h

libshmcoord_la_SOURCES += \
	lib/services/agenda.c \
	lib/services/agenda.h \
	lib/services/check.c \
	lib/services/crew.c \
	lib/services/destroy.c \
	lib/services/expiry.c \
	lib/services/expiry.h \
	lib/services/inspect.c \
	lib/services/keeper.c \
	lib/services/keeper.h \
	lib/services/open.c \
	lib/services/open.h \
	lib/services/recovery.c \
	lib/services/recovery.h \
	lib/services/service.c \
	lib/services/service.h \
	lib/services/ticker.c \
	lib/services/ticker.h \
	lib/services/trace.c \
	lib/services/version.c \
	lib/services/worker.c \
	lib/services/worker.h \
	lib/services/worker_turn.c

libshmcoord_la_SOURCES += \
	lib/services/objects/dump.c \
	lib/services/objects/dump.h \
	lib/services/objects/entry.c \
	lib/services/objects/entry.h \
	lib/services/objects/lifetime.c \
	lib/services/objects/names.c \
	lib/services/objects/restore.c \
	lib/services/objects/seizure.c \
	lib/services/objects/seizure.h

libshmcoord_la_SOURCES += \
	lib/services/async/async.c \
	lib/services/async/async.h \
	lib/services/async/call.c \
	lib/services/async/call.h \
	lib/services/async/collect.c \
	lib/services/async/driver.c \
	lib/services/async/driver.h \
	lib/services/async/holds.c \
	lib/services/async/mailbox.c \
	lib/services/async/mailbox.h \
	lib/services/async/numbers.c \
	lib/services/async/numbers.h \
	lib/services/async/reads.c \
	lib/services/async/tasks.c

libshmcoord_la_SOURCES += \
	lib/services/listeners/dispatcher.c \
	lib/services/listeners/dispatcher.h \
	lib/services/listeners/listener.c \
	lib/services/listeners/listener.h \
	lib/services/listeners/subjects.c
