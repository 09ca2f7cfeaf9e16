#!/bin/bash
# SPDX-License-Identifier: MIT
# run when its hold is renewed, lost or revoked.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_leases_are_renewed_for_as_long_as_the_command_runs() {
	hold a x --lease 1s -j 2 -n 2
	local sem_runner=$!
	hold b --lock l --ttl 1s
	local lock_runner=$!
	expect 75 shmcoord run -w 2.5s --lock l -- true
	expect 75 shmcoord run -w 0 x -- true
	finish a
	finish b
	exits 0 "$sem_runner"
	exits 0 "$lock_runner"
}

test_a_lost_lease_ends_the_command() {
	hold a x --lease 1s 2>message
	local runner=$!
	kill -STOP "$runner"
	hold b x
	kill -CONT "$runner"
	exits 124 "$runner"
	is_gone "$(<a.pid)"
	contains "$(<message)" "the hold on 'x' was lost"
	equal "$(field x '.holders[0].pid')" $!
}

test_a_loss_counts_even_if_the_command_finished_unaware() {
	hold a x
	local runner=$!
	kill -STOP "$runner"
	await is_stopped "$runner"
	shmcoord sem revoke x 0 --force
	finish a
	await is_gone "$(<a.pid)"
	kill -CONT "$runner"
	exits 124 "$runner"
}

test_a_lapsed_lock_with_no_rival_is_kept() {
	hold a --lock l --ttl 200ms
	kill -STOP $!
	await field_is l .holders '[]'
	kill -CONT $!
	await field_is l '.holders | length' 1
	finish a
	exits 0 $!
}

test_a_revoked_job_has_gone_before_its_slot_is_granted_again() {
	shmcoord run --grace 1h x -- stubborn-job a 2>message &
	local runner=$!
	await started a
	shmcoord run x -- test ! -e "/proc/$(<a.pid)" &
	await_waiters x 1
	shmcoord sem revoke x 0
	await test -e a.term
	equal "$(field x '[.holders[0].wanted, (.waiters | length)]')" '[true,1]'
	finish a
	exits 124 "$runner"
	exits 0 $!
	contains "$(<message)" revoked
}

test_kill_follows_the_grace_period() {
	shmcoord run --grace 50ms -j 2 -n 2 x -- sh -c 'stubborn-job a; :' &
	await started a
	shmcoord sem revoke x 1
	exits 124 $!
	is_gone "$(<a.pid)"
	equal "$(field x .available)" 2
}

test_a_forced_revoke_grants_at_once_and_ends_the_job() {
	shmcoord run --grace 1h x -- stubborn-job a &
	await started a
	shmcoord sem revoke x 0 --force
	shmcoord run -w 0 x -- true
	await test -e a.term
	finish a
	exits 124 $!
}

test_removing_the_object_ends_the_job() {
	local kind
	for kind in -j1 --mutex --lock; do
		hold "a$kind" "$kind" x
		await field_is x '.holders[0].age > 0.1' true
		shmcoord rm --force x
		exits 124 $!
		is_gone "$(<"a$kind.pid")"
	done
}

test_a_stopped_command_is_woken_to_be_ended() {
	hold a x --grace 1h
	kill -STOP "$(<a.pid)"
	await is_stopped "$(<a.pid)"
	shmcoord sem revoke x 0
	exits 124 $!
}

run_tests "$@"
