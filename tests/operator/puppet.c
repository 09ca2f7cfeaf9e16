// SPDX-License-Identifier: MIT
/* A library user for the shell suites. It follows the pairs VERB WORD that are its arguments. */
#include <fcntl.h>
#include <pthread.h>
#include <shmcoord.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct shmcoord *segment;
static struct shmcoord_id ids[2];

static void require(int64_t result)
{
	if (result < 0) {
		fprintf(stderr, "puppet: %s\n", shmcoord_last_error());
		_exit(1);
	}
}

static struct shmcoord_sem *sem_named(const char *name)
{
	struct shmcoord_sem *sem = NULL;

	require(shmcoord_sem_open(segment, name, 0, &sem));
	require(shmcoord_sem_suggest_permits(sem, 0));
	return sem;
}

static void take(const char *name, uint32_t count, int64_t lease)
{
	require(shmcoord_sem_acquire_many(sem_named(name), count, SHMCOORD_FOREVER, lease, 0, ids));
}

static void ask(const char *name)
{
	struct shmcoord_async *async = NULL;

	require(shmcoord_async_open(segment, &async));
	require(shmcoord_sem_acquire_async(sem_named(name), 1, SHMCOORD_FOREVER, SHMCOORD_FOREVER,
					   0, ids, async, NULL));
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

/* Makes a FIFO, and goes on when that is opened. */
static void rest(const char *path)
{
	require(mkfifo(path, 0600));
	require(open(path, O_RDONLY | O_CLOEXEC));
}

static void fill(long count)
{
	for (long i = 0; i < count; i++) {
		struct shmcoord_mutex *mutex = NULL;
		char name[32];

		snprintf(name, sizeof(name), "object-%05ld", i);
		require(shmcoord_mutex_open(segment, name, 0, &mutex));
		shmcoord_mutex_close(mutex);
	}
}

static void follow(const char *verb, const char *word)
{
	pthread_t thread;

	if (strcmp(verb, "take") == 0)
		take(word, 1, SHMCOORD_FOREVER);
	else if (strcmp(verb, "take-two") == 0)
		take(word, 2, SHMCOORD_FOREVER);
	else if (strcmp(verb, "lease") == 0)
		take(word, 1, SHMCOORD_SEC(3600));
	else if (strcmp(verb, "ask") == 0)
		ask(word);
	else if (strcmp(verb, "rest") == 0)
		rest(word);
	else if (strcmp(verb, "fill") == 0)
		fill(strtol(word, NULL, 10));
	else if (strcmp(verb, "new") == 0 && strcmp(word, "handle") == 0)
		require(shmcoord_open(NULL, NULL, &segment));
	else if (strcmp(verb, "new") == 0 && strcmp(word, "thread") == 0)
		require(-pthread_create(&thread, NULL, idle, NULL));
	else
		abort();
}

int main(int argc, char **argv)
{
	follow("new", "handle");
	for (int i = 1; i + 1 < argc; i += 2)
		follow(argv[i], argv[i + 1]);
	_exit(0); /* as a death: it closes nothing */
}
