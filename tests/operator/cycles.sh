#!/bin/bash
# SPDX-License-Identifier: MIT
# status names the cycles of processes that wait on each other, and no others.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/../tool/support.sh"
PATH=$PWD/tests/operator:$PATH

# start TAG STEP...: a puppet, once it has come to the step `rest TAG`. $! is its pid.
start() {
	puppet "${@:2}" &
	await test -p "$1"
}

# go_on TAG NAME COUNT: lets it go on, until NAME has COUNT waiters.
go_on() {
	: >"$1"
	await_waiters "$2" "$3"
}

# cycles [NAME]: each as [certain, [what each process waits for, sorted]].
cycles() {
	shmcoord status --json "$@" | jq -c '[.cycles[] | [.certain, ([.processes[].waits_for] | sort)]]'
}

# cross FIRST_STEP...: one puppet does that and waits for b, while another holds b and waits for a.
cross() {
	start p "$@" rest p take b
	first=$!
	start q take b rest q take a
	second=$!
	go_on p b 1
	equal "$(cycles)" '[]'
	go_on q a 1
}

test_two_processes_that_wait_on_each_other() {
	local view
	shmcoord sem set other 1
	cross take a
	puppet take a &
	await_waiters a 2
	equal "$(cycles)" '[[true,["a","b"]]]'
	equal "$(cycles b)" '[[true,["a","b"]]]'
	equal "$(cycles other)" '[]'
	for view in '' a; do
		expect 0 shmcoord status $view
		contains "$out" Deadlock "waits for 'b', held by pid $second" "waits for 'a', held by pid $first"
		lacks "${out#*Deadlock}" "pid $! "
	done
	kill -KILL "$first"
	await is_gone "$second"
	equal "$(cycles)" '[]'
}

test_another_holder_can_still_release() {
	shmcoord sem set a 2
	hold free a
	cross take a
	equal "$(cycles)" '[]'
	# With the limit lowered, that release would no longer be enough.
	shmcoord sem set a 1
	equal "$(cycles)" '[[true,["a","b"]]]'
	shmcoord sem set a 0
	equal "$(cycles)" '[]'
}

test_a_detached_permit_can_be_released_by_anyone() {
	shmcoord sem set a 2
	shmcoord sem acquire a --lease forever
	cross take a
	equal "$(cycles)" '[]'
}

test_a_lease_will_end() {
	cross lease a
	equal "$(cycles)" '[]'
}

test_one_process_with_two_handles() {
	cross take a new handle
	equal "$(cycles)" '[[true,["a","b"]]]'
}

test_a_process_that_waits_for_itself() {
	start p take a rest p take a
	go_on p a 1
	equal "$(cycles)" '[[true,["a"]]]'
}

test_threads_that_take_turns_are_no_cycle() {
	start p take a new thread rest p take a
	go_on p a 1
	equal "$(cycles)" '[]'
}

test_another_thread_makes_a_cycle_uncertain() {
	cross take a new thread
	equal "$(cycles)" '[[false,["a","b"]]]'
	expect 0 shmcoord status
	contains "$out" 'unless another'
	lacks "$out" Deadlock
}

test_an_asynchronous_request_blocks_nobody() {
	start q take b rest q take a
	start p take a ask b rest p
	go_on q a 1
	await_waiters b 1
	equal "$(cycles)" '[]'
}

test_a_cycle_through_the_order_of_a_queue() {
	shmcoord sem set a 2
	start p take a rest p take b
	puppet take-two a &
	await_waiters a 1
	start q take b rest q take a
	go_on p b 1
	go_on q a 2
	equal "$(cycles)" '[[true,["a","b"]]]'
}

test_nested_runs_which_renew_their_leases() {
	shmcoord run --lock a -- sh -c 'job p; shmcoord run --mutex b -- true; :' &
	local outer=$!
	shmcoord run --mutex b -- sh -c 'job q; exec shmcoord run --lock a -- true' &
	await started q
	finish p
	await_waiters b 1
	equal "$(cycles)" '[]'
	finish q
	await_waiters a 1
	equal "$(cycles)" '[[true,[null,null,"a","b"]]]'
	expect 0 shmcoord status
	contains "$out" "waits for 'a', held by pid $outer" 'waits for its command'
}

test_a_run_that_shows_its_progress_is_waiting_too() {
	start q take b rest q take a
	start_terminal env PATH="$PATH" shmcoord run a -- shmcoord run b -- true
	await shows 'waiting for b'
	go_on q a 1
	equal "$(cycles)" '[[true,[null,"a","b"]]]'
}

test_a_run_does_not_wait_for_its_background_jobs() {
	start q take b rest q take a
	shmcoord run a -- sh -c 'shmcoord run --bg b -- true; job p' &
	await started p
	go_on q a 1
	equal "$(cycles)" '[]'
}

run_tests "$@"
