# SPDX-License-Identifier: MIT
# Shell suites that drive the real tool.
tool_tests = tests/tool/usage.sh tests/tool/sem.sh tests/tool/status.sh tests/tool/segment.sh
tool_tests += tests/tool/run.sh tests/tool/kill.sh tests/tool/nesting.sh tests/tool/background.sh
tool_tests += tests/tool/terminal.sh tests/tool/lease.sh tests/tool/recipes.sh

TESTS += $(tool_tests)
EXTRA_DIST += $(tool_tests) tests/tool/support.sh
