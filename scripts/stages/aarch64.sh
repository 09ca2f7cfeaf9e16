# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# AArch64 under qemu-user. It shows that the code builds, and that its layouts and atomic
# instructions work. It cannot show a missing barrier: the host's stronger ordering hides that.

# fetch_arm64_libraries FOLDER: unpacks Debian's arm64 builds of our dependencies there. A private
# apt state does it without root, and without adding an architecture to the machine.
fetch_arm64_libraries() {
	local sysroot=$1 state=$1/apt wanted runtime deb link
	mapfile -t wanted < <(packages_of libs test | grep -- '-dev$')
	[[ -f $sysroot/packages && $(<"$sysroot/packages") == "${wanted[*]}" ]] && return
	rm -rf "$sysroot"
	mkdir -p "$state/lists/partial" "$state/cache"
	: >"$state/status"
	local options=(-q -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Retries=3
		-o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status"
		-o Dir::Cache="$state/cache")
	apt-get "${options[@]}" update || true # as in need_packages
	# The C library comes with the cross compiler.
	mapfile -t runtime < <(apt-cache "${options[@]}" depends --important "${wanted[@]}" |
		awk '$1 == "Depends:" && $2 ~ /^(lib|zlib)/ && $2 !~ /^libc6/ { print $2 }')
	(cd "$state" && apt-get "${options[@]}" download "${wanted[@]}" "${runtime[@]}")
	for deb in "$state"/*.deb; do
		dpkg-deb --extract "$deb" "$sysroot"
	done
	find "$sysroot" -type l -lname '/*' | while read -r link; do
		ln -sfn "$sysroot$(readlink "$link")" "$link"
	done
	rm -rf "$state"
	echo "${wanted[*]}" >"$sysroot/packages"
}

stage aarch64 front 'build aarch64' 'a cross build with -Werror, and EMULATED_TESTS under qemu-user'
stage_aarch64() {
	local host=aarch64-linux-gnu sysroot=$ROOT/build/arm64-libraries
	local libraries=$sysroot/usr/lib/$host:$sysroot/lib/$host
	fetch_arm64_libraries "$sysroot"
	export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$host/pkgconfig
	configure_tree aarch64 --host=$host --build="$(build-aux/config.guess)" CC=$host-gcc \
		CFLAGS='-O2 -Werror' CPPFLAGS="-isystem $sysroot/usr/include -isystem $sysroot/usr/include/$host" \
		LDFLAGS="-L$sysroot/usr/lib/$host -L$sysroot/lib/$host -Wl,-rpath-link,$libraries" --disable-shared
	run_tests aarch64 EMULATED_TESTS \
		LOG_COMPILER="qemu-aarch64 -L /usr/$host -E LD_LIBRARY_PATH=$libraries"
}
