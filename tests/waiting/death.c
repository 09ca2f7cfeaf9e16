/* SPDX-License-Identifier: MIT */
/* Dead means dead, and nothing less: the faults of robust futexes and PID files. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../support/support.h"
#include "../support/tracer.h"

#define WRITE_SIZE (1 << 20)

static struct evidence {
	_Atomic uint64_t stores;
	uint64_t stores_at_handover;
	size_t size_at_handover;
} * evidence;

static void *write_for_ever(void *path)
{
	static char block[WRITE_SIZE];
	const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	for (;;) {
		evidence->stores++;
		if (evidence->stores % 8 == 0)
			require_ok(ftruncate(file, 0));
		require_equal(write(file, block, sizeof(block)), sizeof(block));
	}
	return NULL;
}

static void hold_while_a_thread_writes(void *path)
{
	struct gate gate = open_gate(0);
	pthread_t writer;

	require_ok(gate_enter(&gate, PATIENCE));
	tell_parent(0);
	hear_parent();
	require_ok(pthread_create(&writer, NULL, write_for_ever, path));
	linger();
}

static void take_over_and_look(void *path)
{
	struct gate gate = open_gate(0);

	require_ok(gate_enter(&gate, PATIENCE));
	evidence->size_at_handover = file_size(path);
	evidence->stores_at_handover = evidence->stores;
	require_ok(gate_leave(&gate));
}

TEST(no_hand_over_while_a_dead_holders_write_is_landing)
{
	const struct gate gate = open_gate(SHMCOORD_NO_THREAD);
	void *path = (void *)test_file("data");

	evidence = shared_memory(sizeof(*evidence));
	for (int round = 0; round < 100; round++) {
		write_file(path, "", 0);
		struct child *holder = child_start(hold_while_a_thread_writes, path);
		child_hear(holder);
		struct child *heir = child_start(take_over_and_look, path);
		await(count_waiters(gate.segment, "gate") == 1);
		child_tell(holder, 0);
		await(file_size(path) > 0);
		child_kill(holder);
		child_join(heir);
		require_equal(evidence->size_at_handover, file_size(path));
		require_equal(evidence->stores_at_handover, evidence->stores);
		undo_now(holder);
		undo_now(heir);
	}
}

static void hold_and_be_traced(void *unused)
{
	struct gate gate = open_gate(0);

	(void)unused;
	require_ok(gate_enter(&gate, 0));
	tracer_offer();
}

/* The race above, made certain: the keeper exits, while the tracer keeps another thread from it. */
TEST(no_hand_over_until_the_last_thread_is_gone)
{
	need_tracing();
	struct gate gate = open_gate(SHMCOORD_NO_THREAD);
	struct child *holder = child_start(hold_and_be_traced, NULL);
	const long pid = holder->pid;

	child_wait(holder, 0);
	require_ok(syscall(SYS_ptrace, (long)PTRACE_SETOPTIONS, pid, 0L, (long)PTRACE_O_TRACEEXIT));
	require_ok(kill(holder->pid, SIGKILL));
	if (!WIFSTOPPED(child_wait(holder, 0)))
		skip_because("this kernel does not stop a killed thread for its tracer");
	const int result = gate_enter(&gate, SHMCOORD_MS(200));
	require_ok(ptrace(PTRACE_DETACH, holder->pid, NULL, NULL));
	require_equal(result, -ETIMEDOUT);
	gate_pass(&gate);
}

TEST(killing_a_waiter_with_the_holders_pid_frees_nothing)
{
	struct gate gate = open_gate(SHMCOORD_NO_THREAD);
	struct request contained = gate_request();

	contained.as_init = true;
	struct child *holder = start_holder(contained);
	for (int round = 0; round < 20; round++) {
		child_kill(start_waiter(gate.segment, contained));
		require_equal(gate_enter(&gate, SHMCOORD_MS(2)), -ETIMEDOUT);
	}

	struct child *heir = start_waiter(gate.segment, contained);
	const struct shmcoord_object_info *object = inspect_object(gate.segment, "gate");
	require_equal(object->holders[0]->process->pid, 1);
	require_equal(object->waiters[0]->process->pid, 1);
	require(object->holders[0]->process->foreign);
	require(!child_has_spoken(heir));
	child_kill(holder);
	require(child_hear(heir) >= 0);
}

static void pass_through(void *unused)
{
	struct gate gate = open_gate(0);

	(void)unused;
	gate_pass(&gate);
}

static void release_barge_and_die(void *unused)
{
	struct gate gate = open_gate(0);

	(void)unused;
	tell_parent(gate_enter(&gate, PATIENCE));
	hear_parent();
	require_ok(gate_leave(&gate));
	(void)gate_enter(&gate, 0);
}

TEST(sleepers_are_not_forgotten_when_a_newcomer_dies)
{
	const struct gate gate = open_gate(SHMCOORD_NO_THREAD);

	for (int round = 0; round < 20; round++) {
		struct child *newcomer = child_start(release_barge_and_die, NULL);

		require_ok(child_hear(newcomer));
		struct child *first = child_start(pass_through, NULL);
		struct child *second = child_start(pass_through, NULL);
		await(count_waiters(gate.segment, "gate") == 2);
		if (round % 2) { /* so that the newcomer can win */
			child_stop(first);
			child_stop(second);
		}
		child_tell(newcomer, 0);
		child_join(newcomer);
		child_resume(first);
		child_resume(second);
		child_join(first);
		child_join(second);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GATE_ENTRY(no_hand_over_while_a_dead_holders_write_is_landing),
		GATE_ENTRY(no_hand_over_until_the_last_thread_is_gone),
		GATE_ENTRY(killing_a_waiter_with_the_holders_pid_frees_nothing),
		GATE_ENTRY(sleepers_are_not_forgotten_when_a_newcomer_dies),
	};

	return RUN_TESTS(tests);
}
