# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/async/calls \
	tests/async/crash \
	tests/async/life \
	tests/async/listeners \
	tests/async/objects \
	tests/async/reads
THREADED_TESTS += tests/async/calls tests/async/listeners tests/async/objects tests/async/reads
EXTRA_DIST += tests/async/loop.h tests/async/puppet.h
