# SPDX-License-Identifier: MIT
EXTRA_DIST += bootstrap .clang-format .clang-tidy compile_flags.txt lib/shmcoord.abi
EXTRA_DIST += scripts/check.sh scripts/common.sh scripts/count-cases.awk scripts/demo.sh
EXTRA_DIST += scripts/packages.txt scripts/stages tests/install/client.c
