# SPDX-License-Identifier: MIT
# What an operator looks through: cycles in status, top, metrics and completion.
operator_tests = tests/operator/cycles.sh tests/operator/top.sh tests/operator/metrics.sh
operator_tests += tests/operator/completion.sh

TESTS += $(operator_tests)
EXTRA_DIST += $(operator_tests)

check_PROGRAMS += tests/operator/puppet
tests_operator_puppet_LDADD = libshmcoord.la
tests_operator_puppet_LDFLAGS = -no-install
