# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/waiting/crash \
	tests/waiting/death \
	tests/waiting/fairness \
	tests/waiting/races \
	tests/waiting/threads \
	tests/waiting/wakeups
THREADED_TESTS += tests/waiting/threads
EMULATED_TESTS += tests/waiting/threads
