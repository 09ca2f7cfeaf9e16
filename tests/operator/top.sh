#!/bin/bash
# SPDX-License-Identifier: MIT
# The live view, on a real terminal.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/../tool/support.sh"
build_dir=$PWD

# open_top [VARIABLE=VALUE]...: from a folder to which both programs were moved.
open_top() {
	mkdir moved
	cp "$build_dir"/shmcoord{,-top} moved
	ln -s moved/shmcoord link
	start_terminal env -u SHMCOORD_SEGMENT LC_ALL=C.UTF-8 "$@" sh -c \
		'./link -s "$0" top -d 50ms; echo "left with $?"; stty -a; exec sleep inf' "$SHMCOORD_SEGMENT"
	await shows 'q quit'
}

# line_is NUMBER REGEX
line_is() {
	[[ $(terminal capture-pane -p | sed -n "$1p") =~ $2 ]]
}

has_colour() {
	[[ $(terminal capture-pane -p -e) =~ $'\e'\[3[0-7]m ]]
}

test_every_kind_has_a_bar_and_a_history() {
	shmcoord sem set half 2
	hold a half
	hold b --mutex full
	shmcoord run --mutex full -- true &
	shmcoord lock acquire lock --id me --ttl 1ms
	shmcoord journal create log --size 4K
	shmcoord timer add wheel 1h later
	open_top
	await line_is 4 '^full +mutex +\[(■){10}\] +1/1 +1 .*▇▇▇$'
	await line_is 5 '^wheel +wheel +\[(■){10}\] +1 .*▇▇▇$'
	await line_is 6 '^half +semaphore \[(■){5} {5}\] +1/2 .*▄▄▄$'
	await line_is 7 '^lock +lock +\[ {10}\] +0/1'
	await line_is 8 '^log +journal +\[ {10}\] +0 B'
	has_colour
	finish b
	await line_is 6 '^full +mutex +\[ {10}\] +0/1 .*▇'
	terminal send-keys q
	await shows 'left with 0'
	await shows ' icanon'
}

test_sorting_filtering_and_detail() {
	shmcoord sem set apple 1
	shmcoord sem set cherry 1
	hold a banana
	local holder=$!
	open_top
	await line_is 4 ^banana
	terminal send-keys s s s
	await shows 'sort: name'
	await line_is 4 ^apple
	terminal send-keys r
	await line_is 4 ^cherry
	terminal send-keys Down Enter
	await shows 'banana: semaphore, 1 of 1 held'
	await line_is 8 "^  0 +$holder .* job a$"
	shmcoord rm --force banana
	await shows "'banana' is gone"
	terminal send-keys Enter / A P P Enter
	await shows 'filter: APP '
	await line_is 4 ^apple
	await line_is 24 ' 1/1$'
}

test_resizing() {
	shmcoord sem set a-name-that-is-too-long-for-a-narrow-terminal 1
	open_top
	await line_is 4 '^a-name-[a-z-]*\.\.\. '
	terminal resize-window -x 8 -y 2
	terminal send-keys Enter
	await line_is 2 '1/1$'
	terminal resize-window -x 160 -y 40
	await line_is 4 '^a-name-that-is-too-long-for-a-narrow-terminal '
	await line_is 40 '^q quit'
}

test_no_color_and_no_unicode() {
	hold a x
	open_top NO_COLOR=1 LC_ALL=C
	await line_is 4 '^x .*\[#{10}\].*##$'
	not has_colour
}

test_names_and_commands_stay_text() {
	shmcoord run $'\e[2J%n\n' -- job a $'\e]2;owned\a' &
	await started a
	open_top
	await shows '\x1b[2J%n\x0a'
	terminal send-keys Enter
	await shows '\x1b]2;owned\x07'
	lacks "$(terminal display-message -p '#T')" owned
}

test_sixty_thousand_objects() {
	"$build_dir/tests/operator/puppet" fill 60000
	open_top
	terminal send-keys End
	await line_is 23 ^object-59999
	await shows 60000/60000
	terminal send-keys q
	await shows 'left with 0'
}

test_it_outlasts_its_segment() {
	shmcoord sem set before 1
	open_top
	shmcoord destroy
	await not shows attached
	shmcoord sem set after 1
	await line_is 4 ^after
}

test_without_a_terminal() {
	refused 1 "$SHMCOORD_SEGMENT" shmcoord top --json
	[[ ! -e $SHMCOORD_SEGMENT ]]
	shmcoord sem set idle 3
	hold a busy
	refused 1 'needs a terminal' shmcoord top
	refused 2 'choose waiting' shmcoord top --sort size
	expect 0 shmcoord top --json -n 2 -d 10ms
	equal "$(jq -c '[.objects[] | .name, .used, .capacity, .rate]' out)" \
		$'["busy",1,1,null,"idle",0,3,null]\n["busy",1,1,0,"idle",0,3,0]'
}

test_the_tool_itself_does_not_load_ncurses() {
	contains "$(ldd "$build_dir/shmcoord-top")" tinfo
	lacks "$(ldd "$build_dir/shmcoord")" tinfo
}

run_tests "$@"
