# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/segment/base \
	tests/segment/crash \
	tests/segment/inspect \
	tests/segment/limits \
	tests/segment/machine \
	tests/segment/open \
	tests/segment/process \
	tests/segment/reboot
THREADED_TESTS += tests/segment/base
EMULATED_TESTS += tests/segment/base
