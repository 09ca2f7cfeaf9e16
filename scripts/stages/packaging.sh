# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What a user or a distribution gets: the tarball, and installations outside the tree.

# tarball_of TREE
tarball_of() {
	make_value "$1" "$ROOT/build/$1/\$(DIST_ARCHIVES)"
}

tarball_is_complete() {
	local missing
	missing=$(comm -23 <(git ls-files | grep -v -e '^\.ci/' -e '^\.gitignore$' | sort) \
		<(tar -tf "$1" | cut -d / -f 2- | sort))
	[[ -z $missing ]] || die "not in the tarball (add to _SOURCES or EXTRA_DIST):"$'\n'"$missing"
}

stage dist front 'build libs test install' 'make distcheck, running only the tests that need no tool or tracer'
stage_dist() {
	configure_tree dist
	verify 'make distcheck' make -C build/dist -j"$JOBS" distcheck \
		DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 TESTS="$(make_value dist "\$(EMULATED_TESTS)")"
	verify 'the tarball has every file' tarball_is_complete "$(tarball_of dist)"
}

# Out of tree, with default flags, with no autotools, and with cmocka hidden.
install_from_tarball() {
	mkdir "$SCRATCH/source" "$SCRATCH/source/objects"
	tar -xf "$1" -C "$SCRATCH/source" --strip-components=1
	cd "$SCRATCH/source/objects" || return
	../configure --prefix="$PREFIX" --without-cmocka
	make -j"$JOBS" install ACLOCAL=false AUTOCONF=false AUTOMAKE=false
}

# In tree, which must leave git nothing to report. The clone has what is committed.
install_from_clone() {
	git clone --quiet "file://$ROOT" "$SCRATCH/source"
	cd "$SCRATCH/source" || return
	autoreconf -fi
	./configure --prefix="$PREFIX" CFLAGS=-O0
	make -j"$JOBS" install
	[[ -z $(git status --porcelain) ]] || die ".gitignore misses:"$'\n'"$(git status --porcelain)"
}

installed_tool_runs() {
	[[ $("$PREFIX/bin/shmcoord" --version) == *"$(pkg-config --modversion shmcoord)"* ]]
	[[ $("$PREFIX/bin/shmcoord" run slots -- printenv SHMCOORD_SLOT) == 0 ]]
	[[ $("$PREFIX/bin/shmcoord-top" --json) == *'"slots"'* ]]
	"$PREFIX/bin/shmcoord" destroy
}

installed_completion_is_found() {
	[[ -s $PREFIX/share/bash-completion/completions/shmcoord.bash ]]
	[[ -s $PREFIX/share/zsh/site-functions/_shmcoord ]]
}

installed_manual_is_found() {
	man -M "$PREFIX/share/man" -w 1 shmcoord
	man -M "$PREFIX/share/man" -w 3 shmcoord_open
	man -M "$PREFIX/share/man" -w 7 shmcoord
}

# client_runs shared|static COMPILER...
client_runs() {
	local linkage=$1 client=$SCRATCH/client flags
	shift
	if [[ $linkage == static ]]; then
		flags="-static $(pkg-config --static --cflags --libs shmcoord)"
	else
		flags="$(pkg-config --cflags --libs shmcoord) -Wl,-rpath,$PREFIX/lib"
	fi
	# shellcheck disable=SC2086 # a list of words
	"$@" -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror -Wl,--fatal-warnings \
		-o "$client" tests/install/client.c $flags
	[[ $linkage == static || $(ldd "$client") == *"$PREFIX/lib/libshmcoord.so"* ]]
	"$client"
}

# check_installation ORIGIN INSTALLER...: uses what INSTALLER put in $PREFIX, once its source is gone.
check_installation() {
	local origin=$1 linkage
	shift
	PREFIX=$SCRATCH/$origin
	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
	verify "$origin: installs" "$@"
	rm -rf "$SCRATCH/source"
	verify "$origin: the tool runs" installed_tool_runs
	verify "$origin: the shells have their completion" installed_completion_is_found
	verify "$origin: man finds the manual" installed_manual_is_found
	for linkage in shared static; do
		verify "$origin: C99, $linkage" client_runs "$linkage" gcc -std=c99
		verify "$origin: C++11, $linkage" client_runs "$linkage" g++ -x c++ -std=c++11
	done
}

stage install back 'build libs install man' 'installs from the tarball and from a clone; C and C++ clients'
stage_install() {
	SCRATCH=$(mktemp -d)
	export SHMCOORD_SEGMENT=/dev/shm/shmcoord-install-$BASHPID
	trap 'rm -rf "$SCRATCH" "$SHMCOORD_SEGMENT"' EXIT
	unset LD_LIBRARY_PATH
	configure_tree tarball
	make -C build/tarball dist
	check_installation tarball install_from_tarball "$(tarball_of tarball)"
	check_installation clone install_from_clone
}
