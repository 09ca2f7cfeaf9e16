#!/bin/bash
# SPDX-License-Identifier: MIT
# The timer commands, and a wheel in status.
# shellcheck source=tests/tool/support.sh
# shellcheck disable=SC2016 # the commands expand their own variables
. "${0%/*}/../tool/support.sh"

add() {
	shmcoord timer add jobs "$@"
}

drain() {
	shmcoord timer run jobs --drain "$@"
}

errors() {
	shmcoord timer errors jobs --json | jq -r "$1"
}

test_tasks_run_in_the_order_of_their_times() {
	local first
	first=$(add 0 first)
	matches "$first" '^[0-9a-f]{32}$'
	add 0 'second one' >/dev/null
	add 50ms third >/dev/null
	add 0 elsewhere --handler other >/dev/null
	expect 0 drain -- sh -c 'cat; echo " $SHMCOORD_ATTEMPT"; echo "$SHMCOORD_TASK" >>ids'
	equal "$out" $'first 1\nsecond one 1\nthird 1'
	equal "$(head -1 ids)" "$first"
	equal "$(field jobs '[.kind, .pending, .completed] | @csv')" '"wheel",1,3'
	expect 0 drain --handler other -- cat
	equal "$out" elsewhere
	expect 0 shmcoord check
}

test_a_payload_from_standard_input_arrives_whole() {
	head -c 16384 /dev/urandom >payload
	add 0 <payload >/dev/null
	drain -- cat | cmp - payload
	echo >>payload
	refused 1 'the limit is 16384' add 0 <payload
	equal "$(field jobs .pending)" 0
}

test_list_cancel_and_reschedule() {
	local late early
	late=$(add 2h $'late\e[2J')
	early=$(add 1h early --every 5m --json | jq -r .id)
	expect 0 shmcoord timer list jobs
	matches "$out" "$early +in (59m|1h).* 5m +default +early.*$late"
	contains "$out" 'late\x1b[2J'
	expect 0 shmcoord timer reschedule jobs "${late^^}" 1m
	equal "$(shmcoord timer list jobs --json | jq -r '"\(.id) \(.period)"')" \
		"$late null"$'\n'"$early 300"
	expect 0 shmcoord timer cancel jobs "$late"
	refused 1 'no pending task has this id' shmcoord timer cancel jobs "$late"
	expect 0 shmcoord timer list jobs --handler other
	equal "$out" ''
	expect 0 drain -- false
	expect 0 shmcoord status jobs
	contains "$out" 'jobs: wheel, 1 pending' 'step 1ms'
}

test_failures_and_retries_reach_the_error_queue() {
	shmcoord timer create jobs --attempts 2 --max-errors 3
	for status in 9 3 75; do
		add 0 "exit $status" >/dev/null
	done
	add 0 'kill -9 $$' >/dev/null
	expect 0 drain --retry 0 -- sh
	contains "$err" 'failed with status 3'
	equal "$(errors '"\(.seq) \(.result) \(.attempts) \(.payload)"')" \
		$'1 3 1 exit 3\n2 75 2 exit 75\n3 137 2 kill -9 $$'
	expect 0 shmcoord timer errors jobs
	contains "$err" '1 earlier errors overflowed'
	contains "$out" 'result 75 in attempt 2'
	expect 0 shmcoord timer errors jobs --from 3
	lacks "$out" 'exit 75'
	equal "$(field jobs '[.errors, .errors_dropped] | @csv')" 3,1
}

test_following_errors() {
	shmcoord timer create jobs
	shmcoord timer errors jobs -f >followed 2>/dev/null &
	local follower=$!
	add 0 doomed >/dev/null
	expect 0 drain -- false
	await grep -q doomed followed
	shmcoord rm jobs
	exits 1 "$follower"
}

test_a_command_that_cannot_start_costs_no_task() {
	add 0 a >/dev/null
	add 0 b >/dev/null
	refused 127 "cannot run 'no-such-command'" drain -- no-such-command
	equal "$(field jobs '[.pending, .errors] | @csv')" 2,0
}

test_a_killed_runner_takes_its_command_along_and_the_task_runs_again() {
	local id
	id=$(add 0 payload)
	shmcoord timer run jobs -- sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600' &
	local runner=$!
	await test -e pid
	refused 1 'is running' shmcoord timer cancel jobs "$id"
	contains "$(shmcoord timer list jobs)" running
	kill -KILL "$runner"
	exits 137 "$runner"
	await is_gone "$(<pid)"
	expect 0 drain -- sh -c 'cat; echo " $SHMCOORD_ATTEMPT"'
	equal "$out" 'payload 2'
}

test_a_signal_lets_running_commands_finish() {
	add 0 a >/dev/null
	add 0 b >/dev/null
	add 1h c >/dev/null
	shmcoord timer run jobs -j 2 -- sh -c 'exec job "$(cat)"' &
	local runner=$!
	await started a
	await started b
	kill -TERM "$runner"
	finish a
	finish b
	exits 0 "$runner"
	equal "$(field jobs '[.pending, .completed] | @csv')" 1,2
}

test_removing_the_wheel_ends_its_runner() {
	shmcoord timer run jobs -- cat 2>message &
	local runner=$!
	await field_is jobs .idle_runners 1
	shmcoord rm jobs --force
	exits 1 "$runner"
	contains "$(<message)" deleted
}

test_refusals_name_their_cause() {
	refused 2 DELAY add soon x
	refused 2 '--handler is empty' add 1s x --handler ''
	refused 1 'no segment' shmcoord timer list jobs
	shmcoord timer create jobs --max-pending 1
	expect 0 shmcoord timer create jobs --max-pending 1
	refused 1 'other options' shmcoord timer create jobs --max-pending 2
	not add 1h x >/dev/full 2>/dev/null
	add 1h x >/dev/null
	refused 1 'is full' add 1h y
	refused 1 'no object named' shmcoord timer errors other
	shmcoord sem set pool 1
	refused 1 'is a semaphore, not a wheel' shmcoord timer add pool 1s x
}

run_tests "$@"
