# SPDX-License-Identifier: MIT
C_TESTS += \
	tests/surroundings/file_systems \
	tests/surroundings/hosts \
	tests/surroundings/kernel \
	tests/surroundings/namespaces \
	tests/surroundings/power_cut \
	tests/surroundings/rlimits
BELONGINGS = tests/surroundings/belongings.c tests/surroundings/belongings.h
tests_surroundings_power_cut_SOURCES = tests/surroundings/power_cut.c $(BELONGINGS)
tests_surroundings_file_systems_SOURCES = tests/surroundings/file_systems.c $(BELONGINGS)
tests_surroundings_hosts_LDADD = $(LDADD) $(URCU_LIBS) -lurcu-bp -ldl
TESTS += tests/surroundings/sync.sh
EXTRA_DIST += tests/surroundings/sync.sh tests/surroundings/other_libc.c
