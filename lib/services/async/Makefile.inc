# SPDX-License-Identifier: MIT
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
	lib/services/async/tasks.c \
	lib/services/agenda.c \
	lib/services/agenda.h

include lib/services/listeners/Makefile.inc
