# SPDX-License-Identifier: MIT
AC_PREREQ([2.69])
AC_INIT([shmcoord], [1.0.0])
AC_CONFIG_SRCDIR([include/shmcoord.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([pic-only])
AC_CANONICAL_HOST

# The 16-byte compare-and-swap must be an instruction: libatomic may use a lock
# that other processes cannot see.
AS_CASE([$host],
	[x86_64-*linux*], [ARCH_CFLAGS=-mcx16],
	[aarch64-*linux*], [ARCH_CFLAGS=],
	[AC_MSG_ERROR([shmcoord needs Linux on x86-64 or AArch64])])
AC_SUBST([ARCH_CFLAGS])

PKG_PROG_PKG_CONFIG

# The library.
PKG_CHECK_MODULES([URCU], [liburcu-cds])
PKG_CHECK_MODULES([ZLIB], [zlib])

# The tool.
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([NCURSES], [ncursesw])

# Each shared library adds about a twentieth to the time of a short `shmcoord run`.
AC_ARG_ENABLE([tool-archives],
	[AS_HELP_STRING([--disable-tool-archives],
		[link the tool with the shared jansson, liburcu and zlib, although it starts more slowly])],
	[], [enable_tool_archives=yes])
TOOL_LIBS="$JANSSON_LIBS $URCU_LIBS $ZLIB_LIBS"
AS_IF([test "$enable_tool_archives" = yes], [
	AC_MSG_CHECKING([whether the tool's libraries have static archives])
	saved_LIBS=$LIBS
	LIBS=$(echo " $TOOL_LIBS" | $SED 's/ -l\(@<:@^ @:>@*\)/ -l:lib\1.a/g')
	AC_LINK_IFELSE([AC_LANG_PROGRAM], [TOOL_LIBS=$LIBS], [enable_tool_archives=no])
	LIBS=$saved_LIBS
	AC_MSG_RESULT([$enable_tool_archives])])
AC_SUBST([TOOL_LIBS])

AC_ARG_ENABLE([bench],
	[AS_HELP_STRING([--enable-bench], [build shmcoord-bench, with the peers that are found])],
	[], [enable_bench=no])
# BENCH_PEER(NAME, MODULE): if the module is there, defines HAVE_NAME and adds to the PEERS_ flags.
AC_DEFUN([BENCH_PEER], [PKG_CHECK_MODULES([$1], [$2],
	[PEERS_CFLAGS="$PEERS_CFLAGS -DHAVE_$1 $$1_CFLAGS" PEERS_LIBS="$PEERS_LIBS $$1_LIBS"],
	[AC_MSG_WARN([$2 is missing, so shmcoord-bench will skip that peer])])])
AS_IF([test "$enable_bench" = yes], [
	BENCH_PEER([CK], [ck])
	BENCH_PEER([HIREDIS], [hiredis])
	BENCH_PEER([LIBQB], [libqb])
	BENCH_PEER([LIBUV], [libuv])])
AC_SUBST([PEERS_CFLAGS])
AC_SUBST([PEERS_LIBS])
AM_CONDITIONAL([BUILD_BENCH], [test "$enable_bench" = yes])

AC_ARG_WITH([cmocka],
	[AS_HELP_STRING([--without-cmocka], [leave out the tests written in C, even if cmocka is there])],
	[], [with_cmocka=check])
have_cmocka=no
AS_CASE([$with_cmocka],
	[yes], [PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes])],
	[check], [PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
		[AC_MSG_NOTICE([no cmocka: make check will leave out the tests written in C])])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile lib/shmcoord.pc])
AC_OUTPUT
