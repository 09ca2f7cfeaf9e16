# SPDX-License-Identifier: MIT
dist_man_MANS += doc/man/shmcoord.7
EXTRA_DIST += doc/man/from-headers.awk $(srcdir)/doc/*.md

# Section 3 is whatever the headers declare, so its pages are found rather than listed.
section3_dir = $(mandir)/man3

doc/man3/stamp: doc/man/from-headers.awk $(pkginclude_HEADERS) Makefile
	$(AM_V_GEN)rm -rf doc/man3 && $(MKDIR_P) doc/man3 && \
	$(AWK) -v out=doc/man3 -v version=$(VERSION) -f $(srcdir)/doc/man/from-headers.awk \
		$(srcdir)/include/shmcoord/*.h && touch $@

all-local: doc/man3/stamp

install-data-local: doc/man3/stamp
	$(MKDIR_P) "$(DESTDIR)$(section3_dir)"
	$(INSTALL_DATA) doc/man3/*.3 "$(DESTDIR)$(section3_dir)"

uninstall-local: doc/man3/stamp
	for page in doc/man3/*.3; do rm -f "$(DESTDIR)$(section3_dir)/$${page##*/}"; done

CLEANFILES += doc/man3/stamp doc/man3/*.3
