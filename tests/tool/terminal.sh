#!/bin/bash
# SPDX-License-Identifier: MIT
# The tool on a real terminal, under an interactive shell.
# shellcheck disable=SC2016 # single quotes hold scripts for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/support.sh"

open_terminal() {
	asked=0
	start_terminal env PS1='$ ' HISTFILE= PATH="$PATH" bash --norc --noprofile
	await shows '$'
}

# What the shell makes of the last job, once it has its prompt back.
status_is() {
	enter "echo \"status $((++asked)): \$?.\""
	await shows "status $asked: $1."
}

test_a_waiting_run_shows_its_place_and_who_holds() {
	hold a x
	local holder=$!
	shmcoord run x -- job b &
	await_waiters x 1
	open_terminal
	enter 'shmcoord run x -- echo "got" "it"'
	await shows "2 of 2 waiting for x; held by pid $holder"
	finish a
	await shows "1 of 1 waiting for x; held by pid $! "
	finish b
	await shows 'got it'
	not shows waiting
}

test_ctrl_z_fg_and_ctrl_c_while_waiting() {
	hold a x
	open_terminal
	enter 'shmcoord run x -- job b'
	await_waiters x 1
	terminal send-keys C-z
	await shows Stopped
	await field_is x '.waiters[0].stopped' true
	enter fg
	await field_is x '.waiters[0].stopped' false
	terminal send-keys C-c
	await_waiters x 0
	status_is 130
	not started b
}

test_a_stopped_waiter_holds_nobody_up_and_runs_after_fg() {
	hold a x
	open_terminal
	enter 'shmcoord run x -- job b'
	await_waiters x 1
	terminal send-keys C-z
	await field_is x '.waiters[0].stopped' true
	finish a
	shmcoord run x -- true
	enter fg
	finish b 6
	status_is 6
}

test_ctrl_z_and_fg_while_running() {
	open_terminal
	enter 'shmcoord run x -- sh -c "echo \$\$ >a.pid; read -r line </dev/tty; exit \$line"'
	await started a
	for _ in 1 2; do
		terminal send-keys C-z
		await field_is x '.holders[0].stopped' true
		is_stopped "$(<a.pid)"
		status_is 148
		expect 75 shmcoord run -w 0 x -- true
		enter fg
		await not is_stopped "$(<a.pid)"
	done
	enter 7
	await is_gone "$(<a.pid)"
	status_is 7
}

test_reading_from_the_background_stops_the_job() {
	open_terminal
	enter 'shmcoord run x -- sh -c "echo \$\$ >a.pid; read -r line; exit \$line" &'
	await field_is x '.holders[0].stopped' true
	enter fg
	await not is_stopped "$(<a.pid)"
	enter 8
	await is_gone "$(<a.pid)"
	status_is 8
}

test_ctrl_c_ends_the_command_and_the_loop_around_it() {
	open_terminal
	enter 'bash -c "for tag in a b; do shmcoord run x -- job \$tag; done"'
	await started a
	await settled
	terminal send-keys C-c
	await field_is x .available 1
	status_is 130
	not started b
}

# Once run knows that its command has started, it no longer repeats the terminal's signals.
settled() {
	[[ $(state_of "$(field x '.holders[0].pid')") == S ]] && field_is x '.holders[0].age > 0.1' true
}

test_ctrl_c_arrives_once_and_may_be_handled() {
	mkfifo gate
	cat >count <<-'EOF'
		trap 'echo INT >>got' INT
		trap 'exit 9' USR1
		exec 9<>gate
		: >ready
		while :; do read -r line <&9; done
	EOF
	open_terminal
	enter 'shmcoord run x -- sh count'
	await test -e ready
	await settled
	local runner
	runner=$(field x '.holders[0].pid')
	terminal send-keys C-c
	await test -s got
	kill -USR1 "$runner"
	await is_gone "$runner"
	status_is 9
	equal "$(<got)" INT
}

test_ctrl_c_reaches_a_command_in_its_own_process_group() {
	open_terminal
	enter 'shmcoord run x -- timeout 1000 job a'
	await started a
	terminal send-keys C-c
	await is_gone "$(<a.pid)"
}

test_a_hang_up_ends_the_job() {
	open_terminal
	enter 'exec shmcoord run x -- job a'
	await started a
	terminal kill-server
	shmcoord run x -- true
	is_gone "$(<a.pid)"
}

test_status_has_colour_and_fits_only_on_a_terminal() {
	shmcoord run x -- job a "$(printf '%0150d' 0)" &
	await started a
	open_terminal
	enter 'NO_COLOR=1 shmcoord status x'
	await shows 'so far'
	matches "$(terminal capture-pane -p)" $'job a 0+\\.\\.\\.\n'
	lacks "$(terminal capture-pane -pe)" $'\e[1m'
	enter 'shmcoord status'
	await shows attached
	status_is 0
	contains "$(terminal capture-pane -pe)" $'\e[1mx'
}

run_tests "$@"
