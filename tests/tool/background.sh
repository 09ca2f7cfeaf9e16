#!/bin/bash
# SPDX-License-Identifier: MIT
# run --bg, and wait.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_bg_returns_once_queued_and_wait_once_all_have_ended() {
	shmcoord run --bg x -- job a
	equal "$(field x '.holders | length')" 1
	shmcoord run --bg x -- job b
	equal "$(field x '.waiters | length')" 1
	expect 0 shmcoord status
	contains "$out" '2 unfinished, 0 failed'
	refused 75 'unfinished: 2' shmcoord wait x -w 10ms
	shmcoord wait x &
	finish a
	await started b
	not is_gone $!
	finish b
	exits 0 $!
	equal "$(field x .available)" 1
}

test_wait_reports_failures_once() {
	shmcoord run --bg --mutex x -- sh -c 'exit 3' 2>message
	shmcoord run --bg --mutex x -- no-such-command 2>/dev/null
	shmcoord run --bg --mutex x -- true
	refused 1 "2 background jobs of 'x' failed" shmcoord wait x
	contains "$(<message)" "status 3: sh -c 'exit 3'"
	expect 0 shmcoord wait x
}

test_a_killed_job_has_failed_whether_running_or_queued() {
	shmcoord run --bg x -- job a
	shmcoord run --bg x -- job b
	await started a
	shmcoord wait x 2>message &
	kill -KILL "$(field x '.waiters[0].pid')"
	await_waiters x 0
	kill -KILL "$(field x '.holders[0].pid')"
	exits 1 $!
	contains "$(<message)" '2 background jobs'
	is_gone "$(<a.pid)"
}

test_what_fails_before_queueing_fails_bg_itself() {
	hold a x
	expect 75 shmcoord run --bg -w 0 x -- true
	refused 125 2 shmcoord run --bg -n 2 x -- true
	expect 75 env --ignore-signal=CHLD shmcoord run --bg -w 0 x -- true
	expect 0 shmcoord wait x
}

test_a_job_that_gives_up_in_the_queue_has_failed() {
	hold a x
	shmcoord run --bg -w 1s x -- true
	expect 1 shmcoord wait x
}

test_a_job_leaves_the_loops_input_alone() {
	local word
	printf '%s\n' a b c | while read -r word; do
		shmcoord run --bg x -- sh -c "cat; echo $word" >>words
	done
	shmcoord wait x
	equal "$(xargs <words)" 'a b c'
}

test_a_job_may_queue_another() {
	shmcoord run --bg x -- sh -c 'job a; shmcoord run --bg x -- touch second'
	shmcoord wait x &
	finish a
	exits 0 $!
	[[ -e second ]]
}

test_wait_refuses_a_name_that_nobody_used() {
	shmcoord run x -- true
	expect 0 shmcoord wait x
	refused 1 typo shmcoord wait typo
}

test_each_user_waits_for_their_own_jobs() {
	need_users
	shmcoord create --group 60000
	as_user 60001 60000 shmcoord run --bg x -- false
	as_user 60002 60000 shmcoord run --bg x -- true
	expect 0 as_user 60002 60000 shmcoord wait x
	expect 1 as_user 60001 60000 shmcoord wait x
}

run_tests "$@"
