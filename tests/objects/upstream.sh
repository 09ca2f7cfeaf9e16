#!/bin/bash
# SPDX-License-Identifier: MIT
# doc/upstream.md names only what the header has, and what a test uses.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/../tool/support.sh"

# The library's functions and constants in these files and folders.
names_in() {
	(cd "$source_dir" && grep -rhoE --include='*.[ch]' --include='*.md' \
		'\b(shmcoord_[a-z_]+\(|SHMCOORD_[A-Z_]+)' "$@") | tr -d '(' | sort -u
}

# require_all_in FOLDER
require_all_in() {
	names_in doc/upstream.md >named
	names_in "$1" >found
	[[ -s named ]]
	equal "$(comm -23 named found)" ''
}

test_the_header_has_every_call() {
	require_all_in include
}

test_a_test_makes_every_call() {
	require_all_in tests
}

run_tests "$@"
