# SPDX-License-Identifier: MIT
# The programs of doc/examples, which link the shared library as a user's would.
check_PROGRAMS += doc/examples/bulkhead doc/examples/leader doc/examples/retries doc/examples/shipper
doc_examples_bulkhead_LDADD = libshmcoord.la
doc_examples_leader_LDADD = libshmcoord.la
doc_examples_retries_LDADD = libshmcoord.la
doc_examples_shipper_LDADD = libshmcoord.la

TESTS += tests/examples/examples.sh
EXTRA_DIST += tests/examples/examples.sh tests/examples/bulkhead_client.py
EXTRA_DIST += doc/examples/README.md doc/examples/permits.py
