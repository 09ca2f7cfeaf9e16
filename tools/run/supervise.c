// SPDX-License-Identifier: MIT
/* The part of `run` itself while the command runs. guardian.h has the whole picture. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "guardian.h"
#include "nesting.h"
#include "offspring.h"
#include "supervise.h"
#include "watch.h"

/* How long it sleeps for a borrower before it attends to signals and leases again. */
#define RECALL_STEP SHMCOORD_MS(50)
/* Watching the hold takes threads, which a command that is over by then need not pay for. */
#define WATCH_DELAY SHMCOORD_MS(10)
#define WATCH_RETRY SHMCOORD_SEC(1)

struct supervisor {
	struct hold *hold;
	int signals;
	int socket;
	pid_t guardian;
	struct offspring offspring;

	pid_t command; /* 0 until it has started */
	int start_error;
	int wait_status;
	bool exited;
	bool recalling; /* it has left processes behind, which may be borrowers */
	bool done;
	bool guardian_killed;

	int stops;       /* of the command */
	int stopped_by;  /* the signal, while it is stopped */
	int stop_wanted; /* the signal, from when run gets it until run is continued */
	int unanswered;  /* ORDER_CONTINUE; until then, news of a stop may be stale */
	bool interrupted;

	bool lost;
	int64_t renew_at;
	struct watch watch;
	int64_t watch_at;
};

int shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? STATUS_SIGNALLED + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}

/* Returns 0 or an errno. */
static int start_guardian(struct supervisor *supervisor, int lifeline)
{
	struct inheritance inheritance;
	sigset_t all;
	int ends[2];

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &inheritance.blocked);
	/* If it were ignored, no child could be waited for. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance.on_child);
	sigdelset(&all, SIGCHLD);
	offspring_adopt(&supervisor->offspring);
	supervisor->signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	if (supervisor->signals < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return errno;
	supervisor->guardian = fork();
	if (supervisor->guardian < 0)
		return errno;
	if (supervisor->guardian == 0) {
		close(ends[0]);
		guardian_main(supervisor->hold, ends[1], lifeline, &inheritance);
	}
	close(ends[1]);
	supervisor->socket = ends[0];
	return 0;
}

static void learn(struct supervisor *supervisor, const struct message *news)
{
	switch (news->type) {
	case NEWS_STARTED:
		supervisor->command = news->value;
		break;
	case NEWS_NOT_STARTED:
		supervisor->start_error = news->value;
		supervisor->done = true;
		break;
	case NEWS_STOPPED:
		supervisor->stops++;
		supervisor->stopped_by = news->value;
		break;
	case NEWS_CONTINUED:
		supervisor->stopped_by = 0;
		break;
	case NEWS_CURRENT:
		supervisor->unanswered--;
		break;
	default:
		supervisor->wait_status = news->value;
		supervisor->exited = true;
		supervisor->recalling = news->type == NEWS_EXITED;
		supervisor->done = news->type == NEWS_DONE;
	}
}

static void read_news(struct supervisor *supervisor)
{
	struct message news;
	int received = 0;

	while (!supervisor->done && (received = message_receive(supervisor->socket, &news)) > 0)
		learn(supervisor, &news);
	if (received < 0)
		supervisor->done = supervisor->guardian_killed = true;
}

static bool is_end_signal(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

/* The terminal signals a whole process group, and a second Ctrl-C often means "force". */
static bool command_has_it_too(const struct supervisor *supervisor,
			       const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;

	/* These are for whoever touches the terminal, and come again if need be. */
	if (info->ssi_code == SI_KERNEL && (signal == SIGTTIN || signal == SIGTTOU))
		return true;
	if (!supervisor->command || getpgid(supervisor->command) != getpgrp())
		return false;
	if (info->ssi_code != SI_KERNEL)
		return info->ssi_pid == (uint32_t)supervisor->command; /* kill(0, ...) */
	if (signal == SIGHUP)
		return getsid(0) != getpid(); /* a hang-up goes to the session's leader alone */
	return signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || signal == SIGTSTP;
}

static void relay(struct supervisor *supervisor, const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;

	if (is_stop_signal(signal) || signal == SIGCONT)
		supervisor->stop_wanted = signal == SIGCONT ? 0 : signal;
	if (signal == SIGINT && info->ssi_code == SI_KERNEL)
		supervisor->interrupted = true;
	/* Neither the guardian's SIGCONT nor the SIGPIPE of our own message is for the command. */
	if (info->ssi_pid == (uint32_t)supervisor->guardian || info->ssi_pid == (uint32_t)getpid())
		return;
	if (signal == SIGCONT)
		supervisor->unanswered +=
			message_send(supervisor->socket, ORDER_CONTINUE, supervisor->stops);
	else if (supervisor->exited && is_end_signal(signal))
		message_send(supervisor->socket, ORDER_END, 0);
	else if (!command_has_it_too(supervisor, info))
		message_send(supervisor->socket, ORDER_SIGNAL, signal);
}

static void read_signals(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	while (read(supervisor->signals, &info, sizeof(info)) == sizeof(info))
		relay(supervisor, &info);
}

void suffer_signal(int signal)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

/*
 * The shell sees only run, so run stops when job control has stopped the command,
 * and not before: the command may need the terminal first, or ignore the signal.
 *
 * It must not miss the command going on. The guardian sends news of that and then
 * SIGCONT. Either we see the news here, or the SIGCONT comes after raise() and
 * cancels or ends the stop.
 */
static void stop_like_command(struct supervisor *supervisor)
{
	int signal = supervisor->stop_wanted;
	struct pollfd news = {.fd = supervisor->socket};
	/* One that stops before its exec has the guardian asleep in vfork(), and no news comes. */
	bool is_running = supervisor->command && !supervisor->exited && !supervisor->stopped_by;

	if (is_stop_signal(supervisor->stopped_by))
		signal = supervisor->stopped_by;
	if (!signal || is_running || supervisor->unanswered)
		return;
	raise(signal);
	if (poll_until(&news, 1, 0) > 0)
		raise(SIGCONT);
	suffer_signal(signal);
	supervisor->stopped_by = supervisor->stop_wanted = 0;
}

static void keep_hold(struct supervisor *supervisor)
{
	const char *name = supervisor->hold->request->name;
	int result = hold_keep(supervisor->hold);

	supervisor->renew_at = hold_next_renewal(supervisor->hold);
	if (result == 0 || supervisor->lost)
		return;
	/* The command may have finished in good time, which its release will tell. */
	read_news(supervisor);
	if (supervisor->done)
		return;
	supervisor->lost = true;
	message_send(supervisor->socket, ORDER_END, 0);
	if (result == HOLD_WANTED)
		note("the permit of '%s' was revoked; ending the command", name);
	else
		note("the hold on '%s' was lost; ending the command: %s", name,
		     shmcoord_last_error());
}

/* News need not be a loss: a lock whose TTL has lapsed is revived, and is watched anew. */
static void watch_hold(struct supervisor *supervisor)
{
	watch_stop(&supervisor->watch);
	keep_hold(supervisor);
	bool settled = supervisor->lost || watch_start(&supervisor->watch, supervisor->hold);
	/* The hold may have ended just too early to be listened to. */
	if (!settled)
		keep_hold(supervisor);
	supervisor->watch_at = settled ? SHMCOORD_FOREVER : deadline_after(WATCH_RETRY);
}

static void recall_loans(struct supervisor *supervisor)
{
	int64_t until_renewal = deadline_left(supervisor->renew_at);

	if (!loans_recall(supervisor->hold, MIN(until_renewal, RECALL_STEP)))
		return;
	supervisor->recalling = false;
	message_send(supervisor->socket, ORDER_LEAVE, 0);
}

static void attend(struct supervisor *supervisor)
{
	while (!supervisor->done) {
		struct pollfd sources[] = {{.fd = supervisor->signals},
					   {.fd = supervisor->socket},
					   {.fd = supervisor->watch.bell}};

		if (supervisor->recalling)
			recall_loans(supervisor);
		poll_until(sources, COUNT_OF(sources),
			   supervisor->recalling ? 0
						 : MIN(supervisor->renew_at, supervisor->watch_at));
		/* Signals first: one from before the command started has not reached it. */
		if (sources[0].revents)
			read_signals(supervisor);
		read_news(supervisor);
		if (deadline_left(supervisor->renew_at) == 0)
			keep_hold(supervisor);
		if (!supervisor->done &&
		    (sources[2].revents || deadline_left(supervisor->watch_at) == 0))
			watch_hold(supervisor);
		if (!supervisor->done)
			stop_like_command(supervisor);
	}
}

/* Its children are ours now. */
static void replace_guardian(struct supervisor *supervisor)
{
	pid_t child = 0;

	waitpid(supervisor->guardian, NULL, 0);
	offspring_spare_daemons(&supervisor->offspring, supervisor->command);
	while (offspring_signal_all(&supervisor->offspring, SIGKILL) > 0 &&
	       (child = wait(NULL)) > 0)
		offspring_forget(&supervisor->offspring, child);
	if (!supervisor->exited)
		supervisor->wait_status = W_EXITCODE(0, SIGKILL);
}

static int conclude(struct supervisor *supervisor)
{
	struct hold *hold = supervisor->hold;
	int error = supervisor->start_error;
	/* A command that never ran has not checked what a dead holder left. */
	bool unfinished = error ? hold->owner_died : WIFSIGNALED(supervisor->wait_status);
	int released = hold_release(hold, unfinished);

	if (error) {
		note("cannot run '%s': %s", hold->request->program[0], strerror(error));
		if (supervisor->guardian <= 0 || error == EAGAIN || error == ENOMEM ||
		    error == EMFILE)
			return STATUS_RUN_FAILED;
		return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
	}
	if (released < 0 && !supervisor->lost)
		note("the hold on '%s' was lost: %s", hold->request->name, shmcoord_last_error());
	return released < 0 || supervisor->lost ? STATUS_HOLD_LOST
						: shell_status(supervisor->wait_status);
}

struct outcome supervise(struct hold *hold)
{
	struct supervisor supervisor = {.hold = hold,
					.renew_at = hold_next_renewal(hold),
					.watch.bell = -1,
					.watch_at = deadline_after(WATCH_DELAY)};
	int lifeline = shmcoord_lifeline(hold->segment);

	if (status_of(lifeline) != STATUS_DONE) {
		hold_release(hold, hold->owner_died);
		return (struct outcome){STATUS_RUN_FAILED, false};
	}
	supervisor.start_error = start_guardian(&supervisor, lifeline);
	close(lifeline);
	if (!supervisor.start_error)
		attend(&supervisor);
	if (supervisor.guardian_killed)
		replace_guardian(&supervisor);
	watch_stop(&supervisor.watch);
	int status = conclude(&supervisor);
	if (supervisor.guardian > 0)
		waitpid(supervisor.guardian, NULL, 0);
	offspring_free(&supervisor.offspring);
	return (struct outcome){status, supervisor.interrupted &&
						status == STATUS_SIGNALLED + SIGINT &&
						WIFSIGNALED(supervisor.wait_status)};
}
