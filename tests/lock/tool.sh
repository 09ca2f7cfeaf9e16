#!/bin/bash
# SPDX-License-Identifier: MIT
# lock acquire, prolong and release, and a lock in status.
# shellcheck source=tests/tool/support.sh
. "${0%/*}/../tool/support.sh"

acquire() {
	shmcoord lock acquire leader --ttl 1h "$@"
}

test_a_lock_passes_from_one_locker_to_the_next() {
	local first second
	first=$(acquire --id a)
	((first >= ${EPOCHREALTIME/[.,]/} - 60000000))
	equal "$(acquire --id a)" "$first"
	refused 75 "'a' holds it for" acquire --id b -w 0
	refused 1 'does not hold' shmcoord lock prolong leader --id A --ttl 1h
	refused 1 'does not hold' shmcoord lock release leader --id b
	expect 0 shmcoord lock prolong leader --id a --ttl forever
	refused 75 'no TTL' acquire --id b -w 10ms

	acquire --id b >token &
	await_waiters leader 1
	expect 0 shmcoord lock release leader --id a
	equal "$out" ''
	exits 0 $!
	second=$(<token)
	((second > first))
	expect 0 shmcoord check
}

test_a_lapsed_lock_is_revived_until_a_rival_has_it() {
	expect 0 acquire --id a
	expect 0 shmcoord lock prolong leader --id a --ttl 1ms
	await field_is leader .available 1
	refused 1 'TTL has passed' shmcoord lock release leader --id a
	expect 0 shmcoord lock prolong leader --id a --ttl 1ms
	expect 0 acquire --id b
	refused 1 'another has held it' shmcoord lock prolong leader --id a --ttl 1h
}

test_status_shows_the_locker_and_its_token() {
	local id=$'host:1 \e[2J' token
	token=$(acquire --id "$id")
	expect 0 shmcoord status leader
	contains "$out" lock held "$token" 'host:1 \x1b[2J'
	expect 0 shmcoord status leader --json
	matches "$out" "\"token\": ?${token}[,}]"
	equal "$(field leader '.holders[0].locker')" "$id"
	field_is leader '.holders[0].lease_left | . > 3000 and . <= 3600' true
	expect 0 acquire --id "$id" --json
	matches "$out" "\"token\": ?${token}[,}]"
	refused 75 'host:1 \x1b[2J' acquire --id b -w 0
}

test_a_token_that_went_nowhere_leaves_the_lock_as_it_was() {
	not acquire --id a >/dev/full
	field_is leader .available 1
	expect 0 acquire --id a
	not acquire --id a >/dev/full
	field_is leader .available 0
}

test_misuse_is_refused_and_creates_nothing() {
	refused 2 '--id is missing' acquire
	refused 2 '--id is empty' acquire --id ''
	refused 2 '--id is too long' acquire --id "$(printf '%256s' x)"
	refused 2 '--ttl is missing' shmcoord lock acquire leader --id a
	refused 2 '--ttl is missing' shmcoord lock prolong leader --id a
	refused 2 '--ttl' shmcoord lock acquire leader --id a --ttl 0
	expect 1 shmcoord lock release leader --id a
	[[ ! -e $SHMCOORD_SEGMENT ]]
	expect 0 shmcoord sem set leader 1
	refused 1 'is a semaphore, not a lock' acquire --id a
	refused 1 'no object named' shmcoord lock prolong other --id a --ttl 1h
}

run_tests "$@"
