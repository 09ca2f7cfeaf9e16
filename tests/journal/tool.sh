#!/bin/bash
# SPDX-License-Identifier: MIT
# The commands for journals and events.
# shellcheck source=tests/tool/support.sh
. "${0%/*}/../tool/support.sh"

has_lines() {
	[[ $(wc -l <"$2") == "$1" ]]
}

test_lines_go_in_and_come_out() {
	printf 'one\n\nthree' | shmcoord journal append log
	expect 0 shmcoord journal read log
	equal "$out" $'one\n\nthree'
	equal "$(echo four | shmcoord journal append log --type 7 --json | jq -c '[.first, .count]')" '[3,1]'
	equal "$(shmcoord journal read log --from 2)" $'three\nfour'
	equal "$(shmcoord journal read log --type 7 --json | jq -c '[.seq, .type, .data]')" '[3,7,"four"]'
	equal "$(shmcoord journal read log --from next)" ''
	refused 1 'the next record is 4' shmcoord journal read log --from 5
	refused 2 'not between' shmcoord journal read log --from -1
	refused 1 'no object named' shmcoord journal read other
	equal "$(field log '[.kind, .records, .partitions[0].newest]')" '["journal",4,3]'
	contains "$(shmcoord status log)" '4 records in 4 MiB' 0-3
}

test_lines_are_read_as_editors_save_them() {
	printf '\xef\xbb\xbfone\r\n two \r\n' | shmcoord journal append log
	equal "$(shmcoord journal read log)" $'one\n two '
	printf '\xff\xfeo\0\n\0' >utf16
	refused 1 UTF-16 shmcoord journal append log <utf16
}

test_binary_records_stay_intact() {
	printf 'a\r\n\0\xff\xef\xbf\xbd\r' >record
	shmcoord journal append log --whole <record
	shmcoord journal read log | head -c -1 | cmp - record
	equal "$(shmcoord journal read log --json | jq -ac '[.size, .data]')" \
		'[9,"a\r\n\u0000\ufffdff\ufffdef\ufffdbf\ufffdbd\r"]'
	printf 'a\nb\0c\r\0' >records
	shmcoord journal append other -z <records
	shmcoord journal read other -z | cmp - records
}

test_an_oversized_line_ends_the_input() {
	shmcoord journal create log --size 4K
	printf 'one\n%5000s\nthree\n' x >input
	refused 1 '5000 bytes is too large' shmcoord journal append log <input
	contains "$err" 'the first 1 '
	refused 1 'too large' shmcoord journal append log </dev/zero
	equal "$(shmcoord journal read log)" one
}

test_creating_again_keeps_the_records_and_refuses_other_settings() {
	shmcoord journal create log --size 100K --partitions 2 --ttl 1h
	echo one | shmcoord journal append log
	shmcoord journal create log --size 100K --partitions 2
	refused 1 'a size of 128 KiB' shmcoord journal create log --size 1M
	refused 1 '--partitions 2' shmcoord journal create log --partitions 3
	equal "$(shmcoord journal read log)" one
}

test_every_partition_is_read_unless_one_is_named() {
	shmcoord journal create log --partitions 3
	echo zero | shmcoord journal append log
	echo two | shmcoord journal append log --partition 2
	equal "$(shmcoord journal read log)" $'zero\ntwo'
	equal "$(shmcoord journal read log --partition 2)" two
	local chosen
	chosen=$(echo keyed | shmcoord journal append log --key k --json | jq .partition)
	contains "$(shmcoord journal read log -p "$chosen")" keyed
	refused 1 'no partition 3' shmcoord journal read log -p 3
	refused 1 'no partition 3' shmcoord journal append log -p 3
}

test_a_cursor_resumes_and_counts_what_was_lost() {
	shmcoord journal create log --capacity 3
	seq 2 | shmcoord journal append log
	equal "$(shmcoord journal read log --cursor at)" $'1\n2'
	equal "$(shmcoord journal read log --cursor at)" ''
	seq 3 7 | shmcoord journal append log
	expect 0 shmcoord journal read log --cursor at --from 0
	equal "$out" $'5\n6\n7'
	contains "$err" 'lost 2 records'
	expect 0 shmcoord journal read log
	equal "$err" ''
}

test_a_cursor_does_not_pass_what_could_not_be_printed() {
	seq 2 | shmcoord journal append log
	refused 1 'No space' sh -c 'shmcoord journal read log --cursor at >/dev/full'
	refused 1 'cannot save' shmcoord journal read log --cursor missing/at
	sed -i 's/$/\r/; s/.*/\U&/' at
	equal "$(shmcoord journal read log --cursor at)" $'1\n2'
}

test_a_cursor_of_another_journal_is_refused() {
	seq 2 | shmcoord journal append log
	shmcoord journal read log --cursor at >/dev/null
	shmcoord rm log
	seq 5 | shmcoord journal append log
	refused 1 'recreated' shmcoord journal read log --cursor at
	echo 'my notes' >notes
	refused 1 'not a cursor file' shmcoord journal read log --cursor notes
	equal "$(<notes)" 'my notes'
}

test_following_prints_every_partition_until_a_signal_or_deletion() {
	shmcoord journal create log --partitions 2
	echo old | shmcoord journal append log
	shmcoord journal read log -f --cursor at >seen &
	await has_lines 1 seen
	echo new | shmcoord journal append log -p 1
	await has_lines 2 seen
	kill $!
	exits 143 $!
	echo last | shmcoord journal append log
	shmcoord journal read log -f --cursor at >later 2>said &
	await has_lines 1 later
	shmcoord rm log
	exits 1 $!
	equal "$(<later)" last
	contains "$(<said)" deleted
}

test_a_closed_pipe_ends_following_quietly() {
	echo one | shmcoord journal append log
	equal "$(shmcoord journal read log -f 2>said | head -n 1)" one
	contains "$(shmcoord events -f 2>>said | head -n 1)" "created journal 'log'"
	equal "$(<said)" ''
}

test_events_are_filtered_by_object_and_kind() {
	shmcoord sem set pool 2
	shmcoord journal create $'lo\eg'
	shmcoord trace pool
	shmcoord run pool -- true
	shmcoord trace pool --off
	shmcoord run pool -- true
	equal "$(shmcoord events pool --json | jq -sc 'map(.event)')" \
		'["created","resized","acquired","released"]'
	equal "$(shmcoord events --kind 'Created, deleted' --json | jq -sc 'map(.kind)')" \
		'["semaphore","journal"]'
	contains "$(shmcoord events --kind journal)" "created journal 'lo\\x1bg'"
	refused 2 'no kind' shmcoord events --kind born
	refused 1 'no grants' shmcoord trace $'lo\eg'
}

test_following_events_shows_a_death() {
	shmcoord sem set pool 1
	shmcoord events -f --json --kind holder-died >seen &
	hold a pool
	kill -KILL $! "$(parent_of "$(<a.pid)")" "$(<a.pid)"
	shmcoord run pool -- true
	await has_lines 1 seen
	equal "$(jq -c '[.name, .slot]' seen)" '["pool",0]'
}

run_tests "$@"
