/* SPDX-License-Identifier: MIT */
/*
 * The guardian stands between `run` and its command:
 *
 *     run (holds, renews, is the shell's job)  ->  guardian  ->  command
 *
 * It is there for when `run` is killed. It has the lifeline, so the hold lasts
 * until it has killed the command and the command's children, and seen them go.
 * The command could not be trusted with the lifeline: it may close it, or leave it
 * to a daemon. The command stays in the process group of `run`, which is how the
 * terminal and job control reach it; the guardian leaves, so that a SIGKILL to
 * the group spares it.
 */
#ifndef TOOL_GUARDIAN_H
#define TOOL_GUARDIAN_H

#include <signal.h>

#include "hold.h"

#define GUARDIAN_NAME "shmcoord-guard"

/* The two talk over a socket, whose end tells each of the other's death. */
enum message_type {
	/* From run. */
	ORDER_SIGNAL,   /* pass the signal `value` on */
	ORDER_CONTINUE, /* undo the first `value` stops, and any that run passed on */
	ORDER_END,      /* SIGTERM, and SIGKILL after the grace period */
	ORDER_LEAVE,    /* leave alone what the command left behind */
	/* From the guardian. */
	NEWS_STARTED,     /* `value` is the command's pid */
	NEWS_NOT_STARTED, /* `value` is an errno */
	NEWS_STOPPED,     /* `value` is the signal */
	NEWS_CONTINUED,
	NEWS_CURRENT, /* answers ORDER_CONTINUE: all that came before it has been told */
	NEWS_EXITED,  /* with the wait status `value`, leaving others; ORDER_LEAVE is awaited */
	NEWS_DONE     /* the same, and the hold may end */
};

struct message {
	enum message_type type;
	int value;
};

/* Returns false if the other side has gone. */
bool message_send(int socket, enum message_type type, int value);
/* Never waits. Returns 1 with a message, 0 with none yet, or -1 if the other side has gone. */
int message_receive(int socket, struct message *out);

static inline bool is_stop_signal(int signal)
{
	return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* What the command must find as `run` found it. */
struct inheritance {
	sigset_t blocked;
	struct sigaction on_child;
};

/* Call it in a new child of `run`, with every signal blocked. */
_Noreturn void guardian_main(struct hold *hold, int socket, int lifeline,
			     const struct inheritance *inheritance);

#endif
