# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/sem/crash \
	tests/sem/crash_limits \
	tests/sem/labels \
	tests/sem/long_stop \
	tests/sem/model \
	tests/sem/permits \
	tests/sem/storm \
	tests/sem/waiting \
	tests/sem/wall_clock
THREADED_TESTS += tests/sem/model
EMULATED_TESTS += tests/sem/labels tests/sem/model tests/sem/permits tests/sem/waiting
