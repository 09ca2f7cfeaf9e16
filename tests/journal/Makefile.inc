# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/journal/crash \
	tests/journal/events \
	tests/journal/journal \
	tests/journal/model \
	tests/journal/power \
	tests/journal/stress \
	tests/journal/waiting
THREADED_TESTS += tests/journal/stress
EMULATED_TESTS += tests/journal/journal tests/journal/model
TESTS += tests/journal/tool.sh
EXTRA_DIST += tests/journal/records.h tests/journal/tool.sh
