# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The test suite: plain, and under the sanitizers.

# make_value TREE EXPRESSION: what make expands it to.
make_value() {
	make -s --no-print-directory -C "build/$1" --eval="value: ; @echo $2" value | tail -n 1
}

# chosen_tests TREE LIST: those in the make variable LIST that the command line names, or all.
chosen_tests() {
	local file patterns=
	for file in "${FILES[@]}"; do
		patterns+=" ${file%.c} $file/%"
	done
	make_value "$1" "\$(filter ${patterns:-%},\$($2))"
}

# count_cases TREE TEST...: records the cases in each test's log.
count_cases() {
	local tree=build/$1 test base
	shift
	for test; do
		base=$tree/$test
		[[ -f $base.trs ]] || base=${base%.*}
		awk -v test="$test" -f scripts/count-cases.awk "$base.log" "$base.trs" >>"$CASES"
	done
}

# run_tests TREE LIST [MAKE_ARGUMENT...]: builds and runs the tests in the make variable LIST.
run_tests() {
	local tree=$1 list=$2 tests programs status=0
	shift 2
	make -C "build/$tree" -j"$JOBS" all
	tests=$(chosen_tests "$tree" "$list")
	[[ -n $tests ]] || {
		((${#FILES[@]})) || die "$list is empty"
		return 0
	}
	programs=$(make_value "$tree" "\$(filter-out \$(filter-out $tests,\$(TESTS)),\$(check_PROGRAMS))")
	local check=(make -C "build/$tree" check check_PROGRAMS="$programs" "$@")
	"${check[@]}" -j"$JOBS" TESTS=
	# Tests spend much of their time waiting for each other's processes, so run more than fit.
	"${check[@]}" -j$((2 * JOBS)) TESTS="$tests" VERBOSE=1 || status=$?
	# shellcheck disable=SC2086 # a list of words
	count_cases "$tree" $tests
	return "$status"
}

configure_production() {
	configure_tree test --with-cmocka --enable-bench CFLAGS='-O2 -g -Werror'
}

stage test front 'build libs peers bench test' 'the production build with -Werror, and every test'
stage_test() {
	configure_production
	provide_redis_server
	run_tests test TESTS
}

stage asan front 'build libs test' 'the tests, but for stepping, under AddressSanitizer and UBSan'
stage_asan() {
	configure_tree asan --disable-static \
		CFLAGS='-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'
	UBSAN_OPTIONS=print_stacktrace=1 run_tests asan TESTS
}

stage tsan front 'build libs test' 'THREADED_TESTS under ThreadSanitizer'
stage_tsan() {
	# It does not model fences, and -Wtsan says so at each. That can add reports, never hide one.
	configure_tree tsan --disable-static CFLAGS='-O1 -g1 -fsanitize=thread -Wno-tsan'
	TSAN_OPTIONS=halt_on_error=1 run_tests tsan THREADED_TESTS
}
