# SPDX-License-Identifier: MIT
EXTRA_DIST += doc/man/shmcoord-bench.1

if BUILD_BENCH
bin_PROGRAMS += shmcoord-bench
dist_man_MANS += doc/man/shmcoord-bench.1

shmcoord_bench_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/bench -I$(top_srcdir)/tools \
	$(JANSSON_CFLAGS) $(PEERS_CFLAGS)
shmcoord_bench_LDADD = libshmcoord.la $(JANSSON_LIBS) $(PEERS_LIBS) -lm

# Each folder uses only those listed before it.
shmcoord_bench_SOURCES = \
	bench/trial/crowd.c bench/trial/crowd.h bench/trial/histogram.c bench/trial/histogram.h \
	bench/trial/process.c bench/trial/process.h bench/trial/row.h \
	bench/trial/timing.c bench/trial/timing.h bench/trial/trial.c bench/trial/trial.h \
	bench/peers/redis.c bench/peers/redis.h bench/peers/sysv.c bench/peers/sysv.h \
	bench/peers/tool.c bench/peers/tool.h

shmcoord_bench_SOURCES += bench/rows/catalog.c bench/rows/catalog.h
shmcoord_bench_SOURCES += bench/rows/async.c
shmcoord_bench_SOURCES += bench/rows/command.c
shmcoord_bench_SOURCES += bench/rows/fill.c bench/rows/fill.h
shmcoord_bench_SOURCES += bench/rows/flow.c bench/rows/flow.h
shmcoord_bench_SOURCES += bench/rows/holds.h
shmcoord_bench_SOURCES += bench/rows/idle.c
shmcoord_bench_SOURCES += bench/rows/journal.c
shmcoord_bench_SOURCES += bench/rows/lateness.c bench/rows/lateness.h
shmcoord_bench_SOURCES += bench/rows/lock.c
shmcoord_bench_SOURCES += bench/rows/tasks.c
shmcoord_bench_SOURCES += bench/rows/mutex.c
shmcoord_bench_SOURCES += bench/rows/objects.c
shmcoord_bench_SOURCES += bench/rows/permit.c
shmcoord_bench_SOURCES += bench/rows/recovery.c
shmcoord_bench_SOURCES += bench/rows/segment_calls.c
shmcoord_bench_SOURCES += bench/rows/sem_calls.c

shmcoord_bench_SOURCES += \
	bench/run/case.c bench/run/case.h bench/run/plan.c bench/run/plan.h \
	bench/run/supervisor.c bench/run/supervisor.h \
	bench/report/json.c bench/report/machine.c bench/report/plot.c bench/report/progress.c \
	bench/report/report.h bench/report/table.c bench/report/text.c \
	bench/main.c bench/options.c bench/options.h tools/cli/measure.c
endif
