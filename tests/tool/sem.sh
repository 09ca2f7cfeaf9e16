#!/bin/bash
# SPDX-License-Identifier: MIT
# The sem commands.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_set_and_add() {
	expect 0 shmcoord sem set x 3
	equal "$out$err" ''
	shmcoord sem add x 2
	shmcoord sem add x -4
	equal "$(field x '[.permits, .available]')" '[1,1]'
	refused 2 'either N or --slots' shmcoord sem set x
	refused 2 'either N or --slots' shmcoord sem set x 1 --slots a
}

test_bad_names_are_refused() {
	refused 1 empty shmcoord sem set '' 1
	refused 1 255 shmcoord sem set "$(printf '%0256d' 0)" 1
	shmcoord run --mutex m -- true
	refused 1 mutex shmcoord sem set m 1
}

test_labels_as_people_type_them() {
	local spelling
	for spelling in 0,1,a ' 0, 1 , a ' $'0\r\n1\r\na\r\n'; do
		shmcoord sem set x 9
		shmcoord sem set x --slots "$spelling"
		equal "$(field x '[.permits, .labels]')" '[3,["0","1","a"]]'
	done
	expect 1 shmcoord sem set x --slots a,,b
	expect 1 shmcoord sem set x --slots a,a
	refused 1 1024 shmcoord sem set x --slots "$(seq 1025)"
	refused 1 'labelled slots' shmcoord sem add x 1
	equal "$(field x .labels)" '["0","1","a"]'
}

test_a_detached_permit_outlives_its_command() {
	expect 0 shmcoord sem acquire x --lease 1h
	local id=$out
	matches "$id" '^[0-9a-f]{32}$'
	equal "$(field x '.holders[0] | [.id, .slot, .pid, .detached]')" "[\"$id\",0,null,true]"
	expect 75 shmcoord sem acquire x --lease 1h -w 0
	expect 75 shmcoord sem acquire x --lease 1h -w 10ms
	shmcoord sem renew x "$id" --lease 1d
	equal "$(field x '.holders[0].lease_left > 80000')" true
	shmcoord sem release x " ${id^^}"$'\r'
	equal "$(field x .available)" 1
	refused 1 'holds no permit' shmcoord sem release x "$id"
}

test_a_lapsed_permit_passes_on_and_cannot_be_released() {
	shmcoord sem set x 1
	local first second
	first=$(shmcoord sem acquire x --lease 20ms)
	second=$(shmcoord sem acquire x --lease 1h)
	refused 1 'holds no permit' shmcoord sem release x "$first"
	refused 1 'holds no permit' shmcoord sem renew x "$first" --lease 1h
	equal "$(field x '.holders[0].id')" "$second"
}

test_several_permits_are_all_or_none() {
	shmcoord sem set x --slots a,b,c
	expect 0 shmcoord sem acquire x -n 2 --lease 1h --json
	equal "$(jq -sc 'map([.slot, .label]) | sort' out)" '[[0,"a"],[1,"b"]]'
	expect 75 shmcoord sem acquire x -n 2 --lease 1h -w 0
	expect 1 shmcoord sem acquire x -n 4 --lease 1h
	equal "$(field x .available)" 1
}

test_a_permit_whose_id_cannot_be_printed_is_given_back() {
	shmcoord sem set x 1
	refused 1 'No space left' sh -c 'shmcoord sem acquire x --lease 1h >/dev/full'
	equal "$(field x .available)" 1
}

test_misuse_changes_nothing() {
	local invented=0123456789abcdef0123456789abcdef
	refused 2 '--lease is missing' shmcoord sem acquire x
	refused 2 '32 hex digits' shmcoord sem release x 123
	expect 1 shmcoord sem release x "$invented"
	[[ ! -e $SHMCOORD_SEGMENT ]]
	hold a x
	refused 1 'holds no permit' shmcoord sem release x "$invented"
	refused 1 'only its holder' shmcoord sem release x "$(field x '.holders[0].id')"
	refused 1 "nobody holds a slot '7'" shmcoord sem revoke x 7
	equal "$(field x .available)" 0
}

test_revoke_marks_and_force_takes() {
	shmcoord sem set x --slots a,b
	local id
	id=$(shmcoord sem acquire x --lease 1h)
	shmcoord sem revoke x a
	equal "$(field x '[.available, .holders[0].wanted]')" '[1,true]'
	shmcoord sem revoke x "$id" --force
	equal "$(field x .available)" 2
}

run_tests "$@"
