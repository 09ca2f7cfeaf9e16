# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/lock/crash \
	tests/lock/lock \
	tests/lock/model \
	tests/lock/retie \
	tests/lock/standby \
	tests/lock/tokens \
	tests/lock/waiting \
	tests/lock/worker \
	tests/lock/worker_process
THREADED_TESTS += tests/lock/model tests/lock/worker
EMULATED_TESTS += tests/lock/lock tests/lock/model tests/lock/worker
TESTS += tests/lock/tool.sh
EXTRA_DIST += tests/lock/lockers.h tests/lock/tool.sh
