#!/bin/bash
# SPDX-License-Identifier: MIT
# ./bootstrap check: runs the stages in scripts/stages/, times them, and sums their test cases.
set -euo pipefail
. scripts/common.sh

STAGES=()
FILES=()
declare -A GROUPS_OF SUMMARY_OF

# stage NAME PACKAGE_GROUPS SUMMARY: declares the function stage_NAME, which runs under `set -e`.
stage() {
	STAGES+=("$1")
	GROUPS_OF[$1]=$2
	SUMMARY_OF[$1]=$3
}

. scripts/stages/lint.sh

usage() {
	local name
	echo "usage: ./bootstrap check [STAGE...] [FILE...]"
	echo
	for name in "${STAGES[@]}"; do
		printf '  %-10s %s\n' "$name" "${SUMMARY_OF[$name]}"
	done
	printf '  %-10s %s\n' lint 'format, shell and tidy'
}

chosen=()
for argument; do
	if [[ $argument == -h || $argument == --help ]]; then
		usage
		exit
	elif [[ $argument == lint ]]; then
		chosen+=(format shell tidy)
	elif [[ -v GROUPS_OF[$argument] ]]; then
		chosen+=("$argument")
	elif [[ -e $argument ]]; then
		FILES+=("$argument")
	else
		die "'$argument' is neither a stage nor a file: see ./bootstrap check --help"
	fi
done
((${#chosen[@]})) || chosen=("${STAGES[@]}")
status=0
for name in "${chosen[@]}"; do
	set +e
	(
		set -e
		"stage_$name"
	)
	result=$?
	set -e
	echo "== $name: exit $result"
	((result == 0)) || status=1
done
exit $status
