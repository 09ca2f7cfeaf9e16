// SPDX-License-Identifier: MIT
// The sentence behind shmcoord_last_error().
#ifndef SC_OS_ERROR_H
#define SC_OS_ERROR_H

#include "os/compiler.h"

#include <errno.h>

void sc_explain(int cause, const char *format, ...) SC_PRINTF(2, 3);
void sc_explain_static(const char *text);

// Each records the sentence and yields -error. They are macros so that the
// compiler and the analyser see a failure's value.
#define sc_fail(error, ...) (sc_explain(0, __VA_ARGS__), -(error))
// For failures that callers meet in their hot loops: it formats nothing.
#define sc_fail_static(error, text) (sc_explain_static(text), -(error))
// For a failed system call: adds errno's text.
#define sc_fail_errno(...) (sc_explain(errno, __VA_ARGS__), sc_errno())

#define sc_damaged(what)                                                                           \
	sc_fail_static(EUCLEAN, "the segment is damaged (" what "); see `shmcoord check`, then "   \
				"destroy it and create it again")
#define sc_no_memory() sc_fail_static(ENOMEM, "out of memory")
#define sc_null_argument() sc_fail_static(EINVAL, "an argument that must not be NULL is NULL")

static inline int sc_errno(void)
{
	int result = -errno;
	return result < 0 ? result : -EIO;
}

#endif
