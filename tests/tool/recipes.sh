#!/bin/bash
# SPDX-License-Identifier: MIT
# The jobs of doc/recipes.md. terminal.sh has their keys.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

# train UID TAG ARGUMENT...: $! is the run.
train() {
	setpriv --reuid "$1" --regid "$1" --groups 60000 -- \
		shmcoord run --existing --env CUDA_VISIBLE_DEVICES "${@:3}" gpus -- job "$2" &
}

cards_of() {
	await started "$1"
	job_env "$1" CUDA_VISIBLE_DEVICES
}

test_a_lab_shares_its_gpus() {
	need_users
	shmcoord create --mode 660 --group 60000
	shmcoord sem set gpus --slots 0,1,2,5
	train 60001 a -n 2
	equal "$(cards_of a)" 0,1
	train 60002 b
	local revoked=$!
	equal "$(cards_of b)" 2
	train 60003 c
	local retired=$!
	equal "$(cards_of c)" 5
	equal "$(field gpus '[.holders[].uid]')" '[60001,60001,60002,60003]'

	train 60001 d
	await_waiters gpus 1
	train 60003 e -n 2
	await_waiters gpus 2
	shmcoord sem set gpus --slots 0,1,2
	finish c
	exits 0 "$retired"
	equal "$(field gpus '[.available, (.waiters | length)]')" '[0,2]'

	as_user 60001 60000 shmcoord sem revoke gpus 2
	equal "$(cards_of d)" 2
	is_gone "$(<b.pid)"
	exits 124 "$revoked"
	finish a
	equal "$(cards_of e)" 0,1
	shmcoord check
}

test_a_linker_is_capped_under_nested_makes() {
	cat >Makefile <<-'EOF'
		LINK = shmcoord run -j 2 --reentrant link --
		all: $(addprefix plain,1 2 3 4 5 6 7 8 9 10 11 12) nested1 nested2 nested3
		inner: $(addprefix plain,1 2 3 4 5 6)
		plain%:; $(LINK) sh -c 'flock -n slot.$$SHMCOORD_SLOT sleep 0.01 && echo $@ >>linked'
		nested%:; +$(LINK) $(MAKE) inner
	EOF
	expect 0 env -u MAKEFLAGS -u MAKELEVEL make -j32
	equal "$err" ''
	equal "$(wc -l <linked)" 30
	equal "$(echo slot.*)" 'slot.0 slot.1'
}

test_a_hundred_background_jobs() {
	local number
	shmcoord sem set encode 0
	for number in {1..100}; do
		shmcoord run --bg encode -- \
			sh -c 'flock -n "slot.$SHMCOORD_SLOT" touch "done.$0"' "$number"
	done
	equal "$(field encode '[.waiters[].command | split(" ")[-1] | tonumber] == [range(1; 101)]')" true
	shmcoord sem set encode 4
	expect 0 shmcoord wait encode
	local finished=(done.*)
	equal "${#finished[@]}" 100
}

test_a_cron_job_skips_quietly() {
	local cron=(env -i PATH="$PATH" shmcoord -s "$SHMCOORD_SEGMENT" run -w 0 --busy-exit 0 mirror --)
	"${cron[@]}" job a &
	await started a
	expect 0 "${cron[@]}" echo ran
	equal "$out$err" ''
	finish a
	exits 0 $!
	equal "$("${cron[@]}" echo ran)" ran
}

test_a_standby_takes_over_with_a_larger_token() {
	hold a --lock leader --ttl 1h
	local killed=$!
	shmcoord run --lock leader --ttl 1s -- job b &
	local frozen=$!
	await_waiters leader 1
	kill -KILL "$killed"
	await started b
	is_gone "$(<a.pid)"

	kill -STOP "$frozen" "$(<b.pid)"
	hold c --lock leader
	kill -CONT "$frozen"
	exits 124 "$frozen"
	is_gone "$(<b.pid)"
	(($(job_env a SHMCOORD_TOKEN) < $(job_env b SHMCOORD_TOKEN)))
	(($(job_env b SHMCOORD_TOKEN) < $(job_env c SHMCOORD_TOKEN)))
	equal "$(field leader '.holders[0].pid')" $!
}

run_tests "$@"
