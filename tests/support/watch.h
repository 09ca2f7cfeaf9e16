/* SPDX-License-Identifier: MIT */
/* Notices changes to the bytes of a file, which may be missing or grow. */
#ifndef TESTS_WATCH_H
#define TESTS_WATCH_H

#include <stdbool.h>

struct watch;

/* It lasts until the test ends. */
struct watch *watch_start(const char *path);
/* Follows the file's creation and growth, which only a system call can cause. */
void watch_remap(struct watch *watch);
/* Tells whether the bytes differ from those at the last call. */
bool watch_changed(struct watch *watch);

#endif
