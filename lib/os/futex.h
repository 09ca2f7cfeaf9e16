// SPDX-License-Identifier: MIT
// Futexes that work across processes, and the kernel's notice of a thread's exit.
#ifndef SC_OS_FUTEX_H
#define SC_OS_FUTEX_H

#include "os/compiler.h"

#include <linux/futex.h>

#define SC_FUTEX_ANY UINT32_MAX

// Sleeps while *word is `expected`, until `deadline` on this process's
// CLOCK_MONOTONIC. Returns 0 (perhaps spuriously), -ETIMEDOUT or -EINTR.
int sc_futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t deadline,
		  uint32_t classes);

// Wakes sleepers that share one of `classes`, and returns how many. A stopped
// process is not among them: it leaves the futex, and comes back when it resumes.
int sc_futex_wake(const _Atomic uint32_t *word, int count, uint32_t classes);

// The calling thread's robust list, taken over from libc.
struct sc_exit_notice {
	struct robust_list_head head;
	struct robust_list entry;
	struct robust_list_head *previous;
};

// When this thread exits, the kernel sets FUTEX_OWNER_DIED in *mark if that holds
// its TID, then wakes one sleeper on *bell, which must always be zero. Returns the
// TID, or 0 if the kernel will not. The thread must use no pthread robust mutex.
uint32_t sc_exit_notice_arm(struct sc_exit_notice *notice, void *mark, void *bell);
void sc_exit_notice_disarm(struct sc_exit_notice *notice);

#endif
