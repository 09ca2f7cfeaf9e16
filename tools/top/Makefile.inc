# SPDX-License-Identifier: MIT
shmcoord_SOURCES += tools/commands/top.c tools/top/board.c tools/top/board.h tools/top/launch.c

# From an archive of the tool's objects the linker takes only what is lacking, so
# shmcoord-top has its own main() and top_show().
noinst_LIBRARIES = tools/libparts.a
tools_libparts_a_SOURCES =
tools_libparts_a_LIBADD = $(shmcoord_OBJECTS)
tools_libparts_a_DEPENDENCIES = $(shmcoord_OBJECTS)
tools_libparts_a_AR = $(AR) qc

bin_PROGRAMS += shmcoord-top
shmcoord_top_CPPFLAGS = $(shmcoord_CPPFLAGS) $(NCURSES_CFLAGS)
shmcoord_top_LDFLAGS = -Wl,--gc-sections
shmcoord_top_LDADD = tools/libparts.a $(shmcoord_LDADD) $(NCURSES_LIBS)
shmcoord_top_SOURCES = tools/top/detail.c tools/top/list.c tools/top/main.c tools/top/screen.c
shmcoord_top_SOURCES += tools/top/view.h
