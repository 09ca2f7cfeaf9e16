// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "guardian.h"
#include "offspring.h"

struct guardian {
	struct hold *hold;
	pid_t run;
	int socket; /* -1 once run has died */
	int signals;

	pid_t command; /* 0 once it has exited */
	int wait_status;
	int stops;
	bool stopped;
	bool stop_passed; /* since it last went on */
	sigset_t passed;  /* on to the command */

	struct offspring offspring;
	bool childless;
	int ending; /* 0, or the signal by which the command and its children must go */
	bool dismissed;
	int64_t kill_at;
	int64_t renew_at;
};

bool message_send(int socket, enum message_type type, int value)
{
	const struct message message = {type, value};

	return send(socket, &message, sizeof(message), MSG_NOSIGNAL) == sizeof(message);
}

int message_receive(int socket, struct message *out)
{
	ssize_t size = recv(socket, out, sizeof(*out), MSG_DONTWAIT);

	/* A peer that left messages unread is reported once, ahead of those that it sent. */
	if (size < 0 && errno == ECONNRESET)
		size = recv(socket, out, sizeof(*out), MSG_DONTWAIT);
	if (size < 0 && errno == EAGAIN)
		return 0;
	return size == sizeof(*out) ? 1 : -1;
}

/* In a vfork() child. Returns an errno. */
static int become_command(char **program, pid_t guardian, const struct inheritance *inheritance)
{
	/* The last resort, should both the guardian and run be killed. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != guardian)
		return ESRCH;
	sigaction(SIGCHLD, &inheritance->on_child, NULL);
	sigprocmask(SIG_SETMASK, &inheritance->blocked, NULL);
	execvp(program[0], program);
	return errno;
}

/*
 * Returns the pid, or a negative errno. posix_spawn() cannot set a parent-death
 * signal, and fork() is slower. No signal has a handler that could run in the child.
 */
static pid_t spawn(char **program, const struct inheritance *inheritance)
{
	static volatile int error; /* the child shares our memory until it has exec'd */
	pid_t guardian = getpid();
	// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): above
	pid_t command = vfork();

	if (command == 0) {
		error = become_command(program, guardian, inheritance);
		_exit(STATUS_CANNOT_EXECUTE);
	}
	// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	if (command < 0)
		return -errno;
	if (error)
		waitpid(command, NULL, 0);
	return error ? -error : command;
}

static void begin_ending(struct guardian *guardian, int64_t grace)
{
	int64_t kill_at = deadline_after(grace);

	guardian->kill_at = MIN(guardian->kill_at, kill_at);
	if (!guardian->ending)
		guardian->ending = SIGTERM;
}

/* Before a signal to the command, whose death would make its own children look like daemons. */
static void spare_daemons(struct guardian *guardian)
{
	if (!guardian->ending)
		offspring_spare_daemons(&guardian->offspring, guardian->command);
}

static void pass_signal(struct guardian *guardian, int signal)
{
	if (!guardian->command)
		return;
	spare_daemons(guardian);
	sigaddset(&guardian->passed, signal);
	guardian->stop_passed |= is_stop_signal(signal);
	kill(guardian->command, signal);
}

/* The news comes before the signal: see stop_like_command(). */
static void note_running(struct guardian *guardian)
{
	if (!guardian->stopped)
		return;
	guardian->stopped = guardian->stop_passed = false;
	message_send(guardian->socket, NEWS_CONTINUED, 0);
	if (getppid() == guardian->run)
		kill(guardian->run, SIGCONT);
}

/*
 * What a command leaves behind is its own affair, unless it was killed with no
 * chance to see to it: as a shell is, whose child does the real work.
 */
static void note_exit(struct guardian *guardian, int wait_status)
{
	int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
	bool was_passed = signal && sigismember(&guardian->passed, signal);

	guardian->command = 0;
	guardian->wait_status = wait_status;
	if (was_passed) {
		begin_ending(guardian, guardian->hold->request->grace);
	} else if (signal == SIGKILL) {
		spare_daemons(guardian);
		begin_ending(guardian, 0);
	}
}

static void reap(struct guardian *guardian)
{
	bool was_running = guardian->command != 0;
	int wait_status = 0;
	pid_t child = 0;

	while ((child = waitpid(-1, &wait_status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
		bool exited = WIFEXITED(wait_status) || WIFSIGNALED(wait_status);

		if (exited)
			offspring_forget(&guardian->offspring, child);
		if (child != guardian->command)
			continue;
		if (WIFSTOPPED(wait_status)) {
			guardian->stopped = true;
			guardian->stops++;
			message_send(guardian->socket, NEWS_STOPPED, WSTOPSIG(wait_status));
		} else {
			note_running(guardian);
		}
		if (exited)
			note_exit(guardian, wait_status);
	}
	guardian->childless = child < 0;
	if (was_running && !guardian->command && !guardian->childless && !guardian->ending)
		message_send(guardian->socket, NEWS_EXITED, guardian->wait_status);
}

/* After `fg` the command is running already, and a late SIGCONT must not undo the next Ctrl-Z. */
static void continue_command(struct guardian *guardian, int stops_seen)
{
	reap(guardian);
	if (guardian->command &&
	    (guardian->stop_passed || (guardian->stopped && guardian->stops <= stops_seen))) {
		kill(guardian->command, SIGCONT);
		guardian->stopped = guardian->stop_passed = false;
		message_send(guardian->socket, NEWS_CONTINUED, 0);
	}
	message_send(guardian->socket, NEWS_CURRENT, 0);
}

static void obey(struct guardian *guardian, const struct message *order)
{
	switch (order->type) {
	case ORDER_SIGNAL:
		pass_signal(guardian, order->value);
		break;
	case ORDER_CONTINUE:
		continue_command(guardian, order->value);
		break;
	case ORDER_END:
		spare_daemons(guardian);
		begin_ending(guardian, guardian->hold->request->grace);
		break;
	default:
		guardian->dismissed = true;
	}
}

static void read_orders(struct guardian *guardian)
{
	struct message order;
	int received = 0;

	while (guardian->socket >= 0 && (received = message_receive(guardian->socket, &order)) > 0)
		obey(guardian, &order);
	if (received < 0) {
		guardian->socket = -1;
		/* A command can be slow to die, or beyond our signals. */
		if (hold_next_renewal(guardian->hold) != SHMCOORD_FOREVER)
			guardian->renew_at = 0;
		spare_daemons(guardian);
		begin_ending(guardian, 0);
	}
}

static void read_signals(struct guardian *guardian)
{
	struct signalfd_siginfo info;

	/* Whoever aims a plain `kill` at the guardian means the job. */
	while (read(guardian->signals, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo == SIGTERM)
			pass_signal(guardian, SIGTERM);
}

/* Sends what signals are due, and returns whether the hold may end. */
static bool is_done(struct guardian *guardian)
{
	if (guardian->childless || !guardian->ending)
		return guardian->childless || guardian->dismissed;
	if (deadline_left(guardian->kill_at) == 0) {
		guardian->ending = SIGKILL;
		guardian->kill_at = SHMCOORD_FOREVER;
	}
	if (!guardian->command)
		return offspring_signal_all(&guardian->offspring, guardian->ending) == 0;
	offspring_signal(&guardian->offspring, guardian->command, guardian->ending);
	return false;
}

static void guard(struct guardian *guardian)
{
	while (!is_done(guardian)) {
		struct pollfd sources[] = {{.fd = guardian->signals}, {.fd = guardian->socket}};

		poll_until(sources, COUNT_OF(sources), MIN(guardian->kill_at, guardian->renew_at));
		read_signals(guardian);
		reap(guardian);
		read_orders(guardian);
		if (deadline_left(guardian->renew_at) == 0) {
			hold_keep(guardian->hold);
			guardian->renew_at = hold_next_renewal(guardian->hold);
		}
	}
}

/* Does at once what would otherwise wait for a waiter's next look. */
static void end_orphaned_hold(struct hold *hold, int lifeline)
{
	close(lifeline);
	shmcoord_tick(hold->segment);
	segment_close();
}

void guardian_main(struct hold *hold, int socket, int lifeline,
		   const struct inheritance *inheritance)
{
	struct guardian guardian = {.hold = hold,
				    .run = getppid(),
				    .socket = socket,
				    .kill_at = SHMCOORD_FOREVER,
				    .renew_at = SHMCOORD_FOREVER};
	sigset_t wanted;

	sigemptyset(&guardian.passed);
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGTERM);
	prctl(PR_SET_NAME, GUARDIAN_NAME);
	offspring_adopt(&guardian.offspring);
	guardian.signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
	guardian.command =
		guardian.signals < 0 ? -errno : spawn(hold->request->program, inheritance);
	if (guardian.command < 0) {
		message_send(socket, NEWS_NOT_STARTED, -guardian.command);
		_exit(STATUS_DONE);
	}
	/* A session, not a group: a parent in another group would keep the job's from being
	 * orphaned. */
	setsid();
	message_send(socket, NEWS_STARTED, guardian.command);
	guard(&guardian);
	if (!message_send(socket, NEWS_DONE, guardian.wait_status))
		end_orphaned_hold(hold, lifeline);
	_exit(STATUS_DONE);
}
