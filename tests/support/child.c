/* SPDX-License-Identifier: MIT */
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "await.h"
#include "fixture.h"

static int parent_channel = -1;

static void dispose(void *thing)
{
	struct child *child = thing;

	if (child->pid > 0) {
		kill(child->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
	}
	close(child->channel);
	free(child);
}

static void die_with_parent(void)
{
	struct pollfd parent = {.fd = parent_channel};

	require_ok(prctl(PR_SET_PDEATHSIG, SIGKILL));
	if (poll(&parent, 1, 0) > 0) /* it died before that */
		_exit(EXIT_FAILURE);
}

static void enter_child(int channel)
{
	/* cmocka's handlers would carry on with the remaining tests in this process. */
	static const int caught[] = {SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS};

	set_runner_thread(false);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		(void)signal(caught[i], SIG_DFL);
	parent_channel = channel;
	die_with_parent();
}

struct child *child_start(void (*body)(void *argument), void *argument)
{
	int ends[2];

	require_ok(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
	const pid_t pid = fork();
	require(pid >= 0);
	if (pid == 0) {
		close(ends[0]);
		enter_child(ends[1]);
		body(argument);
		_exit(EXIT_SUCCESS);
	}
	close(ends[1]);

	struct child *child = malloc(sizeof(*child));
	require(child != NULL);
	*child = (struct child){pid, ends[0]};
	defer(dispose, child);
	return child;
}

static void close_descriptor(void *descriptor)
{
	close(*(int *)descriptor);
}

struct child *child_start_as_init(void (*body)(void *argument), void *argument)
{
	int *own = test_memory(sizeof(*own));

	*own = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
	defer(close_descriptor, own);
	if (setns(*own, CLONE_NEWPID) != 0 || unshare(CLONE_NEWPID) != 0)
		skip_because("a PID namespace needs CAP_SYS_ADMIN");

	struct child *child = child_start(body, argument);
	require_ok(setns(*own, CLONE_NEWPID));
	undo_now(own);
	return child;
}

void child_run(void (*body)(void *argument), void *argument)
{
	struct child *child = child_start(body, argument);

	child_join(child);
	undo_now(child);
}

int child_wait(struct child *child, int options)
{
	int status = 0;

	require(child->pid > 0);
	require_equal(TEMP_FAILURE_RETRY(waitpid(child->pid, &status, options)), child->pid);
	if (WIFEXITED(status) || WIFSIGNALED(status))
		child->pid = 0;
	return status;
}

void child_join(struct child *child)
{
	const int status = child_wait(child, 0);

	if (status != 0)
		fail_now("a child ended with wait status %#x", (unsigned)status);
}

static void send_signal(const struct child *child, int number)
{
	require(child->pid > 0);
	require_ok(kill(child->pid, number));
}

void child_kill(struct child *child)
{
	send_signal(child, SIGKILL);
	const int status = child_wait(child, 0);
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		fail_now("a child ended before its kill, with wait status %#x", (unsigned)status);
}

void child_stop(struct child *child)
{
	send_signal(child, SIGSTOP);
	const int status = child_wait(child, WUNTRACED);
	require(WIFSTOPPED(status));
}

void child_resume(struct child *child)
{
	send_signal(child, SIGCONT);
}

static void send_value(int channel, int64_t value)
{
	require_equal(TEMP_FAILURE_RETRY(send(channel, &value, sizeof(value), MSG_NOSIGNAL)),
		      sizeof(value));
}

static int64_t receive_value(int channel)
{
	int64_t value = 0;

	if (TEMP_FAILURE_RETRY(recv(channel, &value, sizeof(value), 0)) != sizeof(value))
		fail_now("the other process ended without a word");
	return value;
}

static bool is_readable(int channel, int64_t wait)
{
	struct pollfd request = {.fd = channel, .events = POLLIN};

	return TEMP_FAILURE_RETRY(poll(&request, 1, (int)(wait / SHMCOORD_MS(1)))) > 0;
}

void child_tell(struct child *child, int64_t value)
{
	send_value(child->channel, value);
}

int64_t child_hear(struct child *child)
{
	if (!is_readable(child->channel, PATIENCE))
		fail_now("child %d stays silent", child->pid);
	return receive_value(child->channel);
}

bool child_has_spoken(struct child *child)
{
	return is_readable(child->channel, 0);
}

void tell_parent(int64_t value)
{
	send_value(parent_channel, value);
}

int64_t hear_parent(void)
{
	return receive_value(parent_channel);
}

void linger(void)
{
	for (;;)
		pause();
}

void become_user(uid_t user, gid_t group)
{
	require_ok(setgroups(0, NULL));
	require_ok(setgid(group));
	require_ok(setuid(user));
	die_with_parent(); /* a change of user clears the request */
}

void need_root(void)
{
	if (geteuid() != 0)
		skip_because("acting as other users needs root");
}

static bool unshare_mounts(void)
{
	return unshare(CLONE_NEWNS) == 0 && mount("", "/", "", MS_REC | MS_PRIVATE, NULL) == 0;
}

void enter_private_mounts(void)
{
	require(unshare_mounts());
}

static void try_mounts(void *unused)
{
	(void)unused;
	tell_parent(unshare_mounts());
}

void need_mounts(void)
{
	if (!child_hear(child_start(try_mounts, NULL)))
		skip_because("a mount namespace needs CAP_SYS_ADMIN");
}
