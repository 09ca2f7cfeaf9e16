# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The stages that only read the source.

# The files named on the command line, folders expanded; or all that git does not ignore.
chosen_files() {
	local file
	git ls-files --cached --others --exclude-standard -- "${FILES[@]}" | sort -u |
		while read -r file; do
			[[ ! -f $file ]] || echo "$file"
		done
}

# chosen_matching REGEX
chosen_matching() {
	chosen_files | awk -v pattern="$1" '$0 ~ pattern'
}

stage format back lint 'clang-format on all C'
stage_format() {
	chosen_matching '[.][ch]$' | xargs -r -d '\n' clang-format --dry-run --Werror
}

stage shell back lint 'shellcheck on every script'
stage_shell() {
	{
		chosen_matching '[.](sh|bash)$'
		chosen_files | xargs -r -d '\n' awk 'FNR == 1 && /^#!.*[\/ ](ba)?sh$/ { print FILENAME } { nextfile }'
	} | sort -u | xargs -r -d '\n' shellcheck --external-sources --source-path=SCRIPTDIR --source-path=.
}

# The flags are in compile_flags.txt. A file's own top folder is searched first, as in the build.
tidy_one() {
	local output
	output=$(clang-tidy --quiet -p . --extra-arg-before="-iquote${1%%/*}" "$1" 2>&1) || {
		grep -v ' generated\.$' <<<"$output"
		return 1
	}
}

stage tidy back 'lint libs peers test' 'clang-tidy and the static analyser on all C'
stage_tidy() {
	export -f tidy_one
	chosen_matching '[.]c$' | xargs -r -d '\n' -n 1 -P "$JOBS" bash -c 'tidy_one "$@"' tidy
}
