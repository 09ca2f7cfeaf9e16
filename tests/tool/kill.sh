#!/bin/bash
# SPDX-License-Identifier: MIT
# run when it, its guardian or its command is killed, and what the command leaves behind.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

# A shell that closes what it inherited, and whose grandchild does the work.
readonly WRAPPER='for fd in 3 4 5 6 7 8 9; do eval "exec $fd>&-"; done; sh -c "$0 a; :"; :'

# queue_successor ARGUMENT...: it fails if job a is still there when it gets in. $! is its run.
queue_successor() {
	shmcoord run "$@" x -- test ! -e "/proc/$(<a.pid)" &
	await_waiters x 1
}

test_killing_run_ends_the_whole_job_before_the_next_starts() {
	local signal kind runner
	for signal in TERM KILL; do
		for kind in -j1 --lease=1h --mutex --lock; do
			shmcoord run "$kind" x -- sh -c "$WRAPPER" job &
			runner=$!
			await started a
			equal "$(field x '.holders[0].pid')" "$runner"
			queue_successor "$kind"
			kill "-$signal" "$runner"
			exits $((128 + $(kill -l "$signal"))) "$runner"
			exits 0 $!
			rm a.pid
			await shmcoord destroy
		done
	done
}

test_a_child_that_outlives_a_terminated_command_has_the_grace_period() {
	shmcoord run --grace 1h x -- sh -c "$WRAPPER" stubborn-job &
	local runner=$!
	await started a
	queue_successor
	kill "$runner"
	await test -e a.term
	await_waiters x 1
	finish a
	exits 143 "$runner"
	exits 0 $!
}

test_a_worker_in_its_own_session_is_part_of_the_job() {
	shmcoord run x -- sh -c 'setsid job a; :' &
	local runner=$!
	await started a
	at_exit finish_now a
	queue_successor
	kill -KILL "$runner"
	exits 0 $!
}

test_killing_the_process_group_waits_for_the_job_to_go() {
	set -m
	shmcoord run x -- sh -c "$WRAPPER" job &
	set +m
	local group=$!
	at_exit finish_now a
	await started a
	queue_successor
	kill -KILL -- "-$group"
	exits 0 $!
}

test_killing_the_guardian_or_the_command_ends_the_job() {
	local generations runner victim
	for generations in 2 3; do
		shmcoord run x -- sh -c "$WRAPPER" job &
		runner=$!
		await started a
		victim=$(<a.pid)
		for _ in $(seq "$generations"); do victim=$(parent_of "$victim"); done
		[[ $victim != "$runner" ]]
		queue_successor
		kill -KILL "$victim"
		exits 137 "$runner"
		exits 0 $!
		rm a.pid
	done
}

test_the_command_dies_even_with_both_run_and_its_guardian() {
	hold a x
	local guardian
	guardian=$(parent_of "$(<a.pid)")
	equal "$(<"/proc/$guardian/comm")" shmcoord-guard
	kill -STOP "$guardian" $!
	kill -KILL $! "$guardian"
	await is_gone "$(<a.pid)"
	shmcoord run x -- true
}

test_a_command_beyond_signals_keeps_the_hold_past_its_lease() {
	need_users
	local kind runners=() successors=()
	for kind in --lease=1s '--lock --ttl=1s'; do
		# shellcheck disable=SC2086 # one or two options
		setpriv --bounding-set=-kill --inh-caps=-kill -- shmcoord run $kind "x${#runners[@]}" -- \
			setpriv --reuid 60001 job "a${#runners[@]}" &
		runners+=($!)
	done
	await started a0
	await started a1
	shmcoord run x0 -- test ! -e "/proc/$(<a0.pid)" &
	successors+=($!)
	shmcoord run --lock x1 -- test ! -e "/proc/$(<a1.pid)" &
	successors+=($!)
	kill -KILL "${runners[@]}"
	sleep 2 # two leases
	await_waiters x0 1
	await_waiters x1 1
	finish a0
	finish a1
	exits 0 "${successors[0]}"
	exits 0 "${successors[1]}"
}

test_the_commands_exit_ends_the_hold_whatever_it_left() {
	at_exit finish_now daemon
	expect 3 shmcoord run x -- sh -c 'setsid job daemon & job child & exit 3'
	shmcoord run -w 0 x -- true
	await started daemon
	await started child
	not is_gone "$(<daemon.pid)"
	not is_gone "$(<child.pid)"
}

test_a_daemon_neither_dies_with_a_killed_run_nor_keeps_its_hold() {
	at_exit finish_now daemon
	shmcoord run x -- sh -c 'setsid -f job daemon; exec job a' &
	await started daemon
	await started a
	kill -KILL $!
	shmcoord run x -- true
	not is_gone "$(<daemon.pid)"
}

test_killing_a_waiter_frees_nothing() {
	hold a x
	shmcoord run x -- job b &
	await_waiters x 1
	kill $!
	exits 143 $!
	await_waiters x 0
	expect 75 shmcoord run -w 0 x -- true
	not started b
}

# Each slot's file lock lasts exactly as long as the processes of its job.
work() {
	local number job='exec 9>"slot.$SHMCOORD_SLOT"; flock -n 9 || echo >>overlaps; sleep "$0"; :'
	RANDOM=$1
	for number in {1..50}; do
		if ((number % 3)); then
			shmcoord run x -- sh -c "$job" 0.005
		else
			timeout --foreground -s KILL "$((RANDOM % 300 + 1))e-4" \
				shmcoord run x -- sh -c "$job" 1000 || (($? == 137))
		fi
	done
}

test_five_hundred_jobs_with_a_third_killed() {
	local seed workers=() worker
	shmcoord sem set x 4
	for seed in {1..10}; do
		work "$seed" &
		workers+=($!)
	done
	for worker in "${workers[@]}"; do wait "$worker"; done
	[[ ! -e overlaps ]]
	equal "$(echo slot.*)" 'slot.0 slot.1 slot.2 slot.3'
	await field_is x '[.available, .waiters, .counters.deaths > 0]' '[4,[],true]'
	shmcoord check
}

run_tests "$@"
