# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/wheel/background \
	tests/wheel/model \
	tests/wheel/runners \
	tests/wheel/tasks
THREADED_TESTS += tests/wheel/background
EMULATED_TESTS += tests/wheel/background tests/wheel/model tests/wheel/tasks
EXTRA_DIST += tests/wheel/wheels.h
