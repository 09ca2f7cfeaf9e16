#!/bin/bash
# SPDX-License-Identifier: MIT
# What all commands share: help, wrong usage, values as people type them, and output.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

test_version() {
	expect 0 shmcoord --version
	matches "$out" '^shmcoord [0-9]+\.[0-9]+\.[0-9]+$'
}

# check_help WORD...: of that command, and of all below it.
check_help() {
	local command option
	expect 0 shmcoord "$@" --help
	matches "$out" "^Usage: shmcoord${*:+ }$* "
	not grep '.\{81\}' out
	for option in $(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' out | tr '\n' ' '); do
		contains "$manual" "$option"
	done
	for command in $(sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p' out | tr '\n' ' '); do
		contains "$manual" "${*:+$* }$command"
		check_help "$@" "$command"
	done
}

test_every_command_and_option_is_in_the_help_and_the_manual() {
	manual=$(sed 's/\\-/-/g' "$source_dir/doc/man/shmcoord.1")
	check_help
	expect 0 shmcoord help sem set
	contains "$out" 'Usage: shmcoord sem set' '--slots'
	[[ ! -e $SHMCOORD_SEGMENT ]]
}

test_wrong_usage_names_the_cause() {
	refused 2 'a command is missing' shmcoord
	refused 2 'a command is missing' shmcoord sem
	refused 2 "unknown command 'frobnicate'" shmcoord frobnicate
	lacks "$err" 'did you mean'
	refused 2 "'--frobnicate'" shmcoord --frobnicate
	refused 2 "'-Z'" shmcoord status -Z
	refused 2 '--segment needs a value' shmcoord -s
	refused 2 '--json takes no value' shmcoord status --json=yes
	refused 2 'ID is missing' shmcoord sem release x
	contains "$err" "Try 'shmcoord sem release --help'"
	refused 2 "unexpected argument 'b'" shmcoord status a b
	[[ ! -e $SHMCOORD_SEGMENT ]]
}

test_a_mistyped_command_gets_a_suggestion() {
	refused 2 "did you mean 'status'" shmcoord stauts
	refused 2 "did you mean 'status'" shmcoord STATUS
	refused 2 "did you mean 'run'" shmcoord rnu
	refused 2 "did you mean 'sem'" shmcoord semaphore
	refused 2 "did you mean 'acquire'" shmcoord sem aquire
}

test_options_stand_anywhere() {
	local other=$SHMCOORD_SEGMENT.other
	shmcoord -s "$other" sem set a 1
	shmcoord sem --segment "$other" set b 2
	shmcoord sem set c 3 -s"$other"
	shmcoord sem set --segment="$other" -- -d 4
	expect 0 shmcoord status --json -s "$other"
	equal "$(jq -c '[.objects[] | .name, .permits]' out)" '["-d",4,"a",1,"b",2,"c",3]'
	[[ ! -e $SHMCOORD_SEGMENT ]]
}

test_durations_as_people_type_them() {
	local spelling
	shmcoord sem set x 100
	for spelling in 5400 5400s 90m 1h30m '1h 30m' 1.5h 1.5H '90 minutes' ' 90Min ' $'90m\r' \
		5400000ms +90m .0625d 5400000000us 1h29m60s; do
		shmcoord sem acquire x --lease "$spelling" >/dev/null
	done
	equal "$(field x '[.holders[] | select(.lease_left + .age | . > 5399 and . < 5520)] | length')" 15
	shmcoord sem set y 1
	expect 0 shmcoord sem acquire y --lease Forever
	equal "$(field y '.holders[0].lease_left')" null
}

test_an_unclear_duration_is_refused_with_the_cause() {
	refused 2 'each part needs a unit' shmcoord sem acquire x --lease 1h30
	refused 2 'each part needs a unit' shmcoord sem acquire x --lease 1:30
	refused 2 'each part needs a unit' shmcoord sem acquire x --lease 1.2.3
	refused 2 'comma' shmcoord sem acquire x --lease 1,5s
	refused 2 'unit is unknown' shmcoord sem acquire x --lease 5parsecs
	refused 2 'large to small' shmcoord sem acquire x --lease 1s1h
	refused 2 'negative' shmcoord sem acquire x --lease -1
	refused 2 'number is missing' shmcoord sem acquire x --lease ''
	refused 2 'too large' shmcoord sem acquire x --lease 300y
	refused 2 'too large' shmcoord sem acquire x --lease 99999999999999999999999999999999999999999
	refused 2 'more than 0' shmcoord sem acquire x --lease 0ms
	[[ ! -e $SHMCOORD_SEGMENT ]]
}

test_sizes_as_people_type_them() {
	local spelling
	for spelling in 4194304 4M 4m 4MiB '4 MB' 4096K 0.00390625g; do
		shmcoord create --size "$spelling"
		equal "$(shmcoord status --json | jq .max_size)" 4194304
		shmcoord destroy
	done
	refused 2 'unit is unknown' shmcoord create --size 4Q
}

test_numbers_as_people_type_them() {
	shmcoord sem set x $' 010\r'
	equal "$(field x .permits)" 10
	refused 2 'not a whole number' shmcoord sem set x 1,000
	refused 2 'not a whole number' shmcoord sem set x 1.5
	refused 2 'not between 0 and 1048576' shmcoord sem set x -1
	refused 2 'too large' shmcoord sem set x 99999999999999999999
	equal "$(field x .permits)" 10
}

test_a_write_error_is_reported() {
	refused 1 'No space left on device' sh -c 'shmcoord --help >/dev/full'
	refused 1 'Bad file descriptor' sh -c 'shmcoord --help >&-'
}

test_a_closed_pipe_ends_a_command_quietly() {
	mkfifo pipe
	exec 4<>pipe
	exec 5>pipe 4<&-
	expect 141 env --default-signal=PIPE sh -c 'exec shmcoord --help >&5'
	equal "$err" ''
	expect 141 env --ignore-signal=PIPE sh -c 'exec shmcoord --help >&5'
	equal "$err" ''
}

test_closed_streams_never_reach_the_segment() {
	shmcoord sem set x 1
	expect 1 sh -c 'shmcoord sem release x 0123456789abcdef0123456789abcdef <&- >&- 2>&-'
	expect 0 shmcoord check
}

run_tests "$@"
