# SPDX-License-Identifier: MIT
# Shell suites that drive the real tool.
tool_tests = tests/tool/usage.sh

TESTS += $(tool_tests)
EXTRA_DIST += $(tool_tests) tests/tool/support.sh
