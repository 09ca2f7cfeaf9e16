#!/bin/bash
# SPDX-License-Identifier: MIT
# A run inside the command of another.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_waiting_for_an_ancestor_fails_at_once_and_names_it() {
	local kind
	for kind in -j1 --mutex --lock; do
		shmcoord run "$kind" "x$kind" -- shmcoord run between -- \
			shmcoord run "$kind" "x$kind" -- touch ran 2>message &
		exits 125 $!
		contains "$(<message)" ancestor "pid $! " --reentrant
	done
	[[ ! -e ran ]]
}

test_only_what_ancestors_hold_counts() {
	shmcoord sem set x 3
	shmcoord run x -- shmcoord run x -- shmcoord run x -- true
	refused 125 'needs 1 of the 3 permits, and its ancestors have 3' \
		shmcoord run x -n 2 -- shmcoord run x -- shmcoord run x -- true
	hold stranger x
	shmcoord run x -- shmcoord run x -n 2 -- true &
	await_waiters x 1
	finish stranger
	exits 0 $!
}

test_the_same_name_in_another_segment_is_no_ancestor() {
	SHMCOORD_SEGMENT=$SHMCOORD_SEGMENT.other hold a --mutex m
	expect 75 shmcoord run --mutex m -- \
		shmcoord -s "$SHMCOORD_SEGMENT.other" run --reentrant --mutex -w 0 m -- true
}

test_a_stale_mark_lends_nothing() {
	local marks
	marks=$(shmcoord run x -- printenv SHMCOORD_ANCESTORS)
	hold a x
	expect 75 env SHMCOORD_ANCESTORS="$marks" shmcoord run --reentrant -w 0 x -- true
}

test_a_borrower_sees_what_its_ancestor_holds() {
	shmcoord sem set x --slots a,b,c
	hold first x
	local borrow=(shmcoord run --reentrant)
	equal "$(shmcoord run x -n 2 -- "${borrow[@]}" x -n 2 -- "${borrow[@]}" x --env V -- printenv V)" b
	refused 125 'cannot borrow 2' shmcoord run x -- "${borrow[@]}" x -n 2 -- true
	expect 0 shmcoord run --lock l -- sh -c 'echo "$SHMCOORD_TOKEN"; unset SHMCOORD_TOKEN; "$@"' - \
		"${borrow[@]}" --lock l -- printenv SHMCOORD_TOKEN
	matches "$out" $'^([0-9]+)\n([0-9]+)$'
	equal "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	shmcoord run --mutex m -- "${borrow[@]}" --mutex m -- true
	local long
	long=$(printf '%0255d' 0)
	shmcoord run "$long" -- "${borrow[@]}" "$long" -- true
}

test_siblings_take_turns() {
	shmcoord run -j 2 x -- sh -c '
		shmcoord run --reentrant x -- shmcoord run --reentrant x -- job a &
		job cue
		shmcoord run --reentrant x -- job b
		wait' &
	await started a
	finish cue
	await_waiters x:loan:0.1 1
	not started b
	equal "$(field x .available)" 1
	finish a
	finish b
	exits 0 $!
	expect 0 shmcoord status
	lacks "$out" loan
}

test_a_killed_borrower_has_gone_before_its_sibling_starts() {
	shmcoord run x -- sh -c '
		shmcoord run --reentrant x -- sh -c "job a; :" &
		echo $! >borrower
		job cue
		shmcoord run --reentrant x -- test ! -e "/proc/$(cat a.pid)"' &
	await started a
	finish cue
	await_waiters x:loan:0.1 1
	kill -KILL "$(<borrower)"
	exits 0 $!
}

test_a_lender_keeps_the_hold_for_a_borrower_that_outlives_its_command() {
	shmcoord run x -- sh -c 'shmcoord run --bg --reentrant x -- job a; exit 5' &
	await started a
	await_waiters x:loan:0.1 1
	expect 75 shmcoord run -w 0 x -- true
	finish a
	exits 5 $!
}

test_killing_the_lender_ends_its_borrowers_first() {
	shmcoord run x -- shmcoord run --reentrant x -- sh -c 'job a; :' &
	local lender=$!
	await started a
	shmcoord run x -- test ! -e "/proc/$(<a.pid)" &
	await_waiters x 1
	kill -KILL "$lender"
	exits 0 $!
}

run_tests "$@"
