// SPDX-License-Identifier: MIT
#include "os/futex.h"

#include "os/clock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int sc_futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t deadline,
		  uint32_t classes)
{
	// Always timed: an untimed wait would be restarted after an SA_RESTART handler.
	struct timespec time = sc_timespec(deadline);
	if (syscall(SYS_futex, word, FUTEX_WAIT_BITSET, expected, &time, NULL, classes) == 0)
		return 0;
	return errno == ETIMEDOUT || errno == EINTR ? -errno : 0;
}

int sc_futex_wake(const _Atomic uint32_t *word, int count, uint32_t classes)
{
	long woken = syscall(SYS_futex, word, FUTEX_WAKE_BITSET, count, NULL, NULL, classes);
	return woken > 0 ? (int)woken : 0;
}

uint32_t sc_exit_notice_arm(struct sc_exit_notice *notice, void *mark, void *bell)
{
	size_t size = 0;
	notice->previous = NULL;
	if (syscall(SYS_get_robust_list, 0, &notice->previous, &size) != 0)
		return 0;

	// The kernel finds an entry's word at this distance from it, so the list
	// itself stays in private memory. It never follows the pending entry.
	long distance = (long)((uintptr_t)mark - (uintptr_t)&notice->entry);
	notice->entry.next = &notice->head.list;
	notice->head = (struct robust_list_head){
		.list.next = &notice->entry,
		.futex_offset = distance,
		.list_op_pending = (struct robust_list *)(void *)((char *)bell - distance),
	};
	if (syscall(SYS_set_robust_list, &notice->head, sizeof(notice->head)) != 0)
		return 0;
	return (uint32_t)syscall(SYS_gettid);
}

void sc_exit_notice_disarm(struct sc_exit_notice *notice)
{
	(void)syscall(SYS_set_robust_list, notice->previous, sizeof(notice->head));
}
