# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/mutex/mutex
EMULATED_TESTS += tests/mutex/mutex
