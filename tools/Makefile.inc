# SPDX-License-Identifier: MIT
bin_PROGRAMS += shmcoord

shmcoord_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tools $(JANSSON_CFLAGS)
# The library is linked in: loading it would slow the start of every `run`.
shmcoord_LDFLAGS = -static
shmcoord_LDADD = libshmcoord.la $(JANSSON_LIBS)

shmcoord_SOURCES = tools/main.c tools/commands.def
shmcoord_SOURCES += tools/cli/cli.h tools/cli/command.h tools/cli/command.c tools/cli/help.c
shmcoord_SOURCES += tools/cli/json.c tools/cli/message.c tools/cli/output.c tools/cli/parse.c
shmcoord_SOURCES += tools/cli/measure.h tools/cli/measure.c tools/cli/table.c tools/cli/text.c
