# SPDX-License-Identifier: MIT
C_TESTS += tests/objects/crash tests/objects/dumps tests/objects/lifetime tests/objects/names
C_TESTS += tests/objects/half_moved
EMULATED_TESTS += tests/objects/dumps
tests_objects_dumps_LDADD = $(LDADD) $(ZLIB_LIBS)
TESTS += tests/objects/tool.sh tests/objects/upstream.sh
EXTRA_DIST += tests/objects/specimens.h tests/objects/tool.sh tests/objects/upstream.sh
