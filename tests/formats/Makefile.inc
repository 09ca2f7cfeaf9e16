# SPDX-License-Identifier: MIT
C_TESTS += tests/formats/formats
tests_formats_formats_LDADD = $(LDADD) $(ZLIB_LIBS)
EXTRA_DIST += tests/formats/1.dump.gz tests/formats/1.segment.gz
