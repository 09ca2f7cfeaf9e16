#!/bin/bash
# SPDX-License-Identifier: MIT
# Four jobs share two permits, and one is killed while it holds. Uses the shmcoord in PATH.
set -euo pipefail

scratch=$(mktemp -d)
cd "$scratch"
export SHMCOORD_SEGMENT=shmcoord-demo-$$
declare -A runner_of slot_of

clean_up() {
	local runner
	exec 2>/dev/null
	for runner in "${runner_of[@]}"; do
		kill -KILL -- "-$runner" || true
	done
	wait
	shmcoord destroy >/dev/null || true
	rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
	echo "demo: FAILED: $*" >&2
	exit 1
}

say() {
	printf '\n== %s\n' "$*"
}

show() {
	echo "\$ $*"
	"$@"
}

# expect JQ_CONDITION: waits until it holds of the semaphore.
expect() {
	local deadline=$((SECONDS + 10))
	until [[ $(shmcoord status gpus --json | jq "$1") == true ]]; do
		((SECONDS < deadline)) || fail "status never showed $1"
		sleep 0.01
	done
}

# Each job gets a process group, so that one signal reaches both `run` and its command.
submit() {
	mkfifo "$1.finish"
	echo "\$ shmcoord run gpus -- sh job $1 &"
	setsid shmcoord run gpus -- sh job "$1" </dev/null {started}>&- &
	runner_of[$1]=$!
}

expect_start() {
	local name slot
	read -r -t 10 -u "$started" name slot || fail "$1 did not start"
	[[ $name == "$1" ]] || fail "$name started, when it was $1's turn"
	slot_of[$1]=$slot
	echo "  $1 is running in slot $slot"
}

# expect_takeover SUCCESSOR PREDECESSOR
expect_takeover() {
	expect_start "$1"
	[[ ${slot_of[$1]} == "${slot_of[$2]}" ]] || fail "$1 did not get $2's slot"
}

# reap JOB STATUS
reap() {
	local status=0
	wait "${runner_of[$1]}" 2>/dev/null || status=$?
	unset "runner_of[$1]"
	((status == $2)) || fail "$1 ended with status $status"
}

finish() {
	echo >"$1.finish"
	reap "$1" 0
	echo "  $1 has finished"
}

# A job reports its slot, then works until it is told to finish.
cat >job <<'EOF'
echo "$1 $SHMCOORD_SLOT" >started
read -r _ <"$1.finish"
EOF
mkfifo started
exec {started}<>started

say "Two permits, four jobs, no daemon"
show shmcoord sem set gpus 2
submit alpha
expect_start alpha
submit bravo
expect_start bravo
[[ ${slot_of[alpha]} != "${slot_of[bravo]}" ]] || fail "two jobs share a slot"
submit charlie
expect '.waiters | length == 1'
submit delta
expect '.available == 0 and (.holders | length == 2) and (.waiters | length == 2)'
show shmcoord status gpus
! read -r -t 0 -u "$started" || fail "a third job started"

say "alpha is killed with SIGKILL, so it releases nothing. The first waiter takes over."
echo "\$ kill -KILL -- -${runner_of[alpha]}"
{ kill -KILL -- "-${runner_of[alpha]}" && wait "${runner_of[alpha]}"; } 2>/dev/null || true
reap alpha 137
expect_takeover charlie alpha
expect '([.holders[].command | match("job (\\w+)").captures[0].string] | sort) == ["bravo", "charlie"]
	and (.waiters | length == 1)'
show shmcoord status gpus

say "The others finish in the ordinary way, and both permits are free again"
finish bravo
expect_takeover delta bravo
finish charlie
finish delta
expect '.available == 2 and .holders == [] and .waiters == []'
show shmcoord status gpus
show shmcoord check
show shmcoord destroy
[[ ! -e /dev/shm/$SHMCOORD_SEGMENT ]] || fail "the segment is still there"

say "No permit was lost, and nothing is left behind"
