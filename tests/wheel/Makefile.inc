# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/wheel/background \
	tests/wheel/crash \
	tests/wheel/lease_crash \
	tests/wheel/leases \
	tests/wheel/model \
	tests/wheel/namespace \
	tests/wheel/reboot \
	tests/wheel/runners \
	tests/wheel/tasks
THREADED_TESTS += tests/wheel/background
EMULATED_TESTS += tests/wheel/background tests/wheel/model tests/wheel/tasks
TESTS += tests/wheel/tool.sh
EXTRA_DIST += tests/wheel/expiries.h tests/wheel/tool.sh tests/wheel/wheels.h
