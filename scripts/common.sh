# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Shared by ./bootstrap and the check stages, which source it from the top of the tree.

ROOT=$PWD
JOBS=${JOBS:-$(nproc)}
export ROOT JOBS

die() {
	echo "bootstrap: $*" >&2
	exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}

# packages_of GROUP...
packages_of() {
	awk -v groups=" $* " 'NF && index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
		"$ROOT/scripts/packages.txt" | sort -u
}

# need_packages GROUP...: installs those that are missing, or names them and fails.
need_packages() {
	local missing as_root=()
	if ! command -v dpkg-query >/dev/null; then
		echo "Not Debian: assuming the equivalents of $(packages_of "$@" | xargs)" >&2
		return
	fi
	mapfile -t missing < <(comm -23 <(packages_of "$@") \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
	((${#missing[@]})) || return 0

	local advice="cannot install packages. As root, run: apt-get install ${missing[*]}"
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" true 2>/dev/null || die "$advice"
	echo "Installing ${missing[*]}" >&2
	local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
	# One unreachable source fails the update, yet the others may have all that is needed.
	quietly "${apt[@]}" update || true
	quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || die "$advice"
}

# Debian's redis-server package adds only this link to redis-tools, and a service that we do not want.
provide_redis_server() {
	mkdir -p "$ROOT/build/bin"
	ln -sf /usr/bin/redis-check-rdb "$ROOT/build/bin/redis-server"
	PATH+=:$ROOT/build/bin
}

# The makefiles would do this themselves, but two build trees at once would race.
generate_configure() {
	[[ -x configure && -f Makefile.in && -z $(find . -path ./build -prune -o -newer Makefile.in \
		\( -name configure.ac -o -name Makefile.am -o -name Makefile.inc \) -print) ]] || autoreconf -i
}

# configure_tree NAME [ARGUMENT...]: configures build/NAME, afresh if the arguments have changed.
configure_tree() {
	local tree=$ROOT/build/$1
	shift
	local wanted="$ROOT ${CC-} $*"
	[[ ! -f $ROOT/config.status ]] || die "the source tree is configured: run 'make distclean' first"
	generate_configure || return
	[[ -f $tree/Makefile && -f $tree/arguments && $(<"$tree/arguments") == "$wanted" ]] && return
	rm -rf "$tree"
	mkdir -p "$tree"
	(cd "$tree" && ../../configure "$@") && echo "$wanted" >"$tree/arguments"
}

# install_privately NAME [CONFIGURE_ARGUMENT...]: builds, and installs in build/NAME/prefix.
install_privately() {
	local tree=$ROOT/build/$1
	echo "Building in build/$1" >&2
	quietly configure_tree "$@" --prefix="$tree/prefix"
	rm -rf "$tree/prefix"
	quietly make -C "$tree" -j"$JOBS" install
}
