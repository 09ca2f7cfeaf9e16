#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=../tool/support.sh
. "${BASH_SOURCE[0]%/*}/../tool/support.sh"

test_sync_creates_nothing() {
	refused 1 'no segment' shmcoord sync
	not test -e "$SHMCOORD_SEGMENT"
}

# Only a sync makes a missing last page damage: without one, a power cut may have taken it.
test_what_is_synced_must_be_there_after_a_reboot() {
	shmcoord sem set pool 2
	shmcoord sem set large 1000
	cp "$SHMCOORD_SEGMENT" unsynced
	expect 0 shmcoord sync
	equal "$out$err" ''
	cp "$SHMCOORD_SEGMENT" synced
	for copy in synced unsynced; do
		printf 'earlier!' | dd of="$copy" bs=8 seek=5 conv=notrunc status=none # the boot id
		truncate -s -4096 "$copy"
	done
	refused 1 'cut short' shmcoord -s ./synced sync
	refused 1 'shmcoord sync' sh -c 'shmcoord -s ./unsynced check >/dev/null'
	shmcoord -s ./unsynced sync
	shmcoord -s ./unsynced check
	equal "$(SHMCOORD_SEGMENT=./unsynced field pool .permits)" 2
}

run_tests "$@"
