/* SPDX-License-Identifier: MIT */
/* Kernels, sandboxes and file systems that refuse a system call, or only pretend to make it. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../support/support.h"

#define PRETEND 0
#define ANY_COMMAND 0

struct refusal {
	uint32_t call;
	uint32_t command; /* its second argument */
	uint32_t error;
};

static void refuse(struct refusal refusal)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, refusal.call, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, refusal.command, 0,
			 refusal.command != ANY_COMMAND),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | refusal.error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = {COUNT_OF(steps), steps};

	require_ok(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
	require_ok(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program));
}

static void hold_without_bell(void *error)
{
	refuse((struct refusal){SYS_set_robust_list, ANY_COMMAND, *(uint32_t *)error});
	struct gate gate = open_gate(0);
	tell_parent(gate_enter(&gate, 0));
	linger();
}

static void take_over_unrung(uint32_t error)
{
	struct gate gate = open_gate(SHMCOORD_NO_THREAD);
	struct child *holder = child_start(hold_without_bell, &error);

	require_ok(child_hear(holder));
	struct child *waiter = start_waiter(gate.segment, gate_request());
	require_equal(gate_enter(&gate, 0), -ETIMEDOUT);
	child_kill(holder);
	require_range(child_hear(waiter), 0, SHMCOORD_OWNER_DIED);
	require_ok(actor_release(waiter));

	/* One that never sleeps, as a cron job with no wait, must not be shut out for good. */
	holder = child_start(hold_without_bell, &error);
	require_ok(child_hear(holder));
	child_kill(holder);
	await(gate_enter(&gate, 0) == 0);
}

TEST(a_kernel_without_robust_lists)
{
	take_over_unrung(ENOSYS);
}

TEST(a_kernel_that_never_rings_the_bell)
{
	take_over_unrung(PRETEND);
}

static void open_with_broken_locks(void *refusal)
{
	refuse(*(struct refusal *)refusal);
	require_error(try_open(test_segment(), (struct shmcoord_options){0}), -ENOLCK, "locks");
}

static const struct refusal broken_locks[] = {
	{SYS_fcntl, F_OFD_SETLK, ENOLCK},  {SYS_fcntl, F_OFD_SETLK, EINVAL},
	{SYS_fcntl, F_OFD_SETLK, PRETEND}, {SYS_fcntl, F_OFD_GETLK, ENOLCK},
	{SYS_fcntl, F_OFD_GETLK, PRETEND},
};

TEST(locks_that_fail_or_do_nothing_are_refused_and_free_no_hold)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = make_sem(segment, "pool", 1);
	const struct shmcoord_id id = take_permit(sem);

	for (size_t i = 0; i < COUNT_OF(broken_locks); i++) {
		set_context("refusal %zu", i);
		child_run(open_with_broken_locks, (void *)&broken_locks[i]);
	}
	require_ok(shmcoord_sem_release(sem, &id));
	require_sound(segment);
}

static void wait_with_failing_probes(void *unused)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_sem *sem = open_sem(segment, "pool");
	struct shmcoord_id id;

	(void)unused;
	refuse((struct refusal){SYS_fcntl, F_OFD_GETLK, ENOLCK});
	require_ok(shmcoord_tick(segment));
	require_equal(shmcoord_sem_acquire(sem, SHMCOORD_MS(2), SHMCOORD_FOREVER, &id), -ETIMEDOUT);
}

TEST(a_probe_that_fails_takes_nobody_for_dead)
{
	struct shmcoord_sem *sem = make_sem(open_segment(SHMCOORD_NO_THREAD), "pool", 1);
	const struct shmcoord_id id = take_permit(sem);

	child_run(wait_with_failing_probes, NULL);
	require_ok(shmcoord_sem_release(sem, &id));
}

static void sync_to_failing_disk(void *unused)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	(void)unused;
	refuse((struct refusal){SYS_msync, ANY_COMMAND, EIO});
	require_error(shmcoord_sync(segment), -EIO, test_segment());
}

TEST(a_sync_that_fails_says_so)
{
	child_run(sync_to_failing_disk, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GATE_ENTRY(a_kernel_without_robust_lists),
		GATE_ENTRY(a_kernel_that_never_rings_the_bell),
		ENTRY(locks_that_fail_or_do_nothing_are_refused_and_free_no_hold),
		ENTRY(a_probe_that_fails_takes_nobody_for_dead),
		ENTRY(a_sync_that_fails_says_so),
	};

	return RUN_TESTS(tests);
}
