#!/bin/bash
# SPDX-License-Identifier: MIT
# ./bootstrap check: runs the stages in scripts/stages/, times them, and sums their test cases.
set -euo pipefail
. scripts/common.sh

STAGES=()
FILES=()
declare -A LANE_OF GROUPS_OF SUMMARY_OF

# stage NAME LANE PACKAGE_GROUPS SUMMARY: declares the function stage_NAME, which runs under `set -e`.
# The two lanes run side by side. Tests often sleep, so they take the "front" lane, and stages that
# only compute take the "back" one, at a low priority, to fill the gaps.
stage() {
	STAGES+=("$1")
	LANE_OF[$1]=$2
	GROUPS_OF[$1]=$3
	SUMMARY_OF[$1]=$4
}

# record passed|failed|skipped NAME: counts one test case of the running stage.
record() {
	echo "$1 $2" >>"$CASES"
}

# attempt COMMAND...: runs it under `set -e`, which `if` and `||` would turn off, and sets STATUS.
attempt() {
	set +e
	(
		set -e
		"$@"
	)
	STATUS=$?
	set -e
}

# verify NAME COMMAND...: a test case, which passes if COMMAND succeeds. Only a failure is logged.
verify() {
	attempt "${@:2}" >"$CASES.output" 2>&1
	if ((STATUS == 0)); then
		record passed "$1"
	else
		record failed "$1"
		echo "== failed: $1"
		cat "$CASES.output"
	fi
}

. scripts/stages/lint.sh
. scripts/stages/tests.sh
. scripts/stages/torture.sh
. scripts/stages/models.sh
. scripts/stages/aarch64.sh
. scripts/stages/packaging.sh
. scripts/stages/interface.sh
. scripts/stages/hostile.sh

usage() {
	local name
	printf 'usage: ./bootstrap check [STAGE...] [FILE...]\n\n'
	for name in "${STAGES[@]}"; do
		printf '  %-9s %s\n' "$name" "${SUMMARY_OF[$name]}"
	done
	printf '  %-9s %s\n\n' lint 'format, shell and tidy'
	echo "With no stage, all run. Files and folders narrow the lint and test stages to themselves."
	echo "Each stage's output is kept in build/logs/. JOBS sets how many cores to use."
}

parse_arguments() {
	local argument
	for argument; do
		if [[ $argument == -h || $argument == --help ]]; then
			usage
			exit
		elif [[ $argument == lint ]]; then
			CHOSEN+=(format shell tidy)
		elif [[ -n $argument && -n ${LANE_OF[$argument]-} ]]; then
			CHOSEN+=("$argument")
		elif [[ -e $argument ]]; then
			FILES+=("$(realpath --relative-to=. "$argument")")
		else
			die "'$argument' is neither a stage nor a file: see ./bootstrap check --help"
		fi
	done
	((${#CHOSEN[@]})) || CHOSEN=("${STAGES[@]}")
}

# totals CASES_FILE...
totals() {
	awk '{ n[$1]++ } END {
		printf "%d passed, %d failed", n["passed"], n["failed"]
		print n["skipped"] ? ", " n["skipped"] " skipped" : ""
	}' "$@"
}

# A stage that breaks without a failed case counts as one, so that the total never hides it.
run_stage() {
	local name=$1 TIMEFORMAT='%0R %0U %0S' elapsed user system verdict=ok cases=
	CASES=$LOGS/$name.cases
	{ time attempt "stage_$name" >"$LOGS/$name.log" 2>&1 </dev/null; } 2>"$LOGS/$name.time"
	read -r elapsed user system <"$LOGS/$name.time"
	((STATUS == 0)) || grep -q '^failed' "$CASES" || record failed "the stage itself"
	if grep -q '^failed' "$CASES"; then
		verdict=FAILED
		tail -n 300 "$LOGS/$name.log"
	fi
	[[ ! -s $CASES ]] || cases="($(totals "$CASES"))"
	printf '%-9s %-6s %4d s, %4d s of CPU  %s\n' "$name" "$verdict" "$elapsed" $((user + system)) "$cases"
}

run_lane() {
	local name
	for name in "${CHOSEN[@]}"; do
		[[ ${LANE_OF[$name]} != "$1" ]] || run_stage "$name"
	done
}

run_lanes() {
	# Job control gives the back lane a process group, by which an interrupted run ends it.
	set -m
	(
		renice -n 10 -p "$BASHPID" >/dev/null || true
		run_lane back
	) &
	BACK_LANE=$!
	set +m
	trap 'kill -- "-$BACK_LANE" 2>/dev/null' EXIT
	run_lane front
	wait "$BACK_LANE"
	trap - EXIT
}

CHOSEN=()
parse_arguments "$@"
[[ -e .git ]] || die "check needs a git clone; in a release, use ./configure && make check"

LOGS=$ROOT/build/logs
mkdir -p "$LOGS"
groups=
case_files=()
for name in "${CHOSEN[@]}"; do
	groups+=" ${GROUPS_OF[$name]}"
	case_files+=("build/logs/$name.cases")
	: >"$LOGS/$name.cases"
done
need_packages "$groups"
[[ $groups != *build* ]] || quietly generate_configure

run_lanes
awk '$1 != "passed" { stage = FILENAME; gsub(/.*\/|\.cases/, "", stage); $1 = $1 " in " stage ":"; print }' \
	"${case_files[@]}"
echo "$SECONDS s in all; the logs are in build/logs/"
totals "${case_files[@]}"
! grep -q '^failed' "${case_files[@]}"
