#!/bin/bash
# SPDX-License-Identifier: MIT
# status, and text from outside in its tables and JSON.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_looking_creates_nothing() {
	refused 1 "$SHMCOORD_SEGMENT" shmcoord status
	refused 1 "$SHMCOORD_SEGMENT" shmcoord check
	[[ ! -e $SHMCOORD_SEGMENT ]]
	shmcoord create
	refused 1 nothing-here shmcoord status nothing-here --json
	equal "$(shmcoord status --json | jq -c '[.objects, .processes, .mode]')" '[[],[],"0600"]'
}

test_a_stopped_holder_and_two_waiters() {
	shmcoord sem set x 2
	hold a x --lease 1h
	local holder=$!
	shmcoord run x -n 2 -- job b &
	local first=$!
	await_waiters x 1
	shmcoord run x -n 2 -- job 'c d' &
	local second=$!
	await_waiters x 2
	kill -STOP "$holder"
	await is_stopped "$holder"

	equal "$(field x '[.name, .kind, .permits, .available, .memory > 0]')" '["x","semaphore",2,1,true]'
	equal "$(field x '.holders[] | [.slot, .pid, .uid, .command, .stopped, .foreign]')" \
		"[0,$holder,$UID,\"job a\",true,false]"
	equal "$(field x '.holders[0] | .age > 0 and .lease_left > 3000 and (.id | length) == 32')" true
	equal "$(field x '[.waiters[] | .pid, .count]')" "[$first,2,$second,2]"

	expect 0 shmcoord status
	contains "$out" "$SHMCOORD_SEGMENT: " 'mode 600' 'used of 1 GiB, 3 attached' \
		'x: semaphore, 1 of 2 held, 2 waiting'
	matches "$out" "0 +$holder +[^ ]+ +[0-9.a-z]+ +59m[0-9s]* +stopped +job a"
	matches "$out" "1 +$first .* job b.*2 +$second .* job 'c d'"
	lacks "$out" $'\e'
	expect 0 shmcoord status x
	contains "$out" 'so far: 1 granted'
}

test_mutexes_and_locks() {
	hold a --mutex m
	local runner=$!
	hold b --lock l
	equal "$(field m '[.kind, .owner_died, .holders[0].pid]')" "[\"mutex\",false,$runner]"
	expect 0 shmcoord status
	contains "$out" 'm: mutex, held' 'l: lock, held' "$(job_env b SHMCOORD_TOKEN)" 'job b'
	kill -KILL "$runner"
	await field_is m .owner_died true
	expect 0 shmcoord status m
	contains "$out" 'm: mutex, free, a holder died'
}

test_a_pid_from_another_namespace_is_marked() {
	unshare --pid --fork true 2>/dev/null || skip 'needs PID namespaces'
	unshare --pid --fork shmcoord run x -- job a &
	local container=$!
	await started a
	equal "$(field x '.holders[0] | [.pid, .foreign]')" '[1,true]'
	expect 0 shmcoord status
	contains "$out" '1 (foreign)'
	finish a 3
	exits 3 "$container"
}

test_names_stay_valid_and_distinct_in_json() {
	local name
	for name in $'\xff' $'\xfe' $'\xef\xbf\xbdff' '\xff' $'\xed\xa0\x80' $'a"\\\n\e[31m' 'größe 日本'; do
		shmcoord sem set "$name" 1
	done
	expect 0 shmcoord status --json
	iconv -f UTF-8 -t UTF-16 out >/dev/null
	equal "$(jq -ac '[.objects[].name] | sort' out)" \
		'["\\xff","a\"\\\n\u001b[31m","gr\u00f6\u00dfe \u65e5\u672c","\ufffded\ufffda0\ufffd80","\ufffdef\ufffdbf\ufffdbdff","\ufffdfe","\ufffdff"]'
}

test_control_characters_never_reach_a_table_or_a_message() {
	local name=$'a\e]0;x\a\n\xc2\x9b\xe2\x80\xae\xff größe %s'
	local shown='a\x1b]0;x\x07\x0a\xc2\x9b\xe2\x80\xae\xff größe %s'
	shmcoord sem set "$name" --slots $'\e[2J'
	shmcoord run "$name" -- sh -c 'exec job a' $'\e[5m' &
	await started a
	expect 0 shmcoord status
	contains "$out" "$shown: semaphore" 'slots: \x1b[2J' '\x1b[5m'
	lacks "$out" $'\e'
	refused 1 "$shown" shmcoord destroy
	lacks "$err" $'\e'
}

test_columns_line_up_with_wide_characters() {
	shmcoord sem set x --slots 日本語,abcdef
	hold a x -n 2
	expect 0 shmcoord status x
	contains "$out" "  日本語  $! " "  abcdef  $! "
}

run_tests "$@"
