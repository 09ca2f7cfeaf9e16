#!/bin/bash
# SPDX-License-Identifier: MIT
# rm, rename, copy, expire, migrate, dump and restore.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/../tool/support.sh"

other() {
	SHMCOORD_SEGMENT=$SHMCOORD_SEGMENT.other "$@"
}

test_rm_refuses_what_is_in_use_and_names_its_users() {
	shmcoord sem set pool 1
	hold first pool
	shmcoord run pool -- true &
	local waiter=$!
	await_waiters pool 1
	refused 1 'job first' shmcoord rm pool
	contains "$err" --force
	refused 1 'job first' shmcoord migrate pool "$SHMCOORD_SEGMENT.other"
	[[ ! -e $SHMCOORD_SEGMENT.other ]]
	expect 0 shmcoord rm --force pool
	exits 125 "$waiter"
	refused 1 '"pool"' shmcoord rm pool
}

test_nothing_is_created_for_a_missing_object() {
	local command
	for command in 'rm a' 'rename a b' 'copy a b' 'expire a 1h' 'migrate a ./there' dump; do
		# shellcheck disable=SC2086 # the words are the command
		refused 1 'no segment' shmcoord $command
	done
	shmcoord create
	refused 1 '"a"' shmcoord copy a --to ./there
	[[ ! -e there ]]
}

test_rename_and_copy() {
	shmcoord sem set a 2
	shmcoord sem set b 3
	refused 1 '"b"' shmcoord rename a b
	refused 2 NEW shmcoord copy a
	expect 0 shmcoord copy a c
	expect 0 shmcoord rename --replace b c
	expect 0 shmcoord copy c --to "$SHMCOORD_SEGMENT.other"
	equal "$(shmcoord status --json | jq -c '[.objects[] | [.name, .permits]]')" '[["a",2],["c",3]]'
	equal "$(other field c .permits)" 3
}

test_migrate() {
	shmcoord sem set gpus --slots 0,5
	expect 0 shmcoord migrate gpus "$SHMCOORD_SEGMENT.other" --as cards
	refused 1 '"gpus"' shmcoord status gpus
	expect 0 other shmcoord run -n 2 cards -- printenv SHMCOORD_SLOT
	equal "$out" 0,5
}

test_expire() {
	shmcoord sem set pool 1
	refused 2 'longer than zero' shmcoord expire pool 0
	expect 0 shmcoord expire pool 1h
	equal "$(field pool '.ttl > 3000')" true
	expect 0 shmcoord expire pool forever
	equal "$(field pool .ttl)" null
	expect 0 shmcoord expire pool 1ms
	await not shmcoord status pool
}

test_dump_and_restore() {
	shmcoord sem set a 2
	shmcoord sem set b 3
	shmcoord dump | other shmcoord restore
	equal "$(other field b .permits)" 3
	shmcoord dump a >a.dump
	refused 1 '"a"' shmcoord restore <a.dump
	expect 0 shmcoord restore --replace --ttl 1h b <a.dump
	equal "$(field b '[.permits, .ttl > 3000]')" '[2,true]'
}

test_a_bad_dump_creates_nothing() {
	shmcoord sem set a 2
	shmcoord dump | head -c -1 >short.dump
	refused 1 truncated other shmcoord restore <short.dump
	refused 1 empty other shmcoord restore </dev/null
	refused 1 'not a shmcoord dump' other shmcoord restore </dev/zero
	[[ ! -e $SHMCOORD_SEGMENT.other ]]
}

run_tests "$@"
