# SPDX-License-Identifier: MIT
C_TESTS += tests/async/calls tests/async/life tests/async/objects
THREADED_TESTS += tests/async/calls tests/async/objects
EXTRA_DIST += tests/async/loop.h tests/async/puppet.h
