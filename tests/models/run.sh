#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: run.sh holds|large|fails MODEL [-LPREEMPTIONS] [DEFINE...]
# Searches every state of a model with Spin. Succeeds if the search is complete and finds no error,
# or for "fails", if it finds a violated assertion.
set -euo pipefail

expectation=$1
model=$(realpath "$2")
shift 2
bound=()
if [[ ${1-} == -L* ]]; then
	bound=("$1")
	shift
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Most of a short search is compiling.
optimize=-O0 table=-w21
[[ $expectation != large ]] || optimize=-O2 table=-w26
spin "$@" -a "$model"
# Partial-order reduction is unsound beside the `provided` clauses that kill and stop processes.
gcc -w "$optimize" -DSAFETY -DNOREDUCE -DNOFAIR -DMEMLIM=4096 ${bound:+-DBCS} -o pan pan.c
# The killed and the stopped never reach an end state, so the models assert progress themselves.
./pan -E -n -m100000 "$table" "${bound[@]}" >report || true
grep -E 'assertion violated [^s]|states, stored|too small|memory$' report || true

if [[ $expectation == fails ]]; then
	grep -q '^pan:1: assertion violated' report
else
	grep -q 'errors: 0$' report && ! grep -qE 'too small|not completed|MEMLIM' report
fi
