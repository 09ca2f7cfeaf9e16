# SPDX-License-Identifier: MIT
if BUILD_BENCH
TESTS += tests/bench/smoke.sh
endif
EXTRA_DIST += tests/bench/smoke.sh
