# SPDX-License-Identifier: MIT
C_TESTS += tests/async/calls tests/async/life
THREADED_TESTS += tests/async/calls
EXTRA_DIST += tests/async/loop.h tests/async/puppet.h
