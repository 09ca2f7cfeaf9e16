#!/bin/bash
# SPDX-License-Identifier: MIT
# Metrics for Prometheus.
# shellcheck source=tests/tool/support.sh
. "$(dirname "$0")/../tool/support.sh"

readonly ODD_NAMES=('q"uote' 'back\slash' $'new\nline' 'new\nline' $'\xff' $'\xfe' $'\xef\xbf\xbdff'
	'é' $'\e[2J' '} 1 # {')

# sample METRIC NAME: its value in the file `out`.
sample() {
	sed -n "s/^shmcoord_$1{name=\"$2\",.*} //p" out
}

make_every_kind() {
	local name
	for name in "${ODD_NAMES[@]}"; do
		shmcoord sem set -- "$name" 1
	done
	shmcoord run --mutex m -- true
	shmcoord lock acquire l --id me --ttl 1h
	shmcoord journal create j --size 4K
	seq 1000 | shmcoord journal append j
	shmcoord timer add w 1h later
	shmcoord timer add w 0 now
}

test_usage_and_totals() {
	shmcoord sem set x 2
	shmcoord sem acquire x --lease 1ms
	hold a -n 2 x
	local victim=$!
	expect 75 shmcoord run -w 20ms x -- true
	shmcoord run x -- job b &
	await_waiters x 1
	expect 0 shmcoord metrics
	equal "$(sample permits x) $(sample held x) $(sample waiters x)" '2 2 1'
	equal "$(sample grants_total x) $(sample timeouts_total x) $(sample expiries_total x)" '3 1 1'
	equal "$(sample deaths_total x)" 0
	equal "$(sample wait_seconds_total x | jq '. >= 0.01 and . < 600')" true
	equal "$(sample longest_wait_seconds x | jq '. > 0')" true
	kill -KILL "$victim"
	await started b
	await field_is x .counters.deaths 2
	expect 0 shmcoord metrics
	equal "$(sample deaths_total x) $(sample held x) $(sample waiters x)" '2 1 0'
	contains "$out" '# TYPE shmcoord_deaths_total counter' '# TYPE shmcoord_held gauge'
}

test_journals_and_wheels() {
	make_every_kind
	expect 0 shmcoord metrics
	equal "$(sample journal_appended_total j) $(sample journal_size_bytes j)" '1000 4096'
	equal "$(sample journal_records j)" "$(shmcoord journal read j | wc -l)"
	equal $(($(sample journal_records j) + $(sample journal_dropped_total j))) 1000
	equal "$(sample wheel_pending_tasks w) $(sample held l) $(sample grants_total m)" '2 1 1'
	equal "$(sample permits j)$(sample permits w)" ''
}

test_any_name_is_a_valid_and_distinct_label() {
	make_every_kind
	expect 0 shmcoord metrics
	iconv -f UTF-8 -t UTF-8 out >/dev/null
	equal "$(grep '^shmcoord_permits.*"semaphore"' out | sort -u | wc -l)" ${#ODD_NAMES[@]}
	contains "$out" 'name="q\"uote"' 'name="back\\slash"' 'name="new\nline"' 'name="new\\nline"' 'name="é"'
}

test_promtool_accepts_it() {
	command -v promtool >/dev/null || skip "needs promtool, from Debian's package prometheus"
	make_every_kind
	shmcoord metrics | promtool check metrics
}

test_json_has_the_same_numbers() {
	make_every_kind
	shmcoord run --bg b -- true
	shmcoord wait b
	expect 0 shmcoord metrics --json
	equal "$(jq '.objects[] | select(.name == "j") | .journal_appended_total' out)" 1000
	equal "$(jq '[.. | numbers] | length' out)" "$(shmcoord metrics | grep -c '^shmcoord_')"
	lacks "$out" ':bg:'
}

test_it_only_looks() {
	refused 1 "$SHMCOORD_SEGMENT" shmcoord metrics
	[[ ! -e $SHMCOORD_SEGMENT ]]
	make_every_kind
	cp "$SHMCOORD_SEGMENT" before
	expect 0 shmcoord metrics
	cmp before "$SHMCOORD_SEGMENT"
}

run_tests "$@"
