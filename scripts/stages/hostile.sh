# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Damaged input, and builds with another libc or word size.

# in_scratch COMMAND...: runs it with $SCRATCH naming a new directory in memory. It is for
# `verify`, whose subshell removes that as it exits.
in_scratch() {
	SCRATCH=$(mktemp -d /dev/shm/shmcoord-test-XXXXXX)
	trap 'rm -rf "$SCRATCH"' EXIT
	"$@"
}

# fuzz TARGET: the corpus, and any input that finds a fault, stay in build/fuzz/. The trials have
# their own limit on processor time, as libFuzzer's would read their simulated clock.
fuzz() {
	mkdir -p "build/fuzz/$1-corpus"
	SANDBOX_SEGMENT=$SCRATCH/segment UBSAN_OPTIONS=print_stacktrace=1 \
		ASAN_OPTIONS=quarantine_size_mb=16 "build/fuzz/$1" -timeout=0 -entropic=0 \
		-mutate_depth=1 -len_control=0 -max_len=16384 -verbosity=0 \
		-max_total_time="${FUZZ_SECONDS:-3}" -artifact_prefix="build/fuzz/$1-" "build/fuzz/$1-corpus"
}

stage fuzz back 'build libs fuzz' "libFuzzer on damaged segments and dumps, for \$FUZZ_SECONDS each"
stage_fuzz() {
	make -s -j"$JOBS" -f tests/fuzz/fuzzers.mk
	verify 'damaged segments' in_scratch fuzz segment
	verify 'damaged dumps' in_scratch fuzz restore
}

# build_with COMPILER: the library is built without the parts that need liburcu or zlib. musl comes
# with none of the kernel's headers.
build_with() {
	local sources
	mapfile -t sources < <(find lib -name '*.c' ! -path 'lib/services/async/*' ! -name dump.c)
	"$1" @compile_flags.txt -Werror=implicit-function-declaration -w -idirafter /usr/include \
		-idirafter "/usr/include/$(gcc -print-multiarch)" -ffunction-sections -Wl,--gc-sections \
		-o "build/libc/$1" tests/surroundings/other_libc.c "${sources[@]}"
}

share_across_libcs() {
	local arguments=("$SCRATCH/segment" "$SCRATCH/counters") program pid pids=()
	truncate -s 6 "$SCRATCH/counters"
	for program in musl-gcc gcc; do
		"build/libc/$program" "${arguments[@]}" die || (($? == 137))
	done
	for program in gcc musl-gcc gcc musl-gcc; do
		"build/libc/$program" "${arguments[@]}" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	[[ $(od -An -tu2 "$SCRATCH/counters" | xargs) == '400 400 400' ]]
}

refuse_32_bits() {
	local output
	output=$(gcc -m32 -ffreestanding -fsyntax-only -Iinclude include/shmcoord.h 2>&1) && return 1
	[[ $output == *'needs a 64-bit program'* ]]
}

stage libc back 'build libc' 'glibc and musl builds share a segment, and a 32-bit one is refused'
stage_libc() {
	mkdir -p build/libc
	build_with gcc
	build_with musl-gcc
	verify 'glibc and musl exclude and bury each other' in_scratch share_across_libcs
	verify 'the header refuses a 32-bit program' refuse_32_bits
}
