#!/bin/bash
# SPDX-License-Identifier: MIT
# shmcoord-bench runs, reports what it measured, and cleans up. How fast anything is does not matter.
# shellcheck source=tests/tool/support.sh
. "${0%/*}/../tool/support.sh"

readonly BUILD=$PWD

# Without libtool's wrapper script, so that $! is the program and any PATH will do.
bench() {
	mkdir -p scratch
	LD_LIBRARY_PATH=$BUILD/.libs "$BUILD/.libs/shmcoord-bench" --dir scratch "$@"
}

quick() {
	bench --duration 2ms --rounds 1 "$@"
}

holds() {
	jq -e "$1" <<<"$out" >/dev/null || fail "not true: $1" "$out"
}

nothing_is_left() {
	equal "$(ls -A scratch)" ''
	# Every process of a run works in its directory.
	equal "$(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$PWD/scratch/*" 2>/dev/null)" ''
}

# A stand-in for the tool.
fake_tool() {
	printf '#!/bin/sh\n%s\n' "$1" >tool
	chmod +x tool
}

test_the_rows_give_figures() {
	local rows
	# Not those that start thousands of processes, which a container may forbid, nor the slowest.
	mapfile -t rows < <(bench --list | grep -o '^[^ ]\+' |
		grep -vxE 'idle/waiters|segment/(attach|tick-crowded|lifeline)|inspect/processes|command/status-json')
	expect 0 quick --json "${rows[@]}"
	holds '[.cases[].sides[0].skipped] | length > 40 and all(. == null)'
	holds '[.cases[].sides[] | select(.skipped | not) | .median != null] | all'
	holds '.cases[] | select(.row == "permit/pair").sides | all(.median > 0 and .latency_ns.max > 0)'
	nothing_is_left
}

test_the_summary_follows_from_the_rounds() {
	expect 0 quick --json --rounds 3 mutex/pair
	holds '.cases[0].sides | all((.rounds | sort) == [.min, .median, .max])'
	holds '.cases[0].sides | .[1].median / .[0].median / .[1].speed_ratio | . > 0.999 and . < 1.001'
	holds '.cases[0].sides[1] | .target.met == (.speed_ratio >= .target.bound)'
}

test_lists_make_cases_and_only_the_standard_ones_have_targets() {
	expect 0 quick --json --processes '2, 3' --permits 1 --hold 0,1US Permit/Contended
	holds '[.cases[].params | [.processes, .hold]] == [[2, 0], [3, 0], [2, 1000], [3, 1000]]'
	holds '[.cases[].sides[1].target != null] == [true, false, false, false]'
}

test_the_table_is_aligned_markdown() {
	expect 0 quick permit/pair mutex/pair
	matches "$out" '\| mutex/pair +\| shmcoord +\| +[0-9.]+ .s \|'
	equal "$(grep -c '^|' out)" 6
	equal "$(grep '^|' out | tr -c '|\n' . | sort -u | wc -l)" 1
	equal "$err" ''
}

test_a_missing_peer_is_named_and_skipped() {
	mkdir bin
	ln -s "$(type -P mkdir)" "$(type -P true)" bin
	PATH=$PWD/bin expect 0 quick --tool "$BUILD/shmcoord" permit/leased command/run
	contains "$out" 'Skipped Redis with Lua in permit/leased' 'Skipped flock in command/run'
	PATH=$PWD/bin expect 1 quick --strict permit/leased
	contains "$err" 'not measured: 1'
}

test_a_wrong_result_fails_the_run_and_has_no_figure() {
	fake_tool 'exit 3'
	expect 1 quick --json --tool ./tool command/run sem/slot
	contains "$err" 'command/run failed' 'exited with 3'
	holds '[.cases[].sides[0].median != null] == [false, true]'
	nothing_is_left
}

test_an_interrupted_run_leaves_nothing() {
	local run
	fake_tool "echo \$\$ >'$PWD/tool.pid'; exec sleep 600"
	mkdir scratch
	# A shell starts a background command with SIGINT ignored.
	env --default-signal=INT LD_LIBRARY_PATH="$BUILD/.libs" "$BUILD/.libs/shmcoord-bench" \
		--dir scratch -d 2ms -r 1 --tool ./tool permit/leased command/run >table &
	run=$!
	await started tool
	kill -INT "$run"
	exits 130 "$run"
	contains "$(<table)" permit/leased
	is_gone "$(<tool.pid)"
	nothing_is_left
}

test_plots() {
	command -v gnuplot >/dev/null || skip 'needs gnuplot'
	expect 0 quick --plot plots --processes 1,2 --threads 2 mutex/contended
	contains "$(<plots/mutex-contended-throughput.svg)" processes 'glibc robust threads=2' '</svg>'
	contains "$(<plots/mutex-contended-latency.svg)" p99 'shmcoord processes=2' '</svg>'
}

test_wrong_usage_names_its_cause() {
	refused 2 "no row is called 'mutx'" bench mutx
	refused 2 "--processes: '0' is not from 1" bench --processes 2,0
	refused 2 'a bare number is seconds' bench --hold 50
	refused 2 "--duration: cannot read 'soon'" bench -d soon
	refused 2 'none of these rows takes --permits' bench --permits 2 mutex
	refused 1 'cannot make a directory in missing' bench --dir missing mutex/pair
}

test_the_list_shows_parameters() {
	expect 0 bench --list contended
	contains "$out" permit/contended mutex/contended '--processes 2,8,32'
	lacks "$out" mutex/pair
}

run_tests "$@"
