// SPDX-License-Identifier: MIT
/*
 * A prefork epoll echo server. Its workers together serve at most LIMIT
 * connections, and tell a client that has waited WAIT_MS for its turn "busy".
 * A worker that is killed gives its permits back at once, and one that hangs
 * when their leases end.
 *
 * Usage: bulkhead SOCKET WORKERS LIMIT WAIT_MS
 */
#include <err.h>
#include <shmcoord.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each message renews it, so a client that stays silent loses its turn. */
#define LEASE SHMCOORD_SEC(30)

struct connection {
	int fd;
	struct shmcoord_id permit;
};

static struct shmcoord_sem *bulkhead;
static struct shmcoord_async *admissions;
static int64_t patience;
static int listener, poller;

static int64_t check(int64_t result)
{
	if (result < 0)
		errx(1, "%s", shmcoord_last_error());
	return result;
}

static void watch(int fd, uint32_t flags, void *tag)
{
	struct epoll_event event = {.events = EPOLLIN | flags, .data.ptr = tag};

	if (epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) < 0)
		err(1, "epoll_ctl");
}

static void hang_up(struct connection *connection, const char *farewell)
{
	send(connection->fd, farewell, strlen(farewell), MSG_NOSIGNAL);
	close(connection->fd);
	free(connection);
}

/* The request joins the queue that all workers share, and this one goes on serving. */
static void accept_client(void)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);

	if (fd < 0)
		return;
	struct connection *connection = malloc(sizeof(*connection));
	if (!connection)
		err(1, "malloc");
	connection->fd = fd;
	if (shmcoord_sem_acquire_async(bulkhead, 1, patience, LEASE, 0, &connection->permit,
				       admissions, connection) < 0)
		hang_up(connection, "busy\n");
}

static void admit_clients(void)
{
	struct shmcoord_completion done;

	while (shmcoord_async_next(admissions, 0, &done) == 0) {
		struct connection *connection = done.context;

		if (done.result < 0)
			hang_up(connection, "busy\n");
		else
			watch(connection->fd, 0, connection);
	}
}

static void echo(struct connection *connection)
{
	char message[4096];
	ssize_t size = read(connection->fd, message, sizeof(message));

	if (shmcoord_sem_renew(bulkhead, &connection->permit, LEASE) < 0) {
		hang_up(connection, "expired\n");
	} else if (size <= 0 || send(connection->fd, message, (size_t)size, MSG_NOSIGNAL) != size) {
		shmcoord_sem_release(bulkhead, &connection->permit);
		hang_up(connection, "");
	}
}

/* The parent's handles work here, and what they acquire is this process's own. */
static void work(struct shmcoord *segment)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	check(shmcoord_async_open(segment, &admissions));
	poller = epoll_create1(0);
	watch(listener, EPOLLEXCLUSIVE, &listener);
	watch((int)check(shmcoord_async_fd(admissions)), 0, admissions);
	for (;;) {
		struct epoll_event event;

		if (epoll_wait(poller, &event, 1, -1) < 1)
			continue;
		if (event.data.ptr == &listener)
			accept_client();
		else if (event.data.ptr == admissions)
			admit_clients();
		else
			echo(event.data.ptr);
	}
}

static void listen_at(const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	if (strlen(path) >= sizeof(address.sun_path))
		errx(1, "%s: too long for a socket", path);
	memcpy(address.sun_path, path, strlen(path) + 1);
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, SOMAXCONN) < 0)
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	struct shmcoord *segment = NULL;
	int status = 0;

	if (argc != 5)
		errx(2, "usage: bulkhead SOCKET WORKERS LIMIT WAIT_MS");
	patience = SHMCOORD_MS(strtol(argv[4], NULL, 10));
	check(shmcoord_open(NULL, NULL, &segment));
	check(shmcoord_sem_open(segment, "connections", 0, &bulkhead));
	/* A suggestion, so that a limit from `shmcoord sem set` survives a restart. */
	check(shmcoord_sem_suggest_permits(bulkhead, (int32_t)strtol(argv[3], NULL, 10)));
	listen_at(argv[1]);

	/* Workers that are killed are replaced. There is nothing to clean up after them. */
	for (long missing = strtol(argv[2], NULL, 10); missing > 0;) {
		pid_t worker = fork();

		if (worker < 0)
			err(1, "fork");
		if (worker == 0)
			work(segment);
		if (--missing == 0 && wait(&status) > 0 && WIFSIGNALED(status))
			missing++;
	}
	shmcoord_sem_close(bulkhead);
	shmcoord_close(segment);
	return 1;
}
