# SPDX-License-Identifier: MIT
bin_PROGRAMS += shmcoord

shmcoord_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tools $(JANSSON_CFLAGS)
# The library is linked in: loading it would slow the start of every `run`. So would
# binding symbols on first use, which the guardian process would do over again.
shmcoord_LDFLAGS = -Wl,--gc-sections -Wl,-z,now
shmcoord_LDADD = $(libshmcoord_la_OBJECTS) $(TOOL_LIBS)

shmcoord_SOURCES = tools/main.c tools/commands.def

include tools/completion/Makefile.inc
include tools/top/Makefile.inc

shmcoord_SOURCES += tools/cli/cli.h tools/cli/command.c tools/cli/command.h tools/cli/deadline.c
shmcoord_SOURCES += tools/cli/deadline.h tools/cli/help.c tools/cli/json.c tools/cli/measure.c
shmcoord_SOURCES += tools/cli/measure.h tools/cli/message.c tools/cli/output.c tools/cli/parse.c
shmcoord_SOURCES += tools/cli/follow.c tools/cli/follow.h
shmcoord_SOURCES += tools/cli/program.c tools/cli/segment.c tools/cli/table.c tools/cli/text.c

shmcoord_SOURCES += tools/jobs/companion.c tools/jobs/companion.h tools/jobs/ledger.c
shmcoord_SOURCES += tools/jobs/ledger.h

shmcoord_SOURCES += tools/status/holds.c tools/status/kinds.c tools/status/mutex.c
shmcoord_SOURCES += tools/status/process.c tools/status/sem.c tools/status/snapshot.c
shmcoord_SOURCES += tools/status/journal.c tools/status/lock.c tools/status/status.h
shmcoord_SOURCES += tools/status/cycles.c tools/status/cycles.h tools/status/cycles_view.c
shmcoord_SOURCES += tools/status/kin.c tools/status/kin.h tools/status/usage.c tools/status/usage.h

shmcoord_SOURCES += tools/commands/metrics.c tools/metrics/families.c tools/metrics/families.h

shmcoord_SOURCES += tools/run/background.c tools/run/guardian.c tools/run/guardian.h
shmcoord_SOURCES += tools/run/hold.c tools/run/hold.h tools/run/hold_lock.c tools/run/hold_mutex.c
shmcoord_SOURCES += tools/run/hold_sem.c tools/run/nesting.c tools/run/nesting.h
shmcoord_SOURCES += tools/run/obtain.c tools/run/obtain.h tools/run/offspring.c
shmcoord_SOURCES += tools/run/offspring.h tools/run/progress.c tools/run/supervise.c
shmcoord_SOURCES += tools/run/supervise.h tools/run/watch.c tools/run/watch.h

shmcoord_SOURCES += tools/journal/append.c tools/journal/cursor.c tools/journal/journal.h
shmcoord_SOURCES += tools/journal/read.c

shmcoord_SOURCES += tools/commands/events.c tools/commands/journal.c
shmcoord_SOURCES += tools/commands/check.c tools/commands/create.c tools/commands/destroy.c
shmcoord_SOURCES += tools/commands/sync.c
shmcoord_SOURCES += tools/commands/lock.c
shmcoord_SOURCES += tools/commands/timer.c tools/status/wheel.c
shmcoord_SOURCES += tools/timer/run.c tools/timer/show.c tools/timer/timer.h
shmcoord_SOURCES += tools/commands/run.c tools/commands/sem.c tools/commands/status.c
shmcoord_SOURCES += tools/commands/wait.c

dist_man_MANS += doc/man/shmcoord.1
shmcoord_SOURCES += tools/commands/dump.c tools/commands/object.c
