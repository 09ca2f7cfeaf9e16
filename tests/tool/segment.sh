#!/bin/bash
# SPDX-License-Identifier: MIT
# create, check and destroy.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_create_is_idempotent_but_honest() {
	umask 077
	shmcoord create --mode 664 --size 8M
	equal "$(stat -c %a "$SHMCOORD_SEGMENT")" 664
	shmcoord sem set x 3
	expect 0 shmcoord create --mode 0664 --size 8MiB --group "$(id -g)"
	expect 0 shmcoord create
	refused 1 'mode 664, not 600' shmcoord create --mode 600
	refused 1 'size 8 MiB, not 16 MiB' shmcoord create --size 16M
	refused 1 'exists with group' shmcoord create --mode 664 --group 60000
	equal "$(field x .permits)" 3
}

test_bad_options_create_nothing() {
	refused 2 octal shmcoord create --mode rw
	refused 2 octal shmcoord create --mode 689
	refused 2 owner shmcoord create --mode 060
	refused 1 'no group' shmcoord create --group no-such-group
	expect 1 shmcoord create --size 1K
	[[ ! -e $SHMCOORD_SEGMENT ]]
}

test_a_group_shares_and_an_outsider_is_told_why_not() {
	need_users
	umask 077
	shmcoord create --group 60000
	as_user 60001 60000 shmcoord run x -- true
	refused 125 "$SHMCOORD_SEGMENT" as_user 60002 60009 shmcoord run x -- true
	contains "$err" 660
}

test_a_file_that_is_no_segment_is_left_alone() {
	seq 100000 | tee copy >"$SHMCOORD_SEGMENT"
	refused 1 segment shmcoord create
	refused 1 segment shmcoord destroy --force
	refused 125 segment shmcoord run x -- true
	cmp copy "$SHMCOORD_SEGMENT"
}

test_check_finds_damage_and_force_destroys_it() {
	shmcoord sem set x 1
	expect 0 shmcoord check
	equal "$out" "$SHMCOORD_SEGMENT: ok"
	expect 0 shmcoord check --json
	equal "$out" '{"ok":true,"faults":[]}'
	local pages=$(($(stat -c %s "$SHMCOORD_SEGMENT") / 4096 - 1))
	head -c $((pages * 4096)) /dev/zero | tr '\0' '\377' |
		dd of="$SHMCOORD_SEGMENT" bs=4096 seek=1 conv=notrunc status=none
	expect 1 shmcoord check --json
	equal "$(jq -c '[.ok, (.faults | length > 0)]' out)" '[false,true]'
	shmcoord destroy --force
	[[ ! -e $SHMCOORD_SEGMENT ]]
}

test_destroy_refuses_what_is_in_use() {
	hold a x
	local holder=$!
	shmcoord run x -- job b &
	local waiter=$!
	await_waiters x 1
	refused 1 'in use' shmcoord destroy
	contains "$err" "'x' is held by pid $holder" 'job a' "awaited by pid $waiter"
	finish a
	finish b
	wait
	local id
	id=$(shmcoord sem acquire x --lease 1h)
	refused 1 "$id" shmcoord destroy
	shmcoord sem release x "$id"
	expect 0 shmcoord destroy
	refused 1 "$SHMCOORD_SEGMENT" shmcoord destroy
}

test_a_forced_destroy_ends_holders_and_waiters() {
	hold a x
	local sem_holder=$!
	hold m --mutex m
	local mutex_holder=$!
	shmcoord run x -- job b &
	local waiter=$!
	await_waiters x 1
	shmcoord destroy --force
	exits 125 "$waiter"
	exits 124 "$sem_holder"
	exits 124 "$mutex_holder"
	not started b
}

run_tests "$@"
