#!/bin/bash
# SPDX-License-Identifier: MIT
# The programs of doc/examples do what they say.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/../tool/support.sh"
PATH=$PWD/doc/examples:$PATH
library_dir=$PWD/.libs

# has FILE TEXT
has() {
	grep -qsF -- "$2" "$1"
}

# connect TAG: a client of the bulkhead, whose answers go to the file TAG. $! is its pid.
connect() {
	# shellcheck disable=SC2094 # the argument is text to send
	python3 "$source_dir/tests/examples/bulkhead_client.py" socket "$1" >"$1" &
}

start_bulkhead() {
	bulkhead "$test_dir/socket" "$@" &
	await grep -q " 00010000 .* $test_dir/socket\$" /proc/net/unix # it listens
}

test_the_bulkhead_admits_in_turn_and_survives_its_workers() {
	start_bulkhead 2 1 600000
	connect first
	local first=$!
	await has first first
	equal "$(field connections '.holders[0].lease_left <= 30')" true
	connect second
	await_waiters connections 1
	not has second second
	kill "$first"
	await has second second
	kill -KILL "$(field connections '.holders[0].pid')"
	connect third
	await has third third
}

test_the_bulkhead_turns_away_who_waits_too_long() {
	start_bulkhead 2 1 20
	connect first
	await has first first
	connect second
	exits 0 $!
	equal "$(<second)" busy
}

token_in() {
	sed -n 's/^leading with token //p' "$1" | tail -n 1
}

test_the_standby_takes_over_with_a_larger_token() {
	leader job >first &
	local first=$!
	await has first leading
	leader job >second &
	local second=$!
	await_waiters job 1
	kill -KILL "$first"
	await has second leading
	(($(token_in second) > $(token_in first)))
	kill -TERM "$second"
	exits 0 "$second"
	has second 'standing down'
}

# saved POSITION: the checkpoint has reached it.
saved() {
	(($(od -An -j 16 -t d8 checkpoint 2>/dev/null || echo -1) == $1))
}

# ship_until POSITION: runs the shipper until then, and kills it.
ship_until() {
	shipper log checkpoint >shipped 2>warnings &
	await saved "$1"
	kill -KILL $!
	exits 137 $!
}

test_the_shipper_resumes_and_counts_what_it_lost() {
	shmcoord journal create log --size 4K
	printf 'a\nb\n' | shmcoord journal append log
	ship_until 2
	equal "$(<shipped)" $'0 a\n1 b'
	echo c | shmcoord journal append log
	ship_until 3
	equal "$(<shipped)" '2 c'
	seq 1000 | shmcoord journal append log
	ship_until 1003
	has warnings "lost $((1000 - $(wc -l <shipped))) records"
	shmcoord rm log
	echo anew | shmcoord journal append log
	ship_until 1
	equal "$(<shipped)" '0 anew'
}

test_retries_outlive_their_process() {
	retries inbox hello 2>failures &
	await has failures 'attempt 2'
	kill -KILL $!
	exits 137 $!
	mkdir inbox
	retries inbox
	equal "$(cat inbox/*)" hello
	equal "$(field deliveries .pending)" 0
}

test_python_holds_waits_and_is_interrupted() {
	[[ -e $library_dir/libshmcoord.so ]] || skip 'needs the shared library'
	# A library built with AddressSanitizer needs its runtime loaded first.
	local runtime
	runtime=$(ldd "$library_dir/libshmcoord.so" | awk '/libasan/ { print $3 }')
	local permits=(env --default-signal=INT LD_LIBRARY_PATH="$library_dir" LD_PRELOAD="$runtime"
		ASAN_OPTIONS=detect_leaks=0 "$(python3 -c 'import sys; print(sys.executable)')"
		"$source_dir/doc/examples/permits.py" cards)
	shmcoord sem set cards --slots red
	mkfifo input
	"${permits[@]}" <>input >label &
	local holder=$!
	await has label red
	refused 1 busy "${permits[@]}" 0.01
	"${permits[@]}" &
	await_waiters cards 1
	# A signal that comes just before the wait sleeps does not end it.
	await interrupt $!
	exits 130 $!
	echo >input
	exits 0 "$holder"
	equal "$(field cards '[.available, .counters.deaths]')" '[1,0]'
}

interrupt() {
	is_gone "$1" || ! kill -INT "$1"
}

run_tests "$@"
