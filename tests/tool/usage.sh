#!/bin/bash
# SPDX-License-Identifier: MIT
# What all commands share: help, wrong usage, values as people type them, and output.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_version() {
	expect 0 shmcoord --version
	matches "$out" '^shmcoord [0-9]+\.[0-9]+\.[0-9]+$'
}

test_wrong_usage_names_the_cause() {
	refused 2 'a command is missing' shmcoord
	refused 2 "unknown command 'frobnicate'" shmcoord frobnicate
	refused 2 "'--frobnicate'" shmcoord --frobnicate
	refused 2 '--segment needs a value' shmcoord -s
}

test_a_write_error_is_reported() {
	refused 1 'No space left on device' sh -c 'shmcoord --help >/dev/full'
	refused 1 'Bad file descriptor' sh -c 'shmcoord --help >&-'
}

run_tests "$@"
