// SPDX-License-Identifier: MIT
/*
 * Start it twice: one copy leads and the other stands by. The standby takes
 * over at once if the leader exits or is killed, and after the TTL if it freezes.
 *
 * Usage: leader NAME
 */
#include <err.h>
#include <inttypes.h>
#include <shmcoord.h>
#include <signal.h>
#include <stdio.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", shmcoord_last_error());
}

/* Runs only while this process has the lock, which the library keeps prolonging. */
static int lead(struct shmcoord_worker *worker, uint64_t token, void *context)
{
	(void)context;
	printf("leading with token %" PRIu64 "\n", token);
	while (shmcoord_worker_sleep(worker, SHMCOORD_MS(500)) == 0) {
		/*
		 * A leader can freeze just here and be replaced. So each write carries the
		 * token, and the store refuses one below the largest that it has seen.
		 */
		printf("write %" PRIu64 "\n", token);
	}
	puts("standing down");
	return 0;
}

int main(int argc, char **argv)
{
	const struct shmcoord_worker_options options = {
		.size = sizeof(options),
		.ttl = SHMCOORD_SEC(2),
	};
	struct shmcoord_worker *worker = NULL;
	struct shmcoord *segment = NULL;
	sigset_t stops;
	int received = 0;

	if (argc != 2)
		errx(2, "usage: leader NAME");
	setlinebuf(stdout);
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, NULL);

	check(shmcoord_open(NULL, NULL, &segment));
	check(shmcoord_worker_open(segment, argv[1], 0, &options, lead, NULL, &worker));
	check(shmcoord_worker_start(worker));
	sigwait(&stops, &received);
	shmcoord_worker_close(worker); /* waits for lead() to return, then hands over */
	shmcoord_close(segment);
	return 0;
}
