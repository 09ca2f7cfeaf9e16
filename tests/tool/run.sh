#!/bin/bash
# SPDX-License-Identifier: MIT
# run: limits, statuses, and what its command is given.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_it_passes_on_the_commands_status() {
	expect 0 shmcoord run x -- echo hello
	equal "$out|$err" 'hello|'
	expect 7 shmcoord run x -- sh -c 'exit 7'
	expect 143 shmcoord run x -- sh -c 'kill $$'
	refused 127 no-such-command shmcoord run x -- no-such-command
	refused 126 'Permission denied' shmcoord run x -- /dev/null
	echo 'exit 9' >script
	chmod +x script
	expect 9 shmcoord run x -- ./script
	equal "$(field x '[.available, .counters.deaths]')" '[1,0]'
}

test_the_commands_words_are_its_own() {
	expect 0 shmcoord run x -- printf '[%s]' -- --help '' 'a b' -j
	equal "$out" '[--][--help][][a b][-j]'
	expect 0 shmcoord run x -j 2 printf '[%s]' -n 2
	equal "$out" '[-n][2]'
	shmcoord run -- -x -- true
	equal "$(field -x .permits)" 1
}

test_its_own_failures_are_125() {
	refused 125 'NAME is missing' shmcoord run
	refused 125 'NAME must come before' shmcoord run -- echo hello
	refused 125 'command to run is missing' shmcoord run x --
	refused 125 '--jobs' shmcoord run -j 0 x -- true
	refused 125 'more than 0' shmcoord run --lease 0 x -- true
	refused 125 '-j applies only to a semaphore' shmcoord run --mutex -j 2 x -- true
	refused 125 '--lease applies only' shmcoord run --lock --lease 1 x -- true
	refused 125 '--ttl applies only' shmcoord run --ttl 1 x -- true
	refused 125 either shmcoord run --mutex --lock x -- true
	refused 125 "variable's name" shmcoord run --env A=B x -- true
	refused 125 "$SHMCOORD_SEGMENT" shmcoord run --existing x -- true
	[[ ! -e $SHMCOORD_SEGMENT ]]
	shmcoord run x -- true
	refused 125 semaphore shmcoord run --mutex x -- true
	refused 125 typo shmcoord run --existing typo -- true
	expect 1 shmcoord status typo
	expect 0 shmcoord run --existing x -- true
}

test_busy_is_75_and_quiet() {
	local kind
	for kind in -j1 --mutex --lock; do
		hold "a$kind" "$kind" "x$kind"
		expect 75 shmcoord run -w 0 "$kind" "x$kind" -- touch ran
		equal "$out$err" ''
		expect 3 shmcoord run -w 20ms --busy-exit 3 -v "$kind" "x$kind" -- touch ran
		contains "$err" 'shmcoord: '
	done
	[[ ! -e ran ]]
}

test_j_applies_only_to_an_idle_unconfigured_semaphore() {
	shmcoord run x -- true
	equal "$(field x .permits)" 1
	hold a -j 3 x
	refused 125 3 shmcoord run -j 5 x -- true
	contains "$err" 5
	shmcoord run x -- true
	shmcoord run -j 3 x -- true
	finish a
	wait
	shmcoord run -j 5 x -- true
	equal "$(field x .permits)" 5
	shmcoord sem set x 2
	shmcoord run -j 9 x -- true
	equal "$(field x .permits)" 2
}

test_slots_are_distinct_and_too_many_fail_at_once() {
	shmcoord sem set x 4
	hold a x
	hold b x -n 2 --env CARDS
	hold c x
	equal "$(job_env b CARDS)" "$(job_env b SHMCOORD_SLOT)"
	equal "$(for tag in a b c; do job_env $tag SHMCOORD_SLOT; done | tr , '\n' | sort | xargs)" '0 1 2 3'
	refused 125 5 shmcoord run x -n 5 -- true
	contains "$err" 4
}

test_a_limit_of_zero_pauses() {
	shmcoord sem set x 0
	shmcoord run x -- true &
	await_waiters x 1
	shmcoord sem add x 1
	exits 0 $!
}

test_ten_jobs_are_served_in_order_beside_a_busy_loop() {
	local number runners=()
	hold first x
	for number in {1..10}; do
		shmcoord run x -- sh -c "echo $number >>order" &
		runners+=($!)
		await_waiters x "$number"
	done
	while [[ ! -e enough ]]; do shmcoord run -w 0 --busy-exit 0 x -- true; done &
	finish first
	wait "${runners[@]}"
	: >enough
	wait
	equal "$(xargs <order)" '1 2 3 4 5 6 7 8 9 10'
}

test_descriptors_pass_through_and_none_is_added() {
	local list='ls /proc/$$/fd'
	equal "$(shmcoord run x -- sh -c "$list" 7</dev/null <&-)" "$(sh -c "$list" 7</dev/null <&-)"
	equal "$(echo in | shmcoord run x -- sh -c 'cat >&5' 5>&1)" in
}

test_signal_settings_and_the_process_group_pass_through() {
	local odd=(env '--ignore-signal=CHLD,HUP' --block-signal=USR1)
	local show=(grep -E '^(SigBlk|SigIgn|NSpgid|NSsid)' /proc/self/status)
	equal "$("${odd[@]}" shmcoord run x -- "${show[@]}")" "$("${odd[@]}" "${show[@]}")"
}

test_a_signal_to_run_reaches_the_command() {
	mkfifo gate
	env --default-signal shmcoord run x -- sh -c '
		for signal in HUP INT USR1; do trap "echo $signal >>got" $signal; done
		trap "exit 42" TERM
		exec 9<>gate
		: >ready
		while :; do read -r line <&9; done' &
	local runner=$! signal
	await test -e ready
	for signal in HUP INT USR1; do
		kill "-$signal" "$runner"
		await grep -qs "$signal" got
	done
	kill "$runner"
	exits 42 "$runner"
	equal "$(xargs <got)" 'HUP INT USR1'
}

test_run_stops_and_goes_on_with_its_command() {
	hold a x
	local runner=$! command
	command=$(<a.pid)
	kill -TSTP "$runner"
	await is_stopped "$runner"
	is_stopped "$command"
	kill -CONT "$runner"
	await not is_stopped "$command"
	kill -TSTP "$command"
	await is_stopped "$runner"
	kill -CONT "$command"
	finish a 4
	exits 4 "$runner"
}

# is_pending SIGNAL PID
is_pending() {
	(($(sed -n 's/^ShdPnd:\t/0x/p' "/proc/$2/status") >> ($(kill -l "$1") - 1) & 1))
}

test_a_stop_that_is_undone_before_it_arrives_leaves_nobody_stopped() {
	hold a x
	local guardian signal
	guardian=$(parent_of "$(<a.pid)")
	await field_is x '.holders[0].age > 0.1' true
	kill -STOP "$guardian"
	for signal in TSTP CONT; do
		kill "-$signal" $!
		await not is_pending "$signal" $!
	done
	kill -CONT "$guardian"
	finish a 4
	exits 4 $!
}

test_a_mutex_tells_of_a_killed_holder_until_one_finishes() {
	local show=(shmcoord run --mutex m -- sh -c 'echo "${SHMCOORD_OWNER_DIED-unset}"')
	equal "$(SHMCOORD_OWNER_DIED=1 "${show[@]}")" unset
	expect 1 shmcoord run --mutex m -- false
	equal "$("${show[@]}")" unset
	hold a --mutex m
	kill -KILL $!
	expect 127 shmcoord run --mutex m -- no-such-command
	equal "$("${show[@]}")" 1
	equal "$("${show[@]}")" unset
	expect 137 shmcoord run --mutex m -- sh -c 'kill -KILL $$'
	equal "$("${show[@]}")" 1
}

run_tests "$@"
