// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "obtain.h"

static int to_parent = -1;
static bool announced;

static int await_announcement(int from_job)
{
	unsigned char status = 0;

	if (read(from_job, &status, 1) == 1)
		return status;
	note("the background job was killed before it was queued");
	return STATUS_RUN_FAILED;
}

/* As a shell's `&` does: a job must not eat the input of the loop that starts it. */
static bool detach_input(void)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (nothing < 0)
		return false;
	bool done = dup2(nothing, STDIN_FILENO) == STDIN_FILENO;
	close(nothing);
	return done;
}

bool background_enter(int *status)
{
	int ends[2] = {-1, -1};
	bool ready =
		detach_input() && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
	pid_t job = ready ? fork() : -1;

	if (job < 0) {
		note("cannot start a background job: %s", strerror(errno));
		*status = STATUS_RUN_FAILED;
		return false;
	}
	close(ends[job == 0 ? 0 : 1]);
	if (job == 0)
		to_parent = ends[1];
	else
		*status = await_announcement(ends[0]);
	return job == 0;
}

void background_announce(int status)
{
	if (to_parent < 0)
		return;
	send(to_parent, &(unsigned char){(unsigned char)status}, 1, MSG_NOSIGNAL);
	close(to_parent);
	to_parent = -1;
	announced = true;
}

bool background_announced(void)
{
	return announced;
}
