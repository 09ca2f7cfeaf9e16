# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# A suite sources this file, defines functions named test_*, and ends with
# `run_tests "$@"`; arguments choose tests by name. Each test runs under `set -e`
# in its own directory and process group, with `shmcoord` on the PATH and
# $SHMCOORD_SEGMENT naming a segment that does not exist yet. The output is TAP.
# The tool is $SHMCOORD, or else ./shmcoord.

readonly PATIENCE=60 # seconds until a condition counts as never coming true
readonly SKIPPED=77
# shellcheck disable=SC2034 # for the suites
source_dir=$(realpath "${BASH_SOURCE[0]%/*}/../..")

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

skip() {
	printf '%s' "$*" >"$test_dir/skipped"
	exit "$SKIPPED"
}

# expect STATUS COMMAND...: leaves its output in $out and $err, and in files of those names.
expect() {
	local wanted=$1 status=0
	shift
	"$@" >"$test_dir/out" 2>"$test_dir/err" || status=$?
	out=$(<"$test_dir/out") err=$(<"$test_dir/err")
	[[ $status == "$wanted" ]] || fail "$*: status $status, not $wanted" "$out" "$err"
}

# refused STATUS CAUSE COMMAND...: it prints no data, and its message contains CAUSE.
refused() {
	expect "$1" "${@:3}"
	equal "$out" ''
	contains "$err" "$2"
}

equal() {
	[[ $1 == "$2" ]] || fail "got:    $1" "wanted: $2"
}

# contains TEXT PART...
contains() {
	local part
	for part in "${@:2}"; do
		[[ $1 == *"$part"* ]] || fail "'$part' is missing from:" "$1"
	done
}

lacks() {
	[[ $1 != *"$2"* ]] || fail "'$2' should not be in:" "$1"
}

# matches TEXT REGEX
matches() {
	[[ $1 =~ $2 ]] || fail "/$2/ does not match:" "$1"
}

# not COMMAND...: `set -e` ignores a failing `! COMMAND`, but not this.
not() {
	! "$@"
}

# await COMMAND...: until it succeeds.
await() {
	local deadline=$((SECONDS + PATIENCE)) pause=2
	until "$@"; do
		((SECONDS < deadline)) || fail "never came true: $*"
		sleep "${pause}e-3"
		pause=$((pause < 50 ? pause * 2 : pause))
	done
}

# field NAME FILTER: part of an object's status, picked by jq.
field() {
	shmcoord status --json -- "$1" | jq -rc "$2"
}

# field_is NAME FILTER VALUE: for `await`.
field_is() {
	[[ $(field "$1" "$2" 2>/dev/null) == "$3" ]]
}

await_waiters() {
	await field_is "$1" '.waiters | length' "$2"
}

# The state letter that ps would show, or nothing if there is no such process.
state_of() {
	local stat=
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || true
	stat=${stat##*) }
	printf '%s' "${stat%% *}"
}

parent_of() {
	sed -n 's/^PPid:\t//p' "/proc/$1/status"
}

is_stopped() {
	[[ $(state_of "$1") == T ]]
}

is_gone() {
	[[ $(state_of "$1") == @(|Z|X) ]]
}

# exits STATUS PID: waits for a background process of this test.
exits() {
	local status=0
	await is_gone "$2"
	wait "$2" || status=$?
	[[ $status == "$1" ]] || fail "process $2: status $status, not $1"
}

# `job TAG` is a command that runs until `finish TAG [STATUS]`. Once started, it has
# left its pid in TAG.pid and its environment in TAG.env. `stubborn-job` survives
# SIGTERM, and notes it in TAG.term.
install_jobs() {
	cat >"$1/job" <<-'EOF'
		#!/bin/sh
		[ "${0##*/}" = job ] || trap ': >"$1.term"' TERM
		[ -p "$1.gate" ] || mkfifo -m 666 "$1.gate"
		exec 9<>"$1.gate"
		export -p >"$1.env"
		echo $$ >"$1.pid"
		until read -r status <&9; do :; done
		exit "$status"
	EOF
	chmod 755 "$1/job"
	ln -s job "$1/stubborn-job"
}

started() {
	[[ -s $1.pid ]]
}

finish() {
	await started "$1"
	finish_now "$@"
}

finish_now() {
	echo "${2:-0}" 1<>"$test_dir/$1.gate"
}

# job_env TAG VARIABLE
job_env() {
	sed -n "s/^export $2=['\"]\(.*\)['\"]\$/\1/p" "$1.env"
}

# hold TAG ARGUMENT...: `job TAG` under `shmcoord run ARGUMENT...`, once started. $! is the run.
hold() {
	shmcoord run "${@:2}" -- job "$1" &
	await started "$1"
}

# as_user UID GID COMMAND...
as_user() {
	setpriv --reuid "$1" --regid "$1" --groups "$2" -- "${@:3}"
}

need_users() {
	as_user 60001 60000 true 2>/dev/null || skip 'needs root, to act as several users'
}

# at_exit COMMAND...: for what leaves the test's process group.
at_exit() {
	printf '%s\n' "${*@Q}" >>"$test_dir/at-exit"
}

terminal() {
	tmux -S "$test_dir/tmux" "$@"
}

# start_terminal COMMAND...: runs it on a terminal of 80 by 24.
start_terminal() {
	at_exit tmux -S "$test_dir/tmux" kill-server
	terminal -u -f /dev/null new-session -d -x 80 -y 24 "$@"
}

shows() {
	[[ $(terminal capture-pane -p) == *"$1"* ]]
}

enter() {
	terminal send-keys -l -- "$1"
	terminal send-keys Enter
}

run_test() {
	local group status=0
	set -m
	(
		set +m -eEu -o pipefail
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
		cd "$test_dir"
		"$1"
	) >"$test_dir/log" 2>&1 </dev/null &
	group=$!
	set +m
	wait "$group" || status=$?
	kill -KILL -- "-$group" 2>/dev/null
	[[ ! -e $test_dir/at-exit ]] || eval "$(<"$test_dir/at-exit")" 2>/dev/null
	return "$status"
}

run_tests() {
	local names=("$@") name number=0 failures=0
	(($#)) || mapfile -t names < <(compgen -A function test_)
	suite_dir=$(mktemp -d) && segments=$(mktemp -d -p /dev/shm shmcoord-test.XXXXXX) || exit 99
	trap 'rm -rf "$suite_dir" "$segments"' EXIT
	# A copy, because other users may be unable to reach the build tree.
	install -D "${SHMCOORD:-./shmcoord}" "$suite_dir/bin/shmcoord" || exit 99
	install_jobs "$suite_dir/bin"
	chmod 755 "$suite_dir" "$suite_dir/bin"
	chmod 1777 "$segments"
	PATH=$suite_dir/bin:$PATH
	unset "${!SHMCOORD_@}" NO_COLOR

	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		test_dir=$suite_dir/$((++number))
		mkdir -m 777 "$test_dir"
		export SHMCOORD_SEGMENT=$segments/$number
		run_test "$name"
		case $? in
		0) echo "ok $number - $name" ;;
		"$SKIPPED") echo "ok $number - $name # SKIP $(<"$test_dir/skipped")" ;;
		*)
			echo "not ok $number - $name"
			sed 's/^/# /' "$test_dir/log"
			failures=$((failures + 1))
			;;
		esac
	done
	((failures == 0))
}
