/* SPDX-License-Identifier: MIT */
#include "fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

/* Longer than any wait of a test, so it ends only a hang. */
#define WATCHDOG_SECONDS 120

struct deferred {
	struct deferred *earlier;
	void (*undo)(void *thing);
	void *thing;
};

struct mapping {
	void *start;
	size_t size;
};

static struct deferred *latest;
static char directory[64];
static char segment_path[PATH_MAX];

#ifdef __SANITIZE_ADDRESS__
/* Tests fork thousands of times, and each fork copies the page tables of the quarantine. */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=4";
}
#endif

void defer(void (*undo)(void *thing), void *thing)
{
	struct deferred *entry = malloc(sizeof(*entry));

	require(entry != NULL);
	*entry = (struct deferred){latest, undo, thing};
	latest = entry;
}

static void undo_entry(struct deferred **link)
{
	struct deferred entry = **link;

	free(*link);
	*link = entry.earlier;
	entry.undo(entry.thing);
}

void undo_now(void *thing)
{
	struct deferred **link = &latest;

	while (*link && (*link)->thing != thing)
		link = &(*link)->earlier;
	require(*link != NULL);
	undo_entry(link);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	return walk->level == 0 ? 0 : remove(path);
}

void fixture_reset(void)
{
	alarm(WATCHDOG_SECONDS);
	while (latest)
		undo_entry(&latest);
	require_ok(nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

/* Leaves by a jump, as cmocka does on SIGSEGV, so that the teardown still runs. */
static void on_watchdog(int number)
{
	(void)number;
	fail_now("the test hangs");
}

static void on_cap(int number)
{
	(void)number;
	fail_now("the test is over its cap on processor time");
}

static void lift_caps(void *memory_limit)
{
	require_ok(setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL));
	require_ok(setrlimit(RLIMIT_DATA, memory_limit));
}

void cap_resources(int seconds, size_t mebibytes)
{
	const struct sigaction action = {.sa_handler = on_cap, .sa_flags = SA_NODEFER};
	static struct rlimit before;

	require_ok(getrlimit(RLIMIT_DATA, &before));
	defer(lift_caps, &before);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	(void)mebibytes;
	seconds *= 5;
#else
	require_ok(setrlimit(RLIMIT_DATA, &(struct rlimit){mebibytes << 20, before.rlim_max}));
#endif
	require_ok(sigaction(SIGPROF, &action, NULL));
	require_ok(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL));
}

void fixture_init(void)
{
	const struct sigaction action = {.sa_handler = on_watchdog,
					 .sa_flags = (int)(SA_RESETHAND | SA_NODEFER)};

	(void)setvbuf(stdout, NULL, _IOLBF, 0);
	set_runner_thread(true);
	cmocka_set_test_filter(getenv("TEST_FILTER"));
	require_ok(sigaction(SIGALRM, &action, NULL));
}

int fixture_setup(void **state)
{
	(void)state;
	alarm(WATCHDOG_SECONDS);
	set_context("%s", "");
	(void)snprintf(directory, sizeof(directory), "/dev/shm/shmcoord-test-XXXXXX");
	if (!mkdtemp(directory))
		return -1;
	(void)snprintf(segment_path, sizeof(segment_path), "%s/segment", directory);
	return setenv("SHMCOORD_SEGMENT", segment_path, 1);
}

int fixture_teardown(void **state)
{
	(void)state;
	fixture_reset();
	return rmdir(directory);
}

const char *test_directory(void)
{
	return directory;
}

const char *test_segment(void)
{
	return segment_path;
}

const char *test_file(const char *name)
{
	char *path = test_memory(PATH_MAX);

	require_range(snprintf(path, PATH_MAX, "%s/%s", directory, name), 1, PATH_MAX - 1);
	return path;
}

void write_file(const char *path, const void *data, size_t size)
{
	const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	require(file >= 0);
	require_equal(write(file, data, size), size);
	require_ok(close(file));
}

size_t file_size(const char *path)
{
	struct stat status;

	require_ok(stat(path, &status));
	return (size_t)status.st_size;
}

char *read_file(const char *path)
{
	const size_t size = file_size(path);
	char *data = test_memory(size + 1);
	const int file = open(path, O_RDONLY | O_CLOEXEC);

	require(file >= 0);
	require_equal(read(file, data, size), size);
	require_ok(close(file));
	return data;
}

void *test_memory(size_t size)
{
	void *memory = calloc(1, size);

	require(memory != NULL);
	defer(free, memory);
	return memory;
}

static void unmap(void *thing)
{
	const struct mapping *mapping = thing;

	munmap(mapping->start, mapping->size);
}

void *shared_memory(size_t size)
{
	struct mapping *mapping = test_memory(sizeof(*mapping));

	mapping->size = size;
	mapping->start =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(mapping->start != MAP_FAILED);
	defer(unmap, mapping);
	return mapping->start;
}

static void close_segment(void *segment)
{
	shmcoord_close(segment);
}

struct shmcoord *open_segment_at(const char *path, struct shmcoord_options options)
{
	struct shmcoord *segment = NULL;

	options.size = sizeof(options);
	require_ok(shmcoord_open(path, &options, &segment));
	defer(close_segment, segment);
	return segment;
}

int try_open(const char *path, struct shmcoord_options options)
{
	struct shmcoord *segment = NULL;

	options.size = sizeof(options);
	const int result = shmcoord_open(path, &options, &segment);
	if (result == 0)
		shmcoord_close(segment);
	return result;
}

struct shmcoord *open_segment(uint64_t flags)
{
	return open_segment_at(segment_path, (struct shmcoord_options){.flags = flags});
}

static void close_sem(void *sem)
{
	shmcoord_sem_close(sem);
}

struct shmcoord_sem *open_sem(struct shmcoord *segment, const char *name)
{
	struct shmcoord_sem *sem = NULL;

	require_ok(shmcoord_sem_open(segment, name, 0, &sem));
	defer(close_sem, sem);
	return sem;
}

struct shmcoord_sem *make_sem(struct shmcoord *segment, const char *name, int32_t permits)
{
	struct shmcoord_sem *sem = open_sem(segment, name);

	require_ok(shmcoord_sem_set_permits(sem, permits));
	return sem;
}

static void close_mutex(void *mutex)
{
	shmcoord_mutex_close(mutex);
}

struct shmcoord_mutex *open_mutex(struct shmcoord *segment, const char *name)
{
	struct shmcoord_mutex *mutex = NULL;

	require_ok(shmcoord_mutex_open(segment, name, 0, &mutex));
	defer(close_mutex, mutex);
	return mutex;
}

static void close_lock(void *lock)
{
	shmcoord_lock_close(lock);
}

struct shmcoord_lock *open_lock(struct shmcoord *segment, const char *name)
{
	struct shmcoord_lock *lock = NULL;

	require_ok(shmcoord_lock_open(segment, name, 0, &lock));
	defer(close_lock, lock);
	return lock;
}

static void free_snapshot(void *snapshot)
{
	shmcoord_snapshot_free(snapshot);
}

struct shmcoord_snapshot *inspect(struct shmcoord *segment, const char *name)
{
	struct shmcoord_snapshot *snapshot = NULL;

	require_ok(shmcoord_inspect(segment, name, &snapshot));
	defer(free_snapshot, snapshot);
	return snapshot;
}

const struct shmcoord_object_info *inspect_object(struct shmcoord *segment, const char *name)
{
	const struct shmcoord_snapshot *snapshot = inspect(segment, name);

	require_equal(snapshot->object_count, 1);
	return snapshot->objects[0];
}

static void print_fault(const char *fault, void *context)
{
	(void)context;
	(void)fprintf(stderr, "check: %s\n", fault);
}

void require_sound(struct shmcoord *segment)
{
	require_ok(shmcoord_check(segment, print_fault, NULL));
}
