# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A minute of tests/torture. $TEST_SEED replaces its seed.

stage torture front 'build libs peers test' 'a minute of every primitive under random kills, stops, forks and execs'
stage_torture() {
	configure_production
	make -C build/test -j"$JOBS" tests/torture/torture
	build/test/tests/torture/torture --seconds 60 --seed "${TEST_SEED:-1}"
	record passed "a minute of torture"
}
