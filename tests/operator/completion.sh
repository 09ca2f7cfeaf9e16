#!/bin/bash
# SPDX-License-Identifier: MIT
# Completion, by pressing Tab in real shells.
# shellcheck disable=SC2016 # single quotes hold lines for inner shells
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/../tool/support.sh"

readonly TRAP='odd $(touch pwned) `touch pwned` "q" \ it'\''s !x *'

offered() {
	shmcoord --complete "$@" | tail -n +2 | cut -f 1 | paste -sd ' '
}

# check_table WORD...: what is offered there is what --help lists, and so below it.
check_table() {
	local help command
	help=$(shmcoord "$@" --help)
	equal "$(offered "$@" --)" "$(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help" | paste -sd ' ')"
	for command in $(sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p' <<<"$help" | paste -s); do
		contains " $(offered "$@" '') " " $command "
		check_table "$@" "$command"
	done
}

test_every_command_and_option_is_offered() {
	check_table
	equal "$(offered status '')" ''
	[[ ! -e $SHMCOORD_SEGMENT ]]
}

test_names_are_of_the_right_kind() {
	shmcoord sem set s --slots card
	shmcoord sem set $'\e[2J' 1
	shmcoord run --bg s -- job a
	shmcoord run --mutex m -- true
	shmcoord run --lock l -- true
	shmcoord journal create j
	shmcoord timer add w 1h later
	shmcoord -s "$SHMCOORD_SEGMENT.2" sem set far 1
	equal "$(offered status '')" 'j l m s w'
	equal "$(offered events --object '')" 'j l m s w'
	equal "$(offered wait '')" 'l m s'
	equal "$(offered run -j 2 '') $(offered run --mutex '') $(offered run -w0 --lock '')" 's m l'
	equal "$(offered sem set '') $(offered lock release '')" 's l'
	equal "$(offered journal read '') $(offered timer add '')" 'j w'
	equal "$(offered sem revoke s '')" card
	equal "$(offered sem set s '')$(offered run -j '')$(offered nonsense '')" ''
	equal "$(offered -s "$SHMCOORD_SEGMENT.2" rm '') $(offered run "-vs$SHMCOORD_SEGMENT.2" '')" 'far far'
	equal "$(offered rm "--segment=$SHMCOORD_SEGMENT.2" '')" far
}

# tab TYPED WORD: after TYPED and Tab, the line's last word is WORD.
tab() {
	rm -f word
	terminal send-keys -l -- "$1"
	terminal send-keys Tab C-a 'last ' Enter
	await test -e word
	equal "$(<word)" "$2"
}

press_tabs() {
	shmcoord sem set "$TRAP" 1
	shmcoord sem set db:pool=1@é 1
	shmcoord sem set 'ends"' 1
	shmcoord -s "$test_dir/other segment" sem set far 1
	await shows 'ready>'
	enter 'last() { printf %s "${@: -1}" >new; mv new word; }'
	tab 'shmcoord stat' status
	tab 'shmcoord sem rev' revoke
	tab 'shmcoord run --reen' --reentrant
	tab 'shmcoord top --sort=us' --sort=usage
	tab 'shmcoord rm od' "$TRAP"
	tab 'shmcoord rm odd\ ' "$TRAP"
	tab "shmcoord rm 'odd " "$TRAP"
	tab 'shmcoord rm "odd ' "$TRAP"
	tab 'shmcoord rm "en' 'ends"'
	tab 'shmcoord rm db:p' db:pool=1@é
	tab 'shmcoord rm db:pool=1@' db:pool=1@é
	tab 'shmcoord -s ./oth' './other segment'
	tab 'shmcoord -s ~/other\ segment rm f' far
	tab 'shmcoord run x -- stubborn-j' stubborn-job
	# Completed, but not entered.
	terminal send-keys -l 'shmcoord -s "$(touch pwned)" rm '
	terminal send-keys Tab C-u
	tab 'shmcoord stat' status
	[[ ! -e pwned ]]
}

test_bash() {
	echo ". '$source_dir/tools/completion/shmcoord.bash'; PS1='ready> '" >rc
	start_terminal env HOME="$test_dir" LC_ALL=C.UTF-8 PATH="${PATH%%:*}:/usr/bin:/bin" \
		bash --noprofile --rcfile rc
	press_tabs
}

test_zsh() {
	command -v zsh >/dev/null || skip 'needs zsh'
	echo "fpath+='$source_dir/tools/completion'; autoload compinit; compinit -uD; bindkey -e; PS1='ready> '" >.zshrc
	start_terminal env HOME="$test_dir" LC_ALL=C.UTF-8 PATH="${PATH%%:*}:/usr/bin:/bin" zsh -d
	press_tabs
}

run_tests "$@"
