# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the library exports, against its header, its manual and the recorded ABI.

INSTALLED=$ROOT/build/interface/prefix

install_interface() {
	install_privately interface --disable-static CFLAGS=-O0
}

# As NAME@@VERSION.
exported_symbols() {
	nm --dynamic --defined-only "$INSTALLED/lib/libshmcoord.so" | awk '$2 != "A" { print $3 }' | LC_ALL=C sort
}

exported_names() {
	exported_symbols | cut -d @ -f 1
}

# The compiler's own spelling of each prototype, which has no parameter names.
declared_prototypes() {
	gcc -fsyntax-only -aux-info "$INSTALLED/prototypes" -x c "$INSTALLED/include/shmcoord.h"
	sed -n 's|^/\* .*/shmcoord/.* \*/ extern ||p' "$INSTALLED/prototypes"
}

# All that a compiled program depends on. Unlike debug information, it includes the constants.
describe_abi() {
	echo "# The binary interface. Record it with: RECORD_ABI=1 ./bootstrap check abi"
	objdump -p "$INSTALLED/lib/libshmcoord.so" | awk '$1 == "SONAME" { print $1, $2 }'
	exported_symbols
	declared_prototypes
	cat "$INSTALLED"/include/shmcoord/*.h | gcc -fpreprocessed -dD -E -P -x c - |
		awk '/^(struct|union|enum) .*[{]/, /^}/ { $1 = $1; print; next }
		     /^typedef/, /;/ { $1 = $1; print; next }
		     /^#define/, !/\\$/ { $1 = $1; print }'
}

exports_match_header() {
	diff -u --label declared --label exported \
		<(declared_prototypes | sed 's/ (.*//; s/.*[ *]//' | sort) <(exported_names | sort)
}

abi_is_as_recorded() {
	LC_ALL=C describe_abi >"$INSTALLED/abi"
	[[ -z ${RECORD_ABI-} ]] || cp "$INSTALLED/abi" lib/shmcoord.abi
	diff -u lib/shmcoord.abi "$INSTALLED/abi" ||
		die "the ABI has changed. If that is meant: RECORD_ABI=1 ./bootstrap check abi"
}

stage abi back 'build libs' 'the exported ABI against the header and lib/shmcoord.abi'
stage_abi() {
	install_interface
	verify 'the library exports what the header declares' exports_match_header
	verify 'the ABI is as recorded' abi_is_as_recorded
}

# pages_exist: for each line "NAME SECTION" of the input.
pages_exist() {
	local name section status=0
	while read -r name section; do
		[[ -f $INSTALLED/share/man/man$section/$name.$section ]] || {
			echo "there is no page $name($section)"
			status=1
		}
	done
	return "$status"
}

exports_have_pages() {
	exported_names | sed 's/$/ 3/' | pages_exist
}

references_lead_to_pages() {
	sed 's/\\f[BIRP]//g; s/\\-/-/g' "$INSTALLED"/share/man/man*/* |
		grep -oE '\bshmcoord[-_a-z0-9]* ?\([137]?\)' |
		sed 's/()/(3)/; s/ *(/ /; s/)//' | sort -u | pages_exist
}

pages_format_cleanly() {
	local page warnings status=0
	for page in "$INSTALLED"/share/man/man3/* doc/man/*.[17]; do
		warnings=$(LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings=w -l "$page" 2>&1 >/dev/null)
		lexgrog "$page" >/dev/null || warnings+=" whatis cannot read its NAME"
		[[ -z $warnings ]] || {
			echo "${page##*/}: $warnings"
			status=1
		}
	done
	return "$status"
}

stage man back 'build libs man' 'a manual page for every export, free of warnings and dead references'
stage_man() {
	install_interface
	verify 'every export has a page' exports_have_pages
	verify 'every reference leads to a page' references_lead_to_pages
	verify 'every page formats without a warning' pages_format_cleanly
}
