# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Each model lists its searches in comments: "// holds: ARGUMENT..." and "// fails: ARGUMENT...".

stage models back models 'the Spin models, and that each finds the bugs put back into it'
stage_models() {
	local model expectation arguments
	for model in tests/models/*.pml; do
		while read -r expectation arguments; do
			echo "$model $expectation $arguments"
			# shellcheck disable=SC2086 # the arguments are words
			verify "$model $expectation $arguments" tests/models/run.sh "$expectation" "$model" $arguments
		done < <(sed -nE 's,^// (holds|fails):,\1,p' "$model")
	done
}
